// Runs every .slt file in several modes, none of which may change an answer.
#include <regex>

#include <arrow/io/file.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>

#include "common/identifier.h"
#include "common/strings.h"
#include "slt/slt_file.h"
#include "support/results.h"
#include "support/scratch_folder.h"
#include "support/stages.h"

namespace bowstring {
namespace {

struct Mode {
  const char* name;
  SessionOptions options;
  bool in_parquet = false;
  bool through_to_sql = false;
  std::optional<StageOptions> stages{};
};

class SltTest : public testing::Test {
 public:
  SltTest(std::filesystem::path path, const Mode& mode)
      : path_(std::move(path)),
        in_parquet_(mode.in_parquet),
        through_to_sql_(mode.through_to_sql),
        stages_(mode.stages),
        memory_(mode.options),
        queried_(in_parquet_ ? SessionContext(mode.options) : memory_) {}

  void TestBody() override {
    const std::vector<SltRecord> records = ReadSlt(path_);
    ASSERT_FALSE(records.empty());
    for (const SltRecord& record : records) {
      const testing::ScopedTrace trace(path_.c_str(), record.line, record.sql.substr(0, 500));
      Run(record);
    }
  }

 private:
  void Run(const SltRecord& record) {
    constexpr std::string_view kError = "statement error ";
    static const std::regex changes_tables(
        R"(^(EXPLAIN \w+ |WITH .*\)\s)?(INSERT|UPDATE|DELETE|MERGE|TRUNCATE|ALTER TABLE)\b)"
        R"(|^CREATE (OR REPLACE )?TABLE)");
    const bool needs_memory = std::regex_search(record.sql.substr(0, 200), changes_tables);
    DataFrame frame = (needs_memory ? memory_ : queried_).Sql(record.sql);
    if (in_parquet_ && needs_memory && frame.status().ok()) ASSERT_EQ(StoreTables(), Status::OK());
    std::string written;
    if (through_to_sql_ && frame.status().ok() && frame.has_result()) {
      written = CheckedSql(queried_, frame);
      frame = queried_.Sql(written);
    }
    if (stages_ && frame.status().ok() && frame.has_result()) {
      written = ExplainStages(frame, *stages_).ValueOr("");
      const auto rows = CollectInStages(frame, *stages_, OneAfterAnother());
      if (!rows.ok()) {
        EXPECT_EQ("statement error " + CodeOf(rows.status()), record.command)
            << Diagnostic::From(rows.status()).Render() << written;
        return;
      }
      frame = queried_.FromArrow(*rows);
    }
    SCOPED_TRACE(written);
    if (record.command == "statement ok") {
      const Status status = frame.Collect().status();
      ASSERT_TRUE(status.ok()) << Diagnostic::From(status).Render();
      if (in_parquet_ && !needs_memory) ASSERT_EQ(memory_.Sql(record.sql).status(), Status::OK());
    } else if (record.command.starts_with(kError)) {
      const Status status = frame.Collect().status();
      EXPECT_EQ(CodeOf(status), record.command.substr(kError.size())) << status.message();
    } else if (record.command == "query nosort") {
      EXPECT_EQ(LinesOf(frame, "\t"), record.expected) << frame.status().message();
    } else {
      ASSERT_EQ(record.command, "query rowsort");
      Lines expected = record.expected;
      ASSERT_FALSE(expected.empty());
      std::sort(expected.begin() + 1, expected.end());
      EXPECT_EQ(SortedLinesOf(frame, "\t"), expected) << frame.status().message();
    }
  }

  // Writes each table that has changed to a file, in row groups of two rows.
  Status StoreTables() {
    const Lines tables =
        LinesOf(memory_.Sql("SELECT * EXCEPT (table_type) FROM information_schema.tables WHERE "
                            "table_type <> 'VIEW'"),
                "\t");
    for (const std::string& line : std::span(tables).subspan(1)) {
      const auto parts = SplitText(line, '\t');
      const std::string name = JoinNameParts(std::vector<std::string>(parts.begin(), parts.end()));
      ASSIGN_OR_RETURN(const auto rows, memory_.Table(name).Collect());
      if (auto& last = stored_[name];
          last != nullptr && last->Equals(*rows) && queried_.Table(name).status().ok())
        continue;
      stored_[name] = rows;
      const std::string path = folder_ / Concat(files_++, ".parquet");
      ASSIGN_OR_RETURN(const auto file, arrow::io::FileOutputStream::Open(path));
      const Status written = parquet::arrow::WriteTable(
          *rows, arrow::default_memory_pool(), file, 2, parquet::default_writer_properties(),
          parquet::ArrowWriterProperties::Builder().store_schema()->build());
      RETURN_IF_ERROR(file->Close());
      // Arrow writes no intervals to Parquet.
      RETURN_IF_ERROR(written.IsNotImplemented() ? queried_.RegisterTable(name, rows)
                                                 : written & queried_.RegisterFile(name, path));
    }
    return Status::OK();
  }

  std::filesystem::path path_;
  bool in_parquet_;
  bool through_to_sql_;
  std::optional<StageOptions> stages_;
  SessionContext memory_;
  // The same session, unless the tables are in Parquet.
  SessionContext queried_;
  ScratchFolder folder_;
  std::map<std::string, std::shared_ptr<arrow::Table>> stored_;
  int files_ = 0;
};

}  // namespace

void RegisterSltTests(const std::filesystem::path& folder) {
  const Mode modes[] = {
      {"SltDefault", {.verify_plans = true}},
      {"SltUnoptimized", {.optimizer = false, .verify_plans = true}},
      {"SltTinyBatches", {.threads = 4, .batch_size = 3}},
      {"SltSpilling", {.threads = 2, .batch_size = 2, .force_spilling = true}},
      {"SltParquet", {}, true},
      {"SltToSql", {.verify_plans = true}, false, true},
      {"SltBroadcast", {.threads = 1}, true, false, StageOptions{.workers = 2}},
      {"SltPartitioned", {.batch_size = 2}, true, false, {{.workers = 3, .broadcast_limit = 0}}},
  };
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".slt") continue;
    const std::string name = entry.path().lexically_relative(folder).replace_extension().string();
    for (const Mode& mode : modes) {
      testing::RegisterTest(
          mode.name, name.c_str(), nullptr, nullptr, entry.path().c_str(), 1,
          [path = entry.path(), mode]() -> testing::Test* { return new SltTest(path, mode); });
    }
  }
}

}  // namespace bowstring
