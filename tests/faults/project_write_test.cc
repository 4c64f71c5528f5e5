// Writing a project changes all of its files or none, whichever call fails.
#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "bowstring/project.h"
#include "faults/injection.h"
#include "faults/workbench.h"

namespace bowstring::faults {
namespace {

constexpr const char* kFaulty = "\xEF\xBB\xBFSELECT uper('a')\r\n";
constexpr const char* kFixed = "\xEF\xBB\xBFSELECT upper('a')\r\n";

Lines TextsIn(const std::string& folder) {
  Lines texts;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ifstream file(entry.path(), std::ios::binary);
    texts.emplace_back(std::istreambuf_iterator(file), std::istreambuf_iterator<char>());
  }
  return texts;
}

TEST(ProjectWriteTest, FilesThatWereReplacedArePutBack) {
  Workbench bench;
  std::filesystem::create_directory("p");
  for (const char* path : {"p/a.sql", "p/b.sql", "p/c.sql"}) std::ofstream(path) << kFaulty;
  Project project(bench.context());
  ASSERT_EQ(CodeOf(project.AddPath("p")), "ok");
  ASSERT_TRUE(project.Fix()->empty());

  // The time tells a file that was put back from one that was never replaced.
  const auto long_ago = std::filesystem::last_write_time("p/a.sql") - std::chrono::hours(1);
  int rollbacks = 0;
  for (int64_t point = 0;; ++point) {
    std::filesystem::last_write_time("p/a.sql", long_ago);
    const Injection injection(Fault::kWrite, point);
    const arrow::Status status = project.Write();
    if (status.ok()) break;
    ASSERT_EQ(CodeOf(status), "io_error");
    ASSERT_EQ(TextsIn("p"), Lines(3, kFaulty));
    if (std::filesystem::last_write_time("p/a.sql") != long_ago) ++rollbacks;
  }
  EXPECT_EQ(rollbacks, 2);
  EXPECT_EQ(TextsIn("p"), Lines(3, kFixed));
}

}  // namespace
}  // namespace bowstring::faults
