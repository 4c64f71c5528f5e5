// A context that is stopped, shared and used for long. Queries that would never end stand in for
// timing, which is the benchmark's to measure.
#include <filesystem>
#include <thread>

#include <arrow/memory_pool.h>
#include <arrow/table.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <malloc.h>

#include "support/results.h"
#include "support/scratch_folder.h"

// Sanitizers have this, and a heap of their own.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace bowstring {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

int64_t ArrowBytes() { return arrow::default_memory_pool()->bytes_allocated(); }

int64_t HeapBytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr)
    return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
  return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
}

ptrdiff_t EntriesOf(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

class EndlessTest : public testing::TestWithParam<const char*> {};

TEST_P(EndlessTest, EndsByTimeoutAndByInterrupt) {
  SessionContext context({.threads = 2, .timeout = 20ms});
  EXPECT_THAT(LinesOf(context.Sql(GetParam())), ElementsAre("error timeout"));

  ASSERT_EQ(CodeOf(context.Set("timeout", "0")), "ok");
  {
    const std::jthread interrupter([&](const std::stop_token& done) {
      while (std::this_thread::sleep_for(20ms), !done.stop_requested()) context.Interrupt();
    });
    EXPECT_THAT(LinesOf(context.Sql(GetParam())), ElementsAre("error cancelled"));
  }
  EXPECT_THAT(LinesOf(context.Sql("SELECT 1 AS n")), ElementsAre("n", "1"));
}

INSTANTIATE_TEST_SUITE_P(
    Queries, EndlessTest,
    testing::Values(
        "SELECT sum(a + b + c) FROM range(100000) a(a), range(100000) b(b), range(100000) c(c)",
        "SELECT count(*) FROM range(1000000) a(a) JOIN range(1000000) b(b) ON a + b < 0",
        "SELECT max(a + b) FROM range(1000000) a(a) JOIN range(1000000) b(b) ON a % 1 = b % 1",
        "WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION ALL SELECT n + 1 FROM r) SELECT max(n) "
        "FROM r",
        "WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION SELECT n + 1 FROM r) SELECT max(n) FROM r",
        "SELECT count(DISTINCT i) FROM range(1000000000000) t(i)",
        "FROM range(1000000000000) t(i) ORDER BY -i OFFSET 999999999999",
        "SELECT max(length(s)) FROM (SELECT string_agg(i::VARCHAR, '') OVER "
        "(ORDER BY i ROWS BETWEEN 500000 PRECEDING AND 500000 FOLLOWING) s FROM range(1000000) "
        "t(i))",
        "SELECT levenshtein(repeat('a', 2000000 + i), repeat('b', 2000000)) FROM range(1) t(i)",
        "SELECT count(*) FROM range(100000000) t(i) WHERE list_contains(range(3000000), -i)"));

TEST(Recursion, ALimitEndsAnEndlessOne) {
  EXPECT_THAT(
      LinesOf(SessionContext().Sql(
          "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) FROM r LIMIT 2")),
      ElementsAre("n", "1", "2"));
}

TEST(DroppedStream, LeavesNoThreadAndNoMemory) {
  SessionContext context({.threads = 4});
  const auto half_read = [&] {
    auto reader = *context
                       .Sql(R"(SELECT a, 'row ' || b FROM range(1000000000000) a(a)
                                  JOIN range(200000) b(b) ON a % 200000 = b)")
                       .Stream();
    EXPECT_NE(*reader->Next(), nullptr);
    return reader;
  };
  // The first starts the process's pool of threads, which stays.
  half_read();
  const auto bytes = ArrowBytes();
  const auto threads = EntriesOf("/proc/self/task");
  for (int i = 0; i < 20; ++i) {
    auto reader = half_read();
    EXPECT_GT(ArrowBytes(), bytes);
    reader.reset();
    EXPECT_EQ(ArrowBytes(), bytes);
  }
  // The system may still list the last one for a moment after it is joined.
  EXPECT_LE(EntriesOf("/proc/self/task"), threads + 1);
}

TEST(OneContext, ServesEightThreadsThatQueryRegisterAndDrop) {
  const ScratchFolder folder;
  SessionContext context({.threads = 3, .memory_limit = 256 << 20, .batch_size = 100});
  const DataFrame rows = context.Sql("SELECT i, i % 10 AS k, 'v' || i AS v FROM range(1000) t(i)");
  const auto table = *rows.Collect();
  ASSERT_EQ(CodeOf(rows.WriteCsv(folder / "a.csv") & rows.WriteParquet(folder / "a.parquet") &
                   context.RegisterFile("csv", folder / "a.csv") &
                   context.RegisterFile("parquet", folder / "a.parquet") &
                   context.Sql("CREATE TABLE log (thread INT)").status()),
            "ok");
  constexpr int kThreads = 8, kRounds = 15;
  const auto work = [&](int thread) {
    const std::string own = fmt::format("own{}", thread);
    for (int round = 0; round < kRounds; ++round) {
      EXPECT_EQ(CodeOf(context.RegisterTable(own, table)), "ok");
      EXPECT_THAT(
          LinesOf(context.Sql(fmt::format(
              "SELECT count(DISTINCT csv.v) n FROM {} JOIN csv USING (i) JOIN parquet USING (i)",
              own))),
          ElementsAre("n", "1000"));
      EXPECT_EQ(CodeOf(context.Deregister(own)), "ok");
      // All threads fight over this name, and see the whole table or none.
      EXPECT_EQ(CodeOf(context.Sql("CREATE OR REPLACE TABLE contested AS FROM parquet").status()),
                "ok");
      EXPECT_THAT(LinesOf(context.Sql("SELECT sum(n) n FROM (SELECT rank() OVER (PARTITION BY k "
                                      "ORDER BY i) n FROM contested)")),
                  testing::AnyOf(ElementsAre("n", "50500"), ElementsAre("error unknown_table")));
      EXPECT_EQ(CodeOf(context.Sql("DROP TABLE IF EXISTS contested").status()), "ok");
      EXPECT_EQ(CodeOf(context.Sql(fmt::format("INSERT INTO log VALUES ({})", thread)).status()),
                "ok");
      EXPECT_EQ(CodeOf(context.Set("force_spilling", round % 2 == 0 ? "true" : "false")), "ok");
      EXPECT_NE(*(*context.Sql("FROM range(1000000000)").Stream())->Next(), nullptr);
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int i = 0; i < kThreads; ++i) threads.emplace_back(work, i);
  }
  EXPECT_EQ(*context.Table("log").Count(), kThreads * kRounds);
}

TEST(OneContext, DoesNotGrowOverTenThousandQueries) {
  const ScratchFolder folder;
  SessionContext context({.threads = 2, .memory_limit = 64 << 20});
  ASSERT_EQ(CodeOf(context
                       .Sql(fmt::format(R"(
      CREATE TABLE t AS SELECT i, i % 7 AS k, 'some longer text ' || i AS v FROM range(50) t(i);
      COPY t TO '{0}/t.csv'; COPY t TO '{0}/t.parquet')",
                                        folder.path().string()))
                       .status()),
            "ok");
  // Each has the query's number in it, so that a cache without a bound would show.
  const std::vector<std::pair<std::string, std::string>> queries = {
      {"SELECT a.k, max(b.v) AS c{0} FROM t a JOIN t b USING (i) GROUP BY 1 ORDER BY 2", "ok"},
      {"SELECT lag(v) OVER (ORDER BY i), v ~ 'x{0}+' FROM t", "ok"},
      {"FROM '{1}/t.parquet' WHERE i < {0}", "ok"},
      {"FROM '{1}/t.csv' AS a{0}", "ok"},
      {"CREATE TABLE n{0} AS FROM t; CREATE VIEW v{0} AS FROM n{0}; DROP VIEW v{0}; DROP TABLE "
       "n{0}; FROM t",
       "ok"},
      {"SELECT i AS c{0} FROM t a, t b", "ambiguous_column"},
      {"SELECT ({0} FROM", "syntax_error"},
      {"SELECT DISTINCT {0} // (i - 40) FROM t ORDER BY 1", "division_by_zero"},
      {"FROM '{1}/missing{0}.csv'", "file_not_found"},
      {"SELECT repeat(v, 10000000 + {0}) FROM t", "out_of_memory"}};
  int number = 0;
  const auto run = [&](int count) {
    for (const int end = number + count; number < end; ++number) {
      const auto& [pattern, code] = queries[number % queries.size()];
      const std::string sql = fmt::format(fmt::runtime(pattern), number, folder.path().string());
      ASSERT_EQ(CodeOf(context.Sql(sql).Collect().status()), code) << sql;
    }
  };
  run(500);
  const int64_t arrow_bytes = ArrowBytes(), heap_bytes = HeapBytes();
  const auto descriptors = EntriesOf("/proc/self/fd");
  run(10'000);
  EXPECT_EQ(ArrowBytes(), arrow_bytes);
  EXPECT_EQ(EntriesOf("/proc/self/fd"), descriptors);
  // Less than the smallest allocation for each query. The allocator's own caches vary by as much.
  EXPECT_LT(HeapBytes() - heap_bytes, 10'000 * 16);
}

}  // namespace
}  // namespace bowstring
