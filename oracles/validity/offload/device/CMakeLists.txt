# Linked into the user's programs, so it needs nothing but the C++ library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpu-reduce-device SHARED ${sources})
target_include_directories(gpu-reduce-device PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(gpu-reduce-device PRIVATE -fno-omit-frame-pointer)
target_link_libraries(gpu-reduce-device PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gpu-reduce-device PROPERTIES
  CXX_VISIBILITY_PRESET hidden NO_SONAME ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
install(TARGETS gpu-reduce-device LIBRARY DESTINATION libexec/gpu-reduce)
