add_folder(reducer support TBB::tbb tomlplusplus::tomlplusplus PkgConfig::RE2)
