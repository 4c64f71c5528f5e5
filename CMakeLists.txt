cmake_minimum_required(VERSION 3.25)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  # What is installed by default is what we test and measure.
  if(NOT DEFINED ENV{CMAKE_BUILD_TYPE})
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of a release build")
endif()

# The one place that states the version. pyproject.toml reads it from here.
project(Bowstring VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "An embeddable query engine on Apache Arrow")

option(BOWSTRING_BUILD_SHELL "Build the command-line shell" ${PROJECT_IS_TOP_LEVEL})
option(BOWSTRING_BUILD_ADBC "Build the ADBC driver" ${PROJECT_IS_TOP_LEVEL})
option(BOWSTRING_BUILD_PYTHON "Build the Python module" OFF)
option(BOWSTRING_BUILD_TESTS "Build the tests" OFF)
option(BOWSTRING_INSTALL "Have cmake --install install bowstring" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
add_subdirectory(src)

if(BOWSTRING_BUILD_SHELL)
  add_subdirectory(shell)
endif()
if(BOWSTRING_BUILD_ADBC)
  add_subdirectory(adbc)
endif()
if(BOWSTRING_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(BOWSTRING_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  # For the linter and editors. The tests build them against the installed package.
  add_subdirectory(examples EXCLUDE_FROM_ALL)
endif()

if(BOWSTRING_INSTALL)
  include(cmake/Install.cmake)
  if(BOWSTRING_BUILD_PYTHON)
    include(python/Install.cmake)
  endif()
endif()
