find_package(GTest REQUIRED)
include(GoogleTest)

# add_tests(FOLDER LIBRARY...): one test program from every .cpp file below FOLDER.
function(add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  string(MAKE_C_IDENTIFIER ${folder}_tests name)
  add_executable(${name} ${sources})
  join_by_folder(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock_main)
  # Tests run in the root of the repository, and name their inputs as corpus/...
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                       NO_PRETTY_VALUES)
endfunction()

add_tests(support support)

add_tests(reducer reducer)

add_tests(capture capture)
add_dependencies(capture_tests gpu-reduce-clang)

add_tests(passes passes)
add_dependencies(passes_tests gpu-reduce-clang gpu-reduce-flang)

add_tests(languages/ptx ptx)

add_tests(languages/directives directives)

add_tests(languages/cxx cxx)
add_dependencies(languages_cxx_tests gpu-reduce-clang)

add_tests(languages/fortran fortran)
add_dependencies(languages_fortran_tests gpu-reduce-flang)

add_tests(oracles oracles)
add_dependencies(oracles_tests gpu-reduce-clang gpu-reduce-flang gpu-reduce-gpu)

add_tests(report report)

add_tests(cli oracles nlohmann_json::nlohmann_json)
add_dependencies(cli_tests gpu-reduce)

add_test(NAME Tutorial COMMAND ${PROJECT_SOURCE_DIR}/scripts/run-tutorial $<TARGET_FILE:gpu-reduce>)
set_tests_properties(Tutorial PROPERTIES COST 1000)

add_subdirectory(fuzz)

if(TARGET gpu-reduce-capture)
  add_subdirectory(mock_cuda)
  add_dependencies(cli_tests mock_application)
endif()
