find_package(CLI11 CONFIG REQUIRED)
find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(TERMINFO_LIBRARY NAMES tinfo ncurses REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(bowstring_shell ${sources})
bowstring_unity_build(bowstring_shell)
bowstring_use_precompiled_header(bowstring_shell COLD)
target_include_directories(bowstring_shell SYSTEM PRIVATE ${EDIT_INCLUDE_DIR})
set_target_properties(bowstring_shell PROPERTIES OUTPUT_NAME bowstring)
# The precompiled header needs the flags of bowstring_dependencies. The shell also uses its fmt.
target_link_libraries(bowstring_shell PRIVATE Bowstring::bowstring bowstring_dependencies
                                              CLI11::CLI11 ${EDIT_LIBRARY} ${TERMINFO_LIBRARY})
