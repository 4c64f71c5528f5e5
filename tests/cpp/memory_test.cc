// The memory limit: what spills, what is refused, and what is left behind.
#include <filesystem>
#include <fstream>

#include <arrow/array.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/machine_memory.h"
#include "support/results.h"
#include "support/scratch_folder.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kMiB = 1 << 20;

// About 15 MB. Four rows in five have the same `skewed`.
constexpr const char* kTable = R"(
    CREATE VIEW t AS SELECT i, i * 7919 % 100003 AS k, nullif(i % 3, 2) AS few,
      CASE WHEN i % 5 > 0 THEN 0 ELSE i END AS skewed,
      repeat('padding ', 10) || (i * 31 % 70001) AS text, [i, NULL, i % 7] AS list,
      {'a': i % 11, 'b': 'field of row ' || i} AS pair
    FROM range(100000) t(i))";

SessionContext Limited(int64_t bytes, const std::string& temp_directory = "") {
  SessionContext context({.threads = 2, .memory_limit = bytes, .temp_directory = temp_directory});
  EXPECT_EQ(CodeOf(context.Sql(kTable).status()), "ok");
  return context;
}

class SpillTest : public testing::TestWithParam<const char*> {};

TEST_P(SpillTest, GivesTheAnswerThatUnlimitedMemoryGives) {
  SessionContext limited = Limited(6 * kMiB);
  const DataFrame frame = limited.Sql(GetParam());
  const Lines expected = LinesOf(Limited(0).Sql(GetParam()));
  ASSERT_EQ(expected.size(), 2) << expected[0];
  EXPECT_EQ(LinesOf(frame), expected);
  EXPECT_THAT(frame.ExplainAnalyze().ValueOr(""), HasSubstr("spilled"));
}

INSTANTIATE_TEST_SUITE_P(
    Operators, SpillTest,
    testing::Values(
        "SELECT count(*), sum(n * length(text)), sum(s % 1000) FROM "
        "(SELECT text, count(*) n, sum(i) s FROM t GROUP BY text)",
        "SELECT count(*), max(pair.b), sum(list[1]) FROM (SELECT DISTINCT pair, list FROM t)",
        "SELECT count(DISTINCT text), count(DISTINCT k) FROM t",
        "SELECT sum(length(m)), sum(n) FROM "
        "(SELECT max(text) m, len(list(i) FILTER (i % 10 < 2)) n FROM t GROUP BY skewed)",
        "SELECT count(*), sum(a.i * b.few), max(a.text || b.text) FROM t a JOIN t b ON a.i = b.k",
        "SELECT count(*), count(a.text), count(b.pair), sum(a.i - b.i), max(b.text) "
        "FROM t a FULL JOIN t b ON a.i = b.skewed AND a.few = 0",
        "SELECT count(*), sum(i) FROM t WHERE text NOT IN (SELECT text FROM t WHERE few = 0 OR k > "
        "30000)",
        "SELECT count(*), sum(b.k), max(b.text) FROM t a ASOF JOIN t b ON a.k > b.i",
        "SELECT count(*) FROM (SELECT text FROM t EXCEPT ALL SELECT text FROM t WHERE few = 1)",
        "SELECT sum(i), max(text) FROM (FROM t ORDER BY text DESC, list LIMIT 10 OFFSET 90000)",
        "SELECT sum(n * k), max(previous) FROM (SELECT k, row_number() OVER w n, "
        "lag(text, 3) OVER w previous FROM t WINDOW w AS (PARTITION BY skewed ORDER BY k))",
        "SELECT sum(s), max(text) FROM (SELECT text, sum(k) OVER (ORDER BY text, i "
        "ROWS BETWEEN 50000 PRECEDING AND 10 FOLLOWING) s FROM t)"));

TEST(MemoryLimit, AJoinHashesKeysWhoseBitmapWouldNotFit) {
  SessionContext context = Limited(8'000'000);
  const DataFrame frame = context.Sql(
      "SELECT count(b.k) n FROM range(200000) a(k) LEFT JOIN "
      "(SELECT (i // 2 * 500)::INTEGER k FROM range(110000) t(i)) b ON a.k::INTEGER = b.k");
  EXPECT_THAT(LinesOf(frame), ElementsAre("n", "800"));
}

TEST(MemoryLimit, WhatCannotSpillIsNamedAndTheContextGoesOn) {
  SessionContext context = Limited(6 * kMiB);
  for (const auto& [sql, holder] : std::map<std::string, std::string>{
           {"FROM t", "the result"},
           {"SELECT list(text) FROM t", "the grouping"},
           {"SELECT max(length(repeat(text, 1000))) FROM t", "the batch of values"},
           {"SELECT length(repeat('x', 2000000000 - i)) FROM t", "the batch of values"},
           {"SELECT string_agg('a', repeat('b', 10000)) FROM range(10000)", "the batch of values"},
           {"SELECT list(repeat('x', 100000))::VARCHAR FROM range(1000)", "does not fit"},
           {"SELECT sum(len(l)) FROM (SELECT list(i) OVER (ORDER BY i) l FROM range(9000) t(i))",
            "the batch of values"},
           {"SELECT sum(len(range(i * 1000))) FROM t", "the batch of values"},
           {"SELECT max(replace(repeat('a', 100000 + i), 'a', text)) FROM t",
            "the batch of values"},
           {"SELECT max(regexp_replace(repeat('a', 100000 + i), '', text, 'g')) FROM t",
            "the batch of values"}}) {
    const arrow::Status status = context.Sql(sql).Collect().status();
    EXPECT_EQ(CodeOf(status), "out_of_memory") << sql;
    EXPECT_THAT(status.message(), HasSubstr(holder)) << sql;
    EXPECT_THAT(LinesOf(context.Sql("SELECT count(DISTINCT text) n FROM t")),
                ElementsAre("n", "70001"));
  }
}

TEST(MemoryLimit, RowsOfLongTextsSpillToo) {
  const ScratchFolder folder;
  const std::string path = folder / "documents.parquet";
  ASSERT_EQ(
      CodeOf(SessionContext()
                 .Sql("SELECT i, i % 10 AS g, i || repeat('x', 10000) AS s FROM range(9000) t(i)")
                 .WriteParquet(path)),
      "ok");
  SessionContext context = Limited(64 * kMiB);
  ASSERT_EQ(CodeOf(context.RegisterFile("d", path)), "ok");
  for (const char* rows :
       {"SELECT DISTINCT s FROM d", "SELECT max(s) AS s FROM d GROUP BY i",
        "FROM d ORDER BY hash(i) LIMIT 9000",
        "SELECT max(s) OVER (PARTITION BY g ORDER BY i ROWS 3 PRECEDING) AS s FROM d",
        "SELECT a.s || b.s AS s FROM d a JOIN d b USING (i)"}) {
    EXPECT_THAT(LinesOf(context.Sql(fmt::format("SELECT count_if(s LIKE '%x') n FROM ({})", rows))),
                ElementsAre("n", "9000"))
        << rows;
  }
}

TEST(MemoryLimit, IsSharedByAContextsQueries) {
  SessionContext context = Limited(0);
  const DataFrame rows = context.Sql("SELECT text FROM t");
  ASSERT_EQ(CodeOf(context.Set("memory_limit", "64MiB")), "ok");
  // It holds under half of the lower limit, which could otherwise end it and free its memory.
  // Its probe side never ends, so it keeps its hash table however far it has run ahead.
  const auto holder =
      *context.Sql("SELECT k + skewed FROM range(1000000000000) r(n) JOIN t ON i = n % 100000")
           .Stream();
  ASSERT_NE(*holder->Next(), nullptr);
  ASSERT_EQ(CodeOf(context.Set("memory_limit", "10MiB")), "ok");
  EXPECT_EQ(CodeOf(rows.Collect().status()), "out_of_memory");
  ASSERT_EQ(CodeOf(holder->Close()), "ok");
  EXPECT_EQ(CodeOf(rows.Collect().status()), "ok");
}

TEST(MemoryLimit, WritersGatherNoMoreThanFits) {
  const ScratchFolder folder;
  SessionContext context = Limited(6 * kMiB);
  const DataFrame rows = context.Table("t");
  EXPECT_EQ(CodeOf(rows.WriteParquet(folder / "one.parquet")), "ok");
  EXPECT_EQ(CodeOf(rows.WriteParquet(folder / "parts", {{"partition_by", "few"}})), "ok");
  const auto summary = [](const DataFrame& frame) {
    return LinesOf(frame.Aggregate({Sum(Col("k")), Max(Col("text"))}));
  };
  EXPECT_EQ(summary(context.ReadParquet(folder / "one.parquet")), summary(rows));
  EXPECT_EQ(summary(context.ReadParquet(folder / "parts")), summary(rows));
}

TEST(MemoryLimit, RepeatedStringsLeaveInSmallBatches) {
  SessionContext context = Limited(32 * kMiB);
  // 2.2 GB in what is one batch inside the engine.
  const auto reader = *context.Sql("SELECT repeat('x', 1000000) FROM range(2200)").Stream();
  int64_t bytes = 0;
  for (const auto& batch : *reader)
    bytes += static_cast<const arrow::StringArray&>(*(*batch)->column(0)).total_values_length();
  EXPECT_EQ(bytes, 2'200'000'000);
}

std::vector<fs::path> OpenFilesIn(const fs::path& folder) {
  std::vector<fs::path> found;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    if (fs::read_symlink(entry, gone).parent_path() == folder) found.push_back(entry);
  }
  return found;
}

// Having no name is what makes them go when the process is killed.
TEST(SpillFiles, ArePrivateHaveNoNameAndAreClosedAfterwards) {
  const ScratchFolder folder;
  SessionContext context = Limited(6 * kMiB, folder.path());
  const auto reader = *context.Sql("FROM t ORDER BY text").Stream();
  ASSERT_NE(*reader->Next(), nullptr);
  const std::vector<fs::path> files = OpenFilesIn(folder.path());
  ASSERT_THAT(files, testing::Not(IsEmpty()));
  EXPECT_EQ(fs::status(files[0]).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_TRUE(fs::is_empty(folder.path()));
  ASSERT_EQ(CodeOf(reader->Close()), "ok");
  EXPECT_THAT(OpenFilesIn(folder.path()), IsEmpty());

  EXPECT_THAT(LinesOf(context.Sql("SELECT max(1 // (n - 99999)), max(text) FROM "
                                  "(SELECT text, row_number() OVER (ORDER BY text) n FROM t)")),
              ElementsAre("error division_by_zero"));
  EXPECT_THAT(OpenFilesIn(folder.path()), IsEmpty());
}

TEST(SpillFiles, AMissingFolderMattersOnlyToAQueryThatSpills) {
  const ScratchFolder folder;
  SessionContext context = Limited(6 * kMiB, folder / "missing");
  EXPECT_THAT(LinesOf(context.Sql("SELECT count(DISTINCT few) n FROM t")), ElementsAre("n", "2"));
  const arrow::Status status = context.Sql("SELECT count(DISTINCT text) FROM t").Collect().status();
  EXPECT_EQ(CodeOf(status), "io_error");
  EXPECT_THAT(status.message(), HasSubstr("missing"));
}

TEST(DefaultMemoryLimit, FollowsTheLeastControlGroupOnTheWayDown) {
  const auto limit_with = [](const std::map<std::string, std::string>& files) {
    const ScratchFolder root;
    for (const auto& [name, text] : files) {
      fs::create_directories(fs::path(root / name).parent_path());
      std::ofstream(root / name) << text;
    }
    return ControlGroupMemory(root.path());
  };
  EXPECT_EQ(limit_with({}), INT64_MAX);
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "0::/a/b\n"},
                        {"sys/fs/cgroup/a/memory.max", "5000\n"},
                        {"sys/fs/cgroup/a/b/memory.max", "max\n"},
                        {"sys/fs/cgroup/other/memory.max", "7\n"}}),
            5000);
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "5:cpu:/x\n4:memory:/container/1\n"},
                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n"}}),
            6000);
  EXPECT_EQ(SessionOptions().memory_limit / kMiB,
            std::min(PhysicalMemory(), ControlGroupMemory("/")) / 10 * 8 / kMiB);
}

}  // namespace
}  // namespace bowstring
