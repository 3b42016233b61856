add_guest(gpu-reduce-watch SHARED library.cpp)
target_compile_options(gpu-reduce-watch PRIVATE -fno-exceptions -fno-threadsafe-statics)
