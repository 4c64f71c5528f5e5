find_package(CLI11 CONFIG REQUIRED)

add_executable(bowstring_shell main.cc json.cc runner.cc writers.cc)
set_target_properties(bowstring_shell PROPERTIES OUTPUT_NAME bowstring INSTALL_RPATH "$ORIGIN/../lib"
                                                 INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(bowstring_shell PRIVATE Bowstring::bowstring CLI11::CLI11 utf8proc::utf8proc)
install(TARGETS bowstring_shell)
