# Loaded into the user's programs, so they need nothing but the C++ library.
add_library(gpu-reduce-runtime SHARED device.cpp launches.cpp memory.cpp streams.cpp)
add_library(gpu-reduce-driver SHARED device.cpp driver.cpp)
foreach(target gpu-reduce-runtime gpu-reduce-driver)
  join_by_folder(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE fmt::fmt-header-only)
  set_target_properties(${target} PROPERTIES
    NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
  install(TARGETS ${target} LIBRARY DESTINATION libexec/gpu-reduce)
endforeach()
