# The dynamic linker loads it into each of the user's processes, so it needs only libc.
add_library(gpu-reduce-jit MODULE library.cpp)
target_include_directories(gpu-reduce-jit PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpu-reduce-jit PRIVATE ${CMAKE_DL_LIBS})
target_link_options(gpu-reduce-jit PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs
                    LINKER:--exclude-libs,ALL)
set_target_properties(gpu-reduce-jit PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
install(TARGETS gpu-reduce-jit DESTINATION libexec/gpu-reduce)
