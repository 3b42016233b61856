# The library is plain data and a client. Only the worker sees Clang.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cxx STATIC ${sources})
join_by_folder(cxx)
target_link_libraries(cxx PUBLIC support)

# Clang's own CMake package would link LLVM as a shared library.
foreach(part APINotes AST ASTMatchers Analysis AnalysisLifetimeSafety Basic CodeGen Driver Edit
             Format Frontend Lex Options Parse Rewrite Sema Serialization Support ToolingCore
             ToolingInclusions)
  find_library(CLANG_${part} libclang${part}.a PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH REQUIRED)
  list(APPEND clang_libraries ${CLANG_${part}})
endforeach()
llvm_map_components_to_libnames(llvm_libraries
  Coverage FrontendDriver FrontendHLSL FrontendOpenMP LTO NVPTX Option Passes WindowsDriver
  ${LLVM_NATIVE_ARCH}CodeGen ${LLVM_NATIVE_ARCH}AsmParser)
# See worker/polly.cpp.
set_target_properties(LLVMExtensions PROPERTIES INTERFACE_LINK_LIBRARIES LLVMSupport)

file(GLOB_RECURSE worker_sources CONFIGURE_DEPENDS worker/*.cpp)
add_worker(gpu-reduce-clang "${worker_sources}" cxx ${clang_libraries} ${llvm_libraries})
# Its time is spent in Clang's libraries, and Clang's headers are slow to optimise.
target_compile_options(gpu-reduce-clang PRIVATE -O1 -g0)

# See worker/shared_variables.cpp.
set(check _ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE)
target_compile_definitions(gpu-reduce-clang PRIVATE CHECK_OF_INITIALISERS="${check}")
target_link_options(gpu-reduce-clang PRIVATE LINKER:--wrap=${check})

set(resources lib/gpu-reduce/clang)
file(COPY ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include
     DESTINATION ${PROJECT_BINARY_DIR}/${resources})
foreach(header nvcc_extensions.cuh stand_in_runtime.cuh)
  configure_file(${header} ${PROJECT_BINARY_DIR}/${resources}/include COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/${resources}/ DESTINATION ${resources})
