# Loaded into the user's programs, so it needs nothing but the C library.
add_library(gpu-reduce-conditions SHARED clock.cpp recording.cpp remarks.cpp)
target_include_directories(gpu-reduce-conditions PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(gpu-reduce-conditions PRIVATE -fno-exceptions -fno-threadsafe-statics)
target_link_libraries(gpu-reduce-conditions PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gpu-reduce-conditions PROPERTIES
  NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
install(TARGETS gpu-reduce-conditions LIBRARY DESTINATION libexec/gpu-reduce)
