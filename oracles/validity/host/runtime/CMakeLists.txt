# Linked into the user's CUDA programs, so it needs nothing but the C++ library.
add_library(gpu-reduce-runtime SHARED device.cpp launches.cpp memory.cpp streams.cpp)
join_by_folder(gpu-reduce-runtime)
target_include_directories(gpu-reduce-runtime PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpu-reduce-runtime PRIVATE fmt::fmt-header-only)
set_target_properties(gpu-reduce-runtime PROPERTIES
  NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
install(TARGETS gpu-reduce-runtime LIBRARY DESTINATION libexec/gpu-reduce)
