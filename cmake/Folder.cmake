# Each source folder is one target, made of every .cpp file below it.

# GCC 12 takes the members of aggregates for uninitialised, and the files of a unity build for
# headers.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
                    $<$<BOOL:${GPU_REDUCE_WERROR}>:-Werror>)

# join_by_folder(TARGET): in a unity build, one unit for each folder. Most of a file's time goes
# into its headers and their templates, which its neighbours share.
function(join_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# add_folder(NAME LIBRARY...): the static library NAME, which may use the given libraries. A
# main.cpp is left to a program, and a subfolder with a CMakeLists.txt to that.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  file(GLOB_RECURSE subfolders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(REMOVE_ITEM subfolders CMakeLists.txt)
  foreach(subfolder ${subfolders})
    cmake_path(GET subfolder PARENT_PATH subfolder)
    list(FILTER sources EXCLUDE REGEX "/${subfolder}/[^/]*$")
    add_subdirectory(${subfolder})
  endforeach()
  add_library(${name} STATIC ${sources})
  join_by_folder(${name})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# add_guest(NAME SHARED|MODULE SOURCE...): a library that is loaded into the user's processes. It needs
# only the C library, since their C++ library may be older than ours.
function(add_guest name kind)
  add_library(${name} ${kind} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES
    NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce)
  if(kind STREQUAL MODULE)
    set_target_properties(${name} PROPERTIES PREFIX "")
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION libexec/gpu-reduce)
endfunction()

# add_worker(NAME MAIN LIBRARY...): a program that gpu-reduce starts. See workerProgram().
function(add_worker name main)
  add_executable(${name} ${main})
  join_by_folder(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gpu-reduce
    INSTALL_RPATH "$ORIGIN/../../lib/gpu-reduce")
  install(TARGETS ${name} RUNTIME_DEPENDENCY_SET bundled DESTINATION libexec/gpu-reduce)
endfunction()
