# conda-forge's compiler puts its own folder into each RPATH. On another machine, anyone may own
# that folder, so only the entries that are relative to a program stay.
set(top "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(GLOB programs "${top}/bin/gpu-reduce" "${top}/libexec/gpu-reduce/*")
file(GLOB libraries "${top}/libexec/gpu-reduce/*.so")
execute_process(
  COMMAND patchelf --force-rpath --shrink-rpath --allowed-rpath-prefixes "$ORIGIN" ${programs}
  COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND patchelf --remove-rpath ${libraries} COMMAND_ERROR_IS_FATAL ANY)
