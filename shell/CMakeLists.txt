find_package(CLI11 CONFIG REQUIRED)
find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(TERMINFO_LIBRARY NAMES tinfo ncurses REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(bowstring_shell ${sources})
bowstring_compile_by_folder(bowstring_shell)
bowstring_optimize_for_size(bowstring_shell)
target_include_directories(bowstring_shell SYSTEM PRIVATE ${EDIT_INCLUDE_DIR})
set_target_properties(bowstring_shell PROPERTIES OUTPUT_NAME bowstring)
target_link_libraries(bowstring_shell PRIVATE Bowstring::bowstring CLI11::CLI11
                                              Threads::Threads ${EDIT_LIBRARY} ${TERMINFO_LIBRARY})
