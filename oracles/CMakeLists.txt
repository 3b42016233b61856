add_folder(oracles reducer ptx cxx fortran openacc PkgConfig::RE2 spdlog::spdlog ${CMAKE_DL_LIBS})
add_worker(gpu-reduce-gpu execution/gpu/main.cpp oracles)

# Linked into the user's CUDA programs, so it needs nothing but the C++ library.
add_library(gpu-reduce-runtime SHARED validity/host/runtime/main.cpp)
target_include_directories(gpu-reduce-runtime PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(gpu-reduce-runtime PROPERTIES
  NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
install(TARGETS gpu-reduce-runtime LIBRARY DESTINATION libexec/gpu-reduce)
add_dependencies(oracles gpu-reduce-conditions gpu-reduce-openacc gpu-reduce-runtime gpu-reduce-watch)
