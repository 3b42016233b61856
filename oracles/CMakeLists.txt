add_folder(oracles reducer ptx cxx fortran openacc PkgConfig::RE2 spdlog::spdlog ${CMAKE_DL_LIBS})
add_worker(gpu-reduce-gpu execution/gpu/main.cpp oracles)

add_dependencies(oracles gpu-reduce-conditions gpu-reduce-openacc gpu-reduce-runtime gpu-reduce-watch)
