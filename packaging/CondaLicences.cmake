# Functions for the time of installing, which copy conda-forge's notices for others' code in the tree.

# For each package of the environment whose record matches.
function(install_licences pattern)
  file(GLOB records $ENV{CONDA_PREFIX}/conda-meta/*.json)
  foreach(path IN LISTS records)
    file(STRINGS ${path} matches REGEX "${pattern}" LIMIT_COUNT 1)
    if(NOT matches)
      continue()
    endif()
    file(READ ${path} record)
    string(JSON package GET "${record}" name)
    string(JSON unpacked GET "${record}" extracted_package_dir)
    set(notices ${unpacked}/info/licenses)
    if(package MATCHES "^lib(gcc|stdcxx)$")
      set(notices $ENV{CONDA_PREFIX}/share/licenses/)
    endif()
    if(EXISTS ${notices})
      file(INSTALL ${notices}/
           DESTINATION "${CMAKE_INSTALL_PREFIX}/share/doc/gpu-reduce/licences/${package}")
    else()
      message(WARNING "No licence was found for ${package}; add it before you pass this tree on")
    endif()
  endforeach()
endfunction()

# Those of the code that is compiled in.
function(install_licences_of_headers)
  install_licences("\"name\": \"(llvmdev|clangdev|nlohmann_json|tomlplusplus)\"")
endfunction()

# Those of the libraries that were really bundled.
function(install_licences_of_libraries)
  set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/gpu-reduce")
  file(GLOB libraries RELATIVE ${folder} "${folder}/*.so*")
  list(JOIN libraries "|" any)
  string(REPLACE "+" "[+]" any "${any}")
  install_licences("\"lib/(${any})\"")
endfunction()
