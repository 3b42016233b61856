# What is installed beside the programs. The component "libraries" holds the shared libraries that a
# bare Linux lacks, which the programs find relative to themselves.
set(documents share/doc/gpu-reduce)
install(FILES README.md CHANGELOG.md LICENSE packaging/copyright DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
install(DIRECTORY corpus/reports/rotate/ DESTINATION share/gpu-reduce/demo)

# add_printed(FILE COMMAND...): a file below share/ that holds what the command prints.
function(add_printed file)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT share/${file} COMMAND ${ARGN} > share/${file} DEPENDS gpu-reduce)
  target_sources(printed PRIVATE ${PROJECT_BINARY_DIR}/share/${file})
  install(FILES ${PROJECT_BINARY_DIR}/share/${file} DESTINATION share/${folder})
endfunction()

add_custom_target(printed ALL)
add_printed(man/man1/gpu-reduce.1.gz gpu-reduce manual | gzip -9n)
add_printed(bash-completion/completions/gpu-reduce gpu-reduce completion bash)
add_printed(zsh/vendor-completions/_gpu-reduce gpu-reduce completion zsh)
add_printed(fish/vendor_completions.d/gpu-reduce.fish gpu-reduce completion fish)

# A build from conda-forge brings its C++ library along.
if(DEFINED ENV{CONDA_BUILD_SYSROOT})
  set(of_system "c|m|dl|rt|pthread")
  set(licences Conda)
  install(SCRIPT packaging/DropBuildPaths.cmake)
else()
  set(of_system "c|m|dl|rt|pthread|gcc_s|stdc\\+\\+")
  set(licences Debian)
endif()
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION lib/gpu-reduce COMPONENT libraries
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(${of_system})\\.so")

install(SCRIPT packaging/${licences}Licences.cmake ALL_COMPONENTS)
install(CODE "install_licences_of_headers(${LLVM_VERSION_MAJOR})")
install(CODE "install_licences_of_libraries()" COMPONENT libraries)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The gpu-reduce authors" CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "test-case reducer for GPU compiler bugs")
set(CPACK_PACKAGE_DESCRIPTION "\
Takes a PTX, CUDA, LLVM IR or OpenACC program on which two compilers disagree,
and hands back a minimal, valid, readable reproducer and a bug report. If the
bug is the program's own, it says so, with the rule, the line and the thread.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME gpu-reduce-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/Generators.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
