find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include extras/CUPTI/include)
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include)
if(NOT CUPTI_INCLUDE_DIR OR NOT CUDA_INCLUDE_DIR)
  message(STATUS "No cupti.h, so 'gpu-reduce capture' will not work; set CUDA_HOME to have it")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_guest(gpu-reduce-capture MODULE ${sources})
target_include_directories(gpu-reduce-capture SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
target_link_options(gpu-reduce-capture PRIVATE LINKER:-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
