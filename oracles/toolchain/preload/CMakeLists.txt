# Loaded into the user's builds and programs, so it needs nothing but the C library.
add_library(gpu-reduce-watch SHARED library.cpp)
target_include_directories(gpu-reduce-watch PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(gpu-reduce-watch PRIVATE -fno-exceptions -fno-threadsafe-statics)
target_link_libraries(gpu-reduce-watch PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gpu-reduce-watch PROPERTIES
  NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
install(TARGETS gpu-reduce-watch LIBRARY DESTINATION libexec/gpu-reduce)
