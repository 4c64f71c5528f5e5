# Leaves an importable package at python/bowstring in the build folder.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/bowstring)
file(GLOB native_sources CONFIGURE_DEPENDS *.cc)
nanobind_add_module(bowstring_python NB_SUPPRESS_WARNINGS ${native_sources})
bowstring_unity_build(bowstring_python)
set_target_properties(bowstring_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(bowstring_python PRIVATE Bowstring::bowstring)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/bowstring
     bowstring/*.py bowstring/*.pyi bowstring/py.typed)
foreach(source IN LISTS sources)
  configure_file(bowstring/${source} ${package}/${source} COPYONLY)
endforeach()
