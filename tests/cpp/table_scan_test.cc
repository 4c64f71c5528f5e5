// What tables do with a ScanSpec, and how much of their files they read for it.
#include <fstream>
#include <latch>
#include <sstream>

#include <arrow/filesystem/filesystem.h>
#include <gmock/gmock.h>

#include "api/frame_state.h"
#include "common/collections.h"
#include "functions/cast.h"
#include "support/counting_file.h"
#include "support/results.h"
#include "support/scratch_folder.h"
#include "tables/file_source.h"
#include "tables/memory_table.h"
#include "tables/series.h"
#include "tables/typed_files.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

class TableScanTest : public testing::Test {
 protected:
  std::string Write(const std::string& name, const std::string& sql,
                    const std::string& options = "") {
    const std::string copy = Concat("COPY (", sql, ") TO '", folder_ / name, "' ", options);
    EXPECT_EQ(CodeOf(context_.Sql(copy).status()), "ok");
    return folder_ / name;
  }

  TablePtr OpenFiles(const std::vector<std::string>& paths) const {
    const auto source = *FileSource::Make(paths, {}, {}, FileAccess(query_->options()), nullptr);
    return *source->Open(*query_);
  }

  TablePtr InMemory(const std::string& sql) {
    return *MemoryTable::Make(*context_.Sql(sql).Collect());
  }

  // A copy of the file in memory, whose reads are counted in `counted_`.
  InputFile Counted(const std::string& path, std::optional<FetchPolicy> policy = std::nullopt) {
    std::ostringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    const auto file = counted_.emplace_back(std::make_shared<CountingFile>(bytes.str(), policy));
    return {path, arrow::fs::FileInfo(path), [file]() -> RangeFilePtr { return file; }};
  }

  int64_t TakeBytesRead() {
    int64_t bytes = 0;
    for (const auto& [offset, length] : counted_[0]->TakeReads()) bytes += length;
    return bytes;
  }

  // A line for each row. With `skips_first`, the first row of each window is not asked for.
  Lines Rows(const Table& table, const ScanSpec& spec, bool skips_first = false) const {
    const auto scan = table.Scan(spec, *query_);
    if (!scan.ok()) return {CodeOf(scan.status())};
    std::vector<LogicalType> types = Map(spec.columns, [&](const ColumnPath& path) {
      return path.TypeIn(LogicalType::Of(table.schema()->field(path.column)->type()));
    });
    if (spec.row_ids) types.push_back(LogicalType::BigInt());
    const auto cursor = *(*scan)->MakeCursor();
    Lines lines;
    while (*cursor->NextMorsel()) {
      while (const size_t size = *cursor->NextBatch(1)) {
        const std::vector<RowIndex> all = AllRows(size);
        const Selection rows = Selection(all).subspan(skips_first ? 1 : 0);
        const size_t first = lines.size();
        lines.resize(first + rows.size());
        for (size_t column = 0; column < types.size() && !rows.empty(); ++column) {
          const Vector values =
              *cursor->Read(column, skips_first ? std::optional(rows) : std::nullopt);
          for (size_t row = 0; row < rows.size(); ++row) {
            const Value value = Value::FromRow(types[column], values, row);
            lines[first + row] +=
                Concat(column > 0 ? " " : "", value.is_null() ? "NULL" : ValueText(value));
          }
        }
      }
    }
    return lines;
  }

  ScratchFolder folder_;
  SessionContext context_{{.threads = 2}};
  std::shared_ptr<TaskContext> query_ = PrivateAccess::SessionOf(context_).StartTask();
  std::vector<std::shared_ptr<CountingFile>> counted_;
};

constexpr const char* kOrders = R"(
    FROM (VALUES (1, {'name': 'Ada', 'home': {'city': 'Oslo', 'zip': 10}, 'tags': [7, 8]}),
                 (2, {'name': 'Bo', 'home': NULL, 'tags': [9]}),
                 (3, NULL)) AS t(id, buyer))";

TEST_F(TableScanTest, EveryTableGivesTheFieldsThatPathsName) {
  const ScanSpec spec{{{1, {1, 0}}, {0}, {1, {2}}, {1, {0}}}};
  std::vector<TablePtr> tables = {InMemory(kOrders)};
  for (const std::string name : {"a.parquet", "a.arrow", "a.jsonl"})
    tables.push_back(OpenFiles({Write(name, kOrders)}));
  for (const TablePtr& table : tables) {
    EXPECT_THAT(Rows(*table, spec),
                ElementsAre("Oslo 1 [7, 8] Ada", "NULL 2 [9] Bo", "NULL 3 NULL NULL"));
    EXPECT_THAT(Rows(*table, spec, true), ElementsAre("NULL 2 [9] Bo", "NULL 3 NULL NULL"));
    EXPECT_THAT(Rows(*table, {{{1, {1, 1}}}}), ElementsAre("10", "NULL", "NULL"));
  }
}

TEST_F(TableScanTest, APathFollowsNamesWhereFilesDiffer) {
  const TablePtr table = OpenFiles({Write("a.parquet", "SELECT {'x': 1, 'y': 2, 'z': 3} AS s"),
                                    Write("b.parquet", "SELECT {'z': 30, 'x': 10} AS s"),
                                    Write("c.parquet", "SELECT 0 AS other")});
  EXPECT_THAT(Rows(*table, {{{0, {0}}, {0, {1}}, {0, {2}}}}),
              ElementsAre("1 2 3", "10 NULL 30", "NULL NULL NULL"));
}

TEST_F(TableScanTest, ParquetReadsOnlyTheLeavesUnderAPath) {
  const std::string path = Write("a.parquet",
                                 "SELECT {'note': repeat('x', 1000) || i, 'home': {'zip': i}} AS s "
                                 "FROM range(1000) t(i)",
                                 "(compression none)");
  const FileSet files = *OpenTypedFiles(
      {.files = {Counted(path), Counted(path)}, .query = query_.get()}, OpenParquet);
  const FileTable table({{"a", "b"}, files, files.schema->fields()});
  TakeBytesRead();
  EXPECT_EQ(Rows(table, {{{0, {1, 0}}}}).at(999), "999");
  EXPECT_LT(TakeBytesRead(), 20'000);
  EXPECT_THAT(Rows(table, {{{0, {0}}}}), SizeIs(2000));
  EXPECT_GT(TakeBytesRead(), 1'000'000);
}

TEST_F(TableScanTest, ARowIdIsThePositionInTheTableWhateverIsSkipped) {
  const auto numbers = [](int from, int to) {
    return Concat("SELECT i FROM range(", from, ", ", to, ") t(i)");
  };
  const std::string groups = "(row_group_size 4)";
  const TablePtr one_file = OpenFiles({Write("all.parquet", numbers(100, 120), groups)});
  const TablePtr many_files =
      OpenFiles({Write("a.parquet", numbers(100, 108), groups), Write("b.parquet", numbers(0, 0)),
                 Write("c.parquet", numbers(108, 120), groups)});
  const TablePtr series = *MakeSeriesTable({Value::Int64(100), Value::Int64(120)}, false, {});
  for (const TablePtr& table : {one_file, many_files, series, InMemory(numbers(100, 120))}) {
    EXPECT_EQ(table->CountRows(), 20U);
    EXPECT_THAT(Rows(*table, {.columns = {{0}}, .row_ids = true, .rows = {7, 10}}),
                ElementsAre("107 7", "108 8", "109 9"));
    EXPECT_THAT(Rows(*table, {.row_ids = true, .rows = {17, 30}}, true), ElementsAre("18", "19"));
  }
  const ScanSpec filtered{
      .columns = {{0}},
      .filters = {{.min = Value::Int64(113)}},
      .runtime_filters = {{0, [] { return ColumnConstraint{.max = Value::Int64(114)}; }}},
      .row_ids = true};
  for (const TablePtr& table : {one_file, many_files})
    EXPECT_THAT(Rows(*table, filtered), ElementsAre("112 12", "113 13", "114 14", "115 15"));
}

TEST_F(TableScanTest, ATableThatCannotCountItsRowsRefusesRowIds) {
  const TablePtr table = OpenFiles({Write("a.csv", "SELECT 1 AS x")});
  EXPECT_EQ(table->CountRows(), std::nullopt);
  EXPECT_THAT(Rows(*table, {.row_ids = true}), ElementsAre("not_supported"));
  EXPECT_THAT(Rows(*table, {.rows = {0, 1}}), ElementsAre("not_supported"));
}

TEST_F(TableScanTest, ARemoteRowGroupIsOneRequestAndASkippedOneIsNone) {
  const std::string path =
      Write("a.parquet", "SELECT i, repeat('x', 40) || i AS s, [i] AS l FROM range(6000) t(i)",
            "(row_group_size 2000, compression none)");
  const TablePtr table = OpenParquet(Counted(path, FetchPolicy{1 << 10, 1 << 20, 4}))->table;
  counted_[0]->TakeReads();
  const ScanSpec spec{.columns = {{0}, {1}, {2}}, .filters = {{.min = Value::Int64(2000)}}};
  EXPECT_EQ(Rows(*table, spec), Rows(*OpenFiles({path}), spec));
  // The page index is read apart.
  const auto is_of_pages = [](const CountingFile::Read& read) { return read.second > 1000; };
  EXPECT_EQ(std::ranges::count_if(counted_[0]->TakeReads(), is_of_pages), 2);
}

class FootersTest : public TableScanTest {
 protected:
  void SetUp() override {
    const std::string path = Write("a.parquet", "SELECT 7 AS x");
    for (int i = 0; i < 100; ++i) request_.files.push_back(Counted(path));
  }

  // Opens the files, asks for statistics and scans. Gives how often a file was read at all.
  size_t ReadsOfOneQuery() {
    const FileSet files = *OpenTypedFiles(request_, OpenParquet);
    const FileTable table({Lines(100), files, files.schema->fields()});
    EXPECT_TRUE(table.Statistics(0).min.has_value());
    // Without columns, a scan needs only the footers.
    EXPECT_THAT(Rows(table, {}), SizeIs(100));
    size_t reads = 0;
    for (const auto& file : counted_) reads += file->TakeReads().size();
    return reads;
  }

  ReadRequest request_{.query = query_.get()};
};

// One read is of the first bytes, which tell whether the file is compressed.
TEST_F(FootersTest, EachIsReadOnce) { EXPECT_EQ(ReadsOfOneQuery(), 200U); }

TEST_F(FootersTest, ThoseThatDoNotFitInMemoryAreReadAgain) {
  query_->budget()->set_limit(16 * 50 *
                              static_cast<int64_t>(OpenParquet(request_.files[0])->bytes));
  counted_[0]->TakeReads();
  // Fifty again for the scan and the last for the statistics, less the first bytes of the first.
  EXPECT_EQ(ReadsOfOneQuery(), 200U + 50 + 1 - 1);
}

TEST_F(FootersTest, TheErrorIsTheFirstFilesThoughAnotherFailsSooner) {
  std::latch later_file_reached(1);
  counted_[40]->on_read = [&](int64_t) {
    later_file_reached.wait();
    return Status::Invalid("the first");
  };
  counted_[41]->on_read = [](int64_t) { return Status::Invalid("the second"); };
  counted_[42]->on_read = [&](int64_t) {
    later_file_reached.count_down();
    return Status::Invalid("the third");
  };
  EXPECT_THAT(Diagnostic::From(OpenTypedFiles(request_, OpenParquet).status()).detail,
              HasSubstr("the first"));
}

TEST_F(FootersTest, CancellingStopsTheReading) {
  counted_[3]->on_read = [&](int64_t) {
    query_->Cancel();
    return Status::OK();
  };
  EXPECT_EQ(CodeOf(OpenTypedFiles(request_, OpenParquet).status()), "cancelled");
  EXPECT_THAT(counted_.back()->TakeReads(), testing::IsEmpty());
}

}  // namespace
}  // namespace bowstring
