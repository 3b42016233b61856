# Functions for the time of installing, which copy Debian's notices for others' code in the tree.

function(install_licences)
  foreach(package ${ARGN})
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(REAL_PATH /usr/share/doc/${package}/copyright notice)
      file(INSTALL ${notice} DESTINATION "${CMAKE_INSTALL_PREFIX}/share/doc/gpu-reduce/licences"
           RENAME ${package}.txt)
    else()
      message(WARNING "No licence was found for ${package}; add it before you pass this tree on")
    endif()
  endforeach()
endfunction()

# Those of the code that is compiled in.
function(install_licences_of_headers llvm)
  install_licences(llvm-${llvm}-dev nlohmann-json3-dev)
endfunction()

# Those of the libraries that were really bundled.
function(install_licences_of_libraries)
  file(GLOB libraries "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/gpu-reduce/*.so*")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME package)
    execute_process(COMMAND dpkg-query --search */lib/*-linux-gnu/${package}
                    OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^([^:]+):")
      set(package ${CMAKE_MATCH_1})
    endif()
    install_licences(${package})
  endforeach()
endfunction()
