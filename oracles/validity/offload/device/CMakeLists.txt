file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_guest(gpu-reduce-device SHARED ${sources}
          ${PROJECT_SOURCE_DIR}/oracles/execution/host/conditions/one_device.cpp)
target_compile_options(gpu-reduce-device PRIVATE -fno-omit-frame-pointer)
set_target_properties(gpu-reduce-device PROPERTIES CXX_VISIBILITY_PRESET hidden)
