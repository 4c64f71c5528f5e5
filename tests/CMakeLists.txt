# Behaviour is tested by the .slt files. C++ and Python tests are for what SQL cannot reach.

find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(FILTER sources EXCLUDE REGEX "^(adbc|faults)/")
add_executable(bowstring_tests ${sources})
target_include_directories(bowstring_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
# The layers themselves, as the shared library hides what some tests use.
target_link_libraries(bowstring_tests PRIVATE bowstring_api GTest::gmock GTest::gtest rapidcheck)
bowstring_use_precompiled_header(bowstring_tests COLD)

add_test(NAME slt COMMAND bowstring_tests --gtest_brief=1 --gtest_filter=Slt*
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME cpp COMMAND bowstring_tests --gtest_brief=1 --gtest_filter=-Slt*
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(bowstring_fuzz EXCLUDE_FROM_ALL fuzz/targets.cc)
  target_include_directories(bowstring_fuzz PRIVATE .)
  target_link_libraries(bowstring_fuzz PRIVATE bowstring_api)
  target_link_options(bowstring_fuzz PRIVATE -fsanitize=fuzzer)
  bowstring_use_precompiled_header(bowstring_fuzz)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_subdirectory(faults)
endif()

if(BOWSTRING_BUILD_ADBC)
  add_subdirectory(adbc)
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
if(BOWSTRING_INSTALL AND BOWSTRING_BUILD_SHELL AND BOWSTRING_BUILD_ADBC)
  add_test(NAME install COMMAND Python::Interpreter -m pytest -q tests/install/test_installed.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST install PROPERTY ENVIRONMENT BOWSTRING_BUILD=${PROJECT_BINARY_DIR})
endif()

if(BOWSTRING_BUILD_PYTHON)
  foreach(folder python differential)
    add_test(NAME ${folder} COMMAND Python::Interpreter -m pytest -q tests/${folder}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_property(TEST ${folder} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                                         BOWSTRING_SHELL=$<TARGET_FILE:bowstring_shell>)
  endforeach()
endif()
