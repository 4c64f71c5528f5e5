# Each folder that holds *_test.cc files becomes one GoogleTest program, <folder>_test.

find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include
                                               ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC bowstring_dependencies GTest::gmock GTest::gtest)
bowstring_use_precompiled_header(test_support)
set_property(SOURCE support/paths.cc
             PROPERTY COMPILE_DEFINITIONS BOWSTRING_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Tests of these layers link nothing above them. The others may run whole queries.
set(lower_layers common vector functions logical eval sql)

file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(layer api)
  if(folder IN_LIST lower_layers)
    set(layer ${folder})
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support bowstring_${layer} GTest::gmock_main
                                               rapidcheck)
  bowstring_use_precompiled_header(${folder}_test)
  add_test(NAME ${folder}_test COMMAND ${folder}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
