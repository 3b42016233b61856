cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 80 90)
project(checksum CXX CUDA)

add_library(kernels src/kernels/reverse.cu src/kernels/scramble.cu)
target_include_directories(kernels PUBLIC include)
target_compile_definitions(kernels PUBLIC THREADS=64 WORDS=16)

add_executable(checksum src/main.cu src/sum.cpp)
target_link_libraries(checksum kernels)
