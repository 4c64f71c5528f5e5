# A program of its own, as the linker sends our allocations and file calls through injection.cc.
# Wrapping them, unlike replacing them, leaves the sanitizers their own.

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(bowstring_fault_tests ${sources} ../support/results.cc)
target_include_directories(bowstring_fault_tests PRIVATE ..)
target_link_libraries(bowstring_fault_tests PRIVATE bowstring_api GTest::gmock GTest::gtest
                                                    GTest::gtest_main)
bowstring_use_precompiled_header(bowstring_fault_tests COLD)
foreach(symbol _Znwm _Znam pread pwrite fsync mkdirat renameat renameat2)
  target_link_options(bowstring_fault_tests PRIVATE LINKER:--wrap=${symbol})
endforeach()

add_test(NAME faults COMMAND bowstring_fault_tests --gtest_brief=1)
