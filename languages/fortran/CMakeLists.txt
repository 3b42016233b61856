# The library is plain data and a client. Only the worker sees Flang.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fortran STATIC ${sources})
join_by_folder(fortran)
target_link_libraries(fortran PUBLIC support)

# conda-forge has only the shared libraries.
foreach(part Parser Support)
  find_library(FLANG_${part} NAMES libFortran${part}.a Fortran${part} PATHS ${LLVM_LIBRARY_DIRS}
               NO_DEFAULT_PATH REQUIRED)
  list(APPEND flang_libraries ${FLANG_${part}})
endforeach()
llvm_map_components_to_libnames(llvm_libraries FrontendOpenACC FrontendOpenMP)

file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.cpp)
add_worker(gpu-reduce-flang "${worker_sources}" support ${flang_libraries} ${llvm_libraries})
target_compile_definitions(gpu-reduce-flang PRIVATE FLANG_LITTLE_ENDIAN=1)
# Its time is spent in Flang's library, and the parse tree's templates are slow to optimise.
set_source_files_properties(worker/syntax.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0")
