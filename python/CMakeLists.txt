# Leaves an importable package at python/bowstring in the build folder.

find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/bowstring)
file(GLOB native_sources CONFIGURE_DEPENDS *.cc)
# The module has loops over rows, so it is built for speed and not, as by default, for size.
nanobind_add_module(bowstring_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${native_sources})
bowstring_unity_build(bowstring_python)
set_target_properties(bowstring_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(bowstring_python PRIVATE Bowstring::bowstring)

# Only a wheel with a libcurl of its own links this. The linter reads it in every build.
option(BOWSTRING_SYSTEM_CERTIFICATES "Have libcurl trust the system's certificates" OFF)
add_library(bowstring_certificates OBJECT EXCLUDE_FROM_ALL ../packages/certificates.cc)
target_link_libraries(bowstring_certificates PUBLIC CURL::libcurl ${CMAKE_DL_LIBS})
if(BOWSTRING_SYSTEM_CERTIFICATES)
  target_link_libraries(bowstring_python PRIVATE bowstring_certificates)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/bowstring
     bowstring/*.py bowstring/*.pyi bowstring/py.typed)
foreach(source IN LISTS sources)
  configure_file(bowstring/${source} ${package}/${source} COPYONLY)
endforeach()
configure_file(bowstring_narwhals.py ${CMAKE_CURRENT_BINARY_DIR} COPYONLY)

# What an earlier build left would still be imported, and installed.
get_target_property(suffix bowstring_python SUFFIX)
file(GLOB_RECURSE stale RELATIVE ${package} ${package}/*.py ${package}/*.pyi ${package}/*.so)
list(REMOVE_ITEM stale ${sources} _native${suffix})
foreach(file IN LISTS stale)
  file(REMOVE ${package}/${file})
endforeach()

# SQLAlchemy and Narwhals find their plugins by the entry points in a dist-info folder. A wheel gets
# one from its build backend, and here the same backend writes it.
if(NOT SKBUILD)
  file(GLOB stale ${CMAKE_CURRENT_BINARY_DIR}/*.dist-info)
  foreach(folder IN LISTS stale)
    file(REMOVE_RECURSE ${folder})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pyproject.toml)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import sys, scikit_build_core.build as b; b.prepare_metadata_for_build_wheel(sys.argv[1])"
            ${CMAKE_CURRENT_BINARY_DIR}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endif()
