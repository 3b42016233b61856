# Not add_folder, which would take in the libraries for users' processes too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp region/*.cpp)
add_library(capture STATIC ${sources})
join_by_folder(capture)
target_link_libraries(capture PUBLIC passes oracles PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(auditor)
add_subdirectory(injected)
