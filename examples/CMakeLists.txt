# Every example is a program on the public API, and runs as a test.

file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE Bowstring::bowstring)
  add_test(NAME example_${name} COMMAND example_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
