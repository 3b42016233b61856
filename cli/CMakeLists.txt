add_folder(cli report passes oracles Boost::program_options nlohmann_json::nlohmann_json
           spdlog::spdlog)
target_link_libraries(cli PUBLIC capture)
set_property(SOURCE commands.cpp PROPERTY COMPILE_DEFINITIONS
             GPU_REDUCE_VERSION="${PROJECT_VERSION}")

add_executable(gpu-reduce main.cpp)
target_link_libraries(gpu-reduce PRIVATE cli)
if(NOT GPU_REDUCE_SANITIZE)
  # glibc's malloc takes a third of the time on large kernels. conda-forge's mimalloc does not
  # replace malloc by itself, so its header replaces operator new.
  target_link_libraries(gpu-reduce PRIVATE mimalloc)
  target_compile_options(gpu-reduce PRIVATE "SHELL:-include mimalloc-new-delete.h")
endif()
add_dependencies(gpu-reduce gpu-reduce-clang gpu-reduce-flang gpu-reduce-gpu)
if(TARGET gpu-reduce-capture)
  add_dependencies(gpu-reduce gpu-reduce-capture gpu-reduce-jit)
endif()
set_target_properties(gpu-reduce PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/gpu-reduce")
install(TARGETS gpu-reduce RUNTIME_DEPENDENCY_SET bundled DESTINATION bin)
