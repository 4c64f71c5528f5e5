# Every example is a program on the public API. This folder is a project of its own, to be built
# against an installed bowstring; ctest then runs them all.

cmake_minimum_required(VERSION 3.25)
project(BowstringExamples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  find_package(Bowstring REQUIRED)
  enable_testing()
endif()

function(add_example name source library)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${library})
  if(PROJECT_IS_TOP_LEVEL)
    add_test(NAME ${name} COMMAND example_${name} ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/..)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_example(${name} ${source} Bowstring::bowstring)
endforeach()

if(PROJECT_IS_TOP_LEVEL AND TARGET Bowstring::adbc_driver)
  find_package(AdbcDriverManager CONFIG)
  if(AdbcDriverManager_FOUND)
    enable_language(C)
    add_example(adbc adbc/query.c AdbcDriverManager::adbc_driver_manager_shared
                $<TARGET_FILE:Bowstring::adbc_driver>)
  endif()
endif()
