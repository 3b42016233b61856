add_guest(gpu-reduce-jit MODULE library.cpp)
