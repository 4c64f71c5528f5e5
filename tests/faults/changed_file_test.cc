// A file that changes under a query gives the rows that it had, or an error.
#include <filesystem>
#include <fstream>

#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <gmock/gmock.h>

#include "faults/workbench.h"

namespace bowstring::faults {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

constexpr int kRows = 100'000;

class ChangedFileTest : public testing::TestWithParam<std::string> {
 protected:
  // The versions differ only in `v`, so the bytes of one would pass for those of the other.
  void SetUp() override {
    bench_.Run("SET threads = 1; SET batch_size = 1000");
    for (const auto& [path, version] : {std::pair(file_, 1), std::pair(other_, 2)}) {
      bench_.Run(Concat("COPY (SELECT id, ", version, " AS v, 'some padding' AS s FROM range(",
                        kRows, ") r(id)) TO '", path, "'",
                        GetParam() == "parquet" ? " (row_group_size 5000, compression none)" : ""));
      // Some file systems keep time too coarsely for a test.
      fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(1));
    }
  }

  // The rows of each version, or the error, when `change` comes after the first batch.
  Lines ReadAcross(const std::string& source, const std::function<void()>& change) {
    const auto reader = *bench_.context().Sql("SELECT id, v FROM " + source).Stream();
    arrow::RecordBatchVector batches = {*reader->Next()};
    change();
    const auto rest = reader->ToRecordBatches();
    if (!rest.ok()) return {CodeOf(rest.status())};
    batches.insert(batches.end(), rest->begin(), rest->end());
    const DataFrame rows = SessionContext().FromArrow(*arrow::Table::FromRecordBatches(batches));
    return LinesOf(rows.GroupBy({"v"}).Aggregate({Count().As("n")}));
  }

  Workbench bench_;
  const std::string file_ = "a." + GetParam();
  const std::string other_ = "b." + GetParam();
  const std::string once_ = "'" + file_ + "'";
  const std::string twice_ = "read_file([" + once_ + ", " + once_ + "])";
};

TEST_P(ChangedFileTest, Truncated) {
  const Lines holdings = bench_.Holdings();
  EXPECT_THAT(ReadAcross(once_, [&] { fs::resize_file(file_, fs::file_size(file_) * 3 / 4); }),
              ElementsAre("io_error"));
  EXPECT_EQ(bench_.Holdings(), holdings);
}

TEST_P(ChangedFileTest, OverwrittenInPlace) {
  const auto overwrite = [&] { std::fstream(file_) << std::ifstream(other_).rdbuf(); };
  EXPECT_THAT(ReadAcross(once_, overwrite), ElementsAre("io_error"));
  EXPECT_THAT(ReadAcross(once_, [] {}), ElementsAre("v n", Concat("2 ", kRows)));
}

TEST_P(ChangedFileTest, ReplacedWhileItIsOpen) {
  EXPECT_THAT(ReadAcross(once_, [&] { fs::rename(other_, file_); }),
              ElementsAre("v n", Concat("1 ", kRows)));
}

TEST_P(ChangedFileTest, ReplacedBeforeItsTurn) {
  fs::last_write_time(other_, fs::last_write_time(file_));
  EXPECT_THAT(ReadAcross(twice_, [&] { fs::rename(other_, file_); }), ElementsAre("io_error"));
}

TEST_P(ChangedFileTest, RemovedBeforeItsTurn) {
  EXPECT_THAT(ReadAcross(twice_, [&] { fs::remove(file_); }), ElementsAre("file_not_found"));
}

INSTANTIATE_TEST_SUITE_P(Formats, ChangedFileTest,
                         testing::Values("csv", "jsonl", "parquet", "arrow", "arrows"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace bowstring::faults
