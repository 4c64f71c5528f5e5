// The inputs that the fuzzer has found faults with, under inputs/TARGET.
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include "fuzz/targets.h"

namespace bowstring {
namespace {

TEST(FuzzRegressions, FindNoFault) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests/fuzz/inputs")) {
    if (!entry.is_regular_file()) continue;
    std::ifstream file(entry.path(), std::ios::binary);
    const std::string input(std::istreambuf_iterator<char>(file), {});
    EXPECT_EQ(Fuzz(entry.path().parent_path().filename().string(), input), "") << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace bowstring
