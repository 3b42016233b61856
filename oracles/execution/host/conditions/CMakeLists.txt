add_guest(gpu-reduce-conditions SHARED clock.cpp one_device.cpp recording.cpp remarks.cpp tasks.cpp)
target_compile_options(gpu-reduce-conditions PRIVATE -fno-exceptions -fno-threadsafe-statics)
