add_folder(passes reducer ptx ir cxx fortran directives PkgConfig::RE2 spdlog::spdlog)
