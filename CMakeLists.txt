cmake_minimum_required(VERSION 3.25)
project(gpu-reduce VERSION 0.1.0 LANGUAGES C CXX)

option(GPU_REDUCE_WERROR "Treat warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile the files of each folder together" ON)
option(BUILD_TESTING "Build the tests" ON)
set(GPU_REDUCE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Folder.cmake)

# From the bottom layer up; see scripts/check-includes.
add_subdirectory(support)
add_subdirectory(languages)
add_subdirectory(reducer)
add_subdirectory(passes)
add_subdirectory(oracles)
add_subdirectory(capture)
add_subdirectory(report)
add_subdirectory(cli)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

if(GPU_REDUCE_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()

include(cmake/Install.cmake)
