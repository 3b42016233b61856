pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET liblz4 libzstd)

add_folder(oracles reducer ptx cxx fortran directives PkgConfig::COMPRESSION PkgConfig::RE2
           spdlog::spdlog ${CMAKE_DL_LIBS})
add_worker(gpu-reduce-gpu execution/gpu/main.cpp oracles)

add_dependencies(oracles gpu-reduce-conditions gpu-reduce-device gpu-reduce-driver
                 gpu-reduce-runtime gpu-reduce-watch)
