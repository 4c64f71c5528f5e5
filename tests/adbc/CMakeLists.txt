# These reach the driver only through ADBC's own driver manager.

find_package(AdbcDriverManager CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(bowstring_adbc_tests ${sources})
add_dependencies(bowstring_adbc_tests bowstring_adbc)
target_link_libraries(bowstring_adbc_tests PRIVATE AdbcDriverManager::adbc_driver_manager_shared
                      bowstring_dependencies GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
bowstring_use_precompiled_header(bowstring_adbc_tests COLD)

add_test(NAME adbc COMMAND bowstring_adbc_tests --gtest_brief=1)
set_property(TEST adbc PROPERTY ENVIRONMENT BOWSTRING_DRIVER=$<TARGET_FILE:bowstring_adbc>)
