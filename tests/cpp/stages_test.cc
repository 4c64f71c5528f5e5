// Plans in stages. The .slt files run through them too; here the tables are large enough for the
// planner's choices to differ, and pieces meet workers that are not as they should be.
#include "support/stages.h"

#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/error.h"
#include "support/results.h"
#include "support/scratch_folder.h"

namespace bowstring {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr StageOptions kBroadcasting{.workers = 2};
constexpr StageOptions kPartitioning{.workers = 3, .broadcast_limit = 0};
// Takes the keys of a filtered `small`, but not all of it.
constexpr StageOptions kMixing{.workers = 9, .pieces = 4, .broadcast_limit = 400};

class StagesTest : public testing::Test {
 protected:
  void SetUp() override {
    Store("big",
          "SELECT i, nullif(i % 101, 7) AS k, i % 3 AS g, 'text number ' || i % 17 AS s, "
          "[0.0, -0.0, 'nan'::DOUBLE, -('nan'::DOUBLE), NULL, 1.5][i % 6 + 1] AS f, "
          "(i / 8.0)::DECIMAL(12, 3) AS d FROM range(3000) t(i)");
    Store("small", "SELECT j, nullif(j * 2, 10) AS k, j % 4 AS h FROM range(80) t(j)");
  }

  std::string PathOf(const std::string& name) const { return folder_ / name; }

  void Store(const std::string& name, const std::string& sql) {
    ASSERT_EQ(context_.Sql(sql).WriteParquet(PathOf(name + ".parquet")), Status::OK());
    ASSERT_EQ(context_.RegisterFile(name, PathOf(name + ".parquet")), Status::OK());
  }

  void ExpectSame(const DataFrame& frame, bool in_order) {
    const auto lines = in_order ? LinesOf : SortedLinesOf;
    for (const StageOptions& options : {kBroadcasting, kPartitioning, kMixing}) {
      SCOPED_TRACE(ExplainStages(frame, options).ValueOr(""));
      const auto rows = CollectInStages(frame, options, OneAfterAnother());
      ASSERT_TRUE(rows.ok()) << Diagnostic::From(rows.status()).Render();
      EXPECT_EQ(lines(context_.FromArrow(*rows), " "), lines(frame, " "));
      EXPECT_TRUE((*rows)->schema()->Equals(*frame.Collect().ValueOrDie()->schema(), true));
    }
  }

  void ExpectSameRows(const std::vector<std::string>& queries, bool in_order = false) {
    for (const std::string& sql : queries) {
      SCOPED_TRACE(sql);
      ExpectSame(context_.Sql(sql), in_order);
    }
  }

  std::string Stages(const std::string& sql, const StageOptions& options) {
    return ExplainStages(context_.Sql(sql), options).ValueOrDie();
  }

  // What a scheduler is given.
  std::vector<Stage> Given(const std::string& sql) {
    std::vector<Stage> stages;
    std::ignore = CollectInStages(context_.Sql(sql), kBroadcasting, [&](const StagedQuery& query) {
      stages = query.stages;
      return Status::Cancelled("");
    });
    return stages;
  }

  static Diagnostic FailureOf(const DataFrame& frame, const StageOptions& options = kBroadcasting,
                              const SessionContext& worker = SessionContext()) {
    const Status status = CollectInStages(frame, options, OneAfterAnother(worker)).status();
    return status.ok() ? Diagnostic() : Diagnostic::From(status);
  }

  SessionContext context_{SessionOptions{.duplicate_output_names = DuplicateOutputNames::kSuffix}};

 private:
  ScratchFolder folder_;
};

TEST_F(StagesTest, JoinsOfEveryKind) {
  for (const char* kind : {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}) {
    for (const char* on : {"a.k = b.k", "a.k IS NOT DISTINCT FROM b.k",
                           "a.k + 1 = b.k AND a.k > 50", "a.k > b.k + 95"}) {
      for (const auto& [a, b] :
           {std::pair{"big", "small"},
            {"small", "big"},
            {"(SELECT k, count(*) FROM big GROUP BY k)", "(FROM small WHERE j < 7)"},
            {"(FROM (VALUES (2), (NULL), (500)) v(k))", "small"}}) {
        ExpectSameRows({Concat("FROM ", a, " a ", kind, " JOIN ", b, " b ON ", on)});
      }
    }
  }
}

TEST_F(StagesTest, SubqueriesSeeEveryRowAndEveryNull) {
  ExpectSameRows({
      "SELECT i FROM big WHERE k NOT IN (SELECT k FROM small)",
      "SELECT i FROM big WHERE k NOT IN (SELECT k FROM small WHERE k > 0)",
      "SELECT i FROM big WHERE k NOT IN (SELECT k FROM small WHERE j < 0)",
      "SELECT i, k IN (SELECT k FROM small) FROM big",
      "SELECT j, k IN (SELECT k FROM big WHERE g = h) FROM small",
      "SELECT j, (k, h) IN (SELECT k, g FROM big) FROM small",
      "SELECT j, k > ALL (SELECT k FROM big WHERE k > 0) FROM small",
      "SELECT j, (SELECT count(*) FROM big WHERE big.k = small.k) FROM small WHERE j < 9",
      "SELECT j, (SELECT max(i) FROM big WHERE big.k < small.k) FROM small",
  });
}

TEST_F(StagesTest, PartitionsDoNotOutliveTheirKeys) {
  ExpectSameRows({
      "SELECT b.k, count(*) FROM big a LEFT JOIN small b ON a.k = b.k GROUP BY 1",
      "SELECT a.k, count(*) FROM big a RIGHT JOIN small b ON a.k = b.k GROUP BY 1",
      "SELECT a.k, count(*) FROM big a FULL JOIN small b ON a.k = b.k GROUP BY 1",
      "SELECT a.k, count(*) FROM big a JOIN small b ON a.k = b.k AND g = h GROUP BY 1",
      "SELECT a.k, count(*) FROM big a JOIN small b ON a.k = b.k GROUP BY ROLLUP (a.k)",
      R"(FROM (SELECT k, g FROM big GROUP BY k, g) a
         JOIN (SELECT h, k FROM small GROUP BY h, k) b ON a.k = b.k AND g = h)",
      "SELECT k, count(*) FROM (SELECT DISTINCT k FROM big UNION ALL SELECT 4) GROUP BY k",
  });
}

TEST_F(StagesTest, Aggregates) {
  for (const char* calls :
       {"count(*), count(k), sum(i), sum(d), avg(d), avg(i), min(s), max(d), bool_and(k > 0)",
        "round(stddev(i), 6), round(corr(i, k), 6), bit_xor(i), count_if(k > 9), min([k])",
        "count(*) FILTER (k > 99), sum(k) FILTER (k > 999), sum(k * INTERVAL 1 DAY)",
        "count(DISTINCT k), sum(DISTINCT k), count(DISTINCT s), count(*)",
        "median(i), first(i), last(s), list(k), string_agg(s, '' ORDER BY -i), arg_max(s, i)"}) {
    for (const char* rest :
         {"", "WHERE i < 0", "GROUP BY g", "GROUP BY k % 5, g", "GROUP BY CUBE (g, k > 9)",
          "GROUP BY g, ROLLUP (k > 9)", "WHERE i < 0 GROUP BY ROLLUP (g)"}) {
      // Rows have no order within a group that is made of finer ones.
      if (calls[0] == 'm' && std::string_view(rest).ends_with("9)")) continue;
      ExpectSameRows({Concat("SELECT ", calls, " FROM big ", rest)});
    }
  }
  // No piece's sum fits in 64 bits.
  ExpectSameRows({"SELECT sum(if(i < 1500, 1, -1) * 9000000000000000000) FROM big"});
}

TEST_F(StagesTest, EqualKeysMeet) {
  ExpectSameRows({
      "SELECT count(*) FROM big GROUP BY f",
      "SELECT count(*) FROM big GROUP BY [f], {'s': s}",
      "SELECT count(*) FROM big GROUP BY if(g = 0, INTERVAL 1 DAY, INTERVAL 24 HOUR)",
      "SELECT count(*) FROM big a JOIN (FROM big LIMIT 6) b ON a.f = b.f",
      R"(SELECT i, rank() OVER (PARTITION BY f ORDER BY k), sum(i) OVER (PARTITION BY k % 2)
         FROM big)",
      "SELECT k FROM big EXCEPT ALL SELECT k FROM small",
  });
}

TEST_F(StagesTest, OrderIsKept) {
  ExpectSameRows(
      {
          "SELECT i, s FROM big WHERE g > 0",
          "SELECT i FROM big LIMIT 700 OFFSET 1200",
          "SELECT i FROM big OFFSET 2990",
          "SELECT i FROM big ORDER BY k DESC, i LIMIT 9 OFFSET 25",
          "SELECT i + 1 FROM (FROM big ORDER BY s, i) WHERE g = 1",
          "SELECT i FROM (FROM big ORDER BY s, i) WHERE g IN (SELECT h FROM small) LIMIT 50",
          "SELECT i, row_number() OVER () FROM big ORDER BY i",
          "SELECT unnest([i, k]) FROM big",
          "FROM generate_series(TIMESTAMP '2020-01-31', TIMESTAMP '2021-01-31', INTERVAL 1 MONTH)",
      },
      true);
}

TEST_F(StagesTest, CtesAreComputedOnce) {
  ExpectSameRows({
      "WITH r AS (SELECT i, random() AS x FROM big) SELECT count(*) FROM r a JOIN r b USING (i, x)",
      "SELECT sum(n), count(*) FROM (SELECT count(*) AS n FROM big GROUP BY random() < 0.5)",
      "WITH RECURSIVE r(n) AS (SELECT min(j) + 1 FROM small UNION "
      "SELECT k FROM r JOIN small ON j = n) FROM r",
      "WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r) "
      "SELECT n, (SELECT max(i) FROM big) FROM r LIMIT 3",
  });
}

TEST_F(StagesTest, FunctionsKeepTheZoneAndTheTimeOfTheirStatement) {
  ASSERT_EQ(context_.Set("time_zone", "Asia/Tokyo"), Status::OK());
  const DataFrame frame = context_.Sql(
      "SELECT now() + j * INTERVAL 1 DAY, ('2020-01-01 0' || h || ':00')::TIMESTAMPTZ FROM small");
  ASSERT_EQ(context_.Set("time_zone", "America/Lima"), Status::OK());
  ExpectSame(frame, true);
}

TEST_F(StagesTest, FoldersOfEveryFormatAreDivided) {
  for (const std::string format : {"parquet", "csv", "jsonl", "arrow"}) {
    const FileOptions how = {{"format", format}, {"partition_by", "k"}};
    ASSERT_EQ(context_.Sql("SELECT i, k % 5 AS k, s FROM big").WriteFile(PathOf(format), how),
              Status::OK());
    const std::string files = Concat("read_file('", PathOf(format), "', filename = true)");
    ExpectSameRows({"FROM " + files, "SELECT i FROM " + files + " WHERE k = 3"}, true);
  }
}

TEST_F(StagesTest, AWrongGuessStartsTheQueryOver) {
  std::ofstream file(PathOf("late.csv"));
  file << "x\n";
  for (int i = 0; i < 600'000; ++i) file << "1\n";
  file << "0.5\n" << std::flush;
  std::ofstream(PathOf("late2.csv")) << "x\n2\n";
  const std::string files = Concat("'", PathOf("late*.csv"), "'");
  // The request to start over passes through partitions, broadcasts and gathering.
  for (const StageOptions& options : {kBroadcasting, kPartitioning}) {
    const DataFrame frame = context_.Sql(Concat("SELECT sum(x) AS x FROM (SELECT DISTINCT x FROM ",
                                                files, ") JOIN small ON j = ceil(x)"));
    const auto rows = CollectInStages(frame, options, OneAfterAnother());
    ASSERT_EQ(rows.status(), Status::OK());
    EXPECT_EQ(LinesOf(context_.FromArrow(*rows)), Lines({"x", "3.5"}));
  }
  ASSERT_EQ(WriteInStages(context_.Sql("FROM " + files + " WHERE x <> 1"), PathOf("out"),
                          {{"format", "parquet"}}, kPartitioning, OneAfterAnother()),
            Status::OK());
  EXPECT_EQ(SortedLinesOf(context_.ReadFile(PathOf("out"))), Lines({"x", "0.5", "2.0"}));
}

TEST_F(StagesTest, ThePlannerMovesLittle) {
  const std::string join = "SELECT i, j FROM big JOIN small USING (k)";
  EXPECT_THAT(Stages(join, kBroadcasting), Not(HasSubstr("partitioned")));
  EXPECT_THAT(Stages(join, kPartitioning), Not(HasSubstr("all rows")));
  // The groups are together after the join.
  EXPECT_THAT(
      Stages("SELECT k, sum(i + j) FROM big JOIN small USING (k) GROUP BY k", kPartitioning),
      Not(HasSubstr("Stage 4")));
  // The keys of a few rows drop the others before they are grouped.
  const std::string groups = "FROM (SELECT i, sum(d) FROM big GROUP BY i) a ";
  const std::string few = " JOIN (FROM small WHERE j < 7) b ON i = j";
  EXPECT_THAT(Stages(groups + few, kBroadcasting), HasSubstr("Join semi"));
  EXPECT_THAT(Stages(groups + "LEFT" + few, kBroadcasting), Not(HasSubstr("Join semi")));
}

TEST_F(StagesTest, AStageSaysWhetherItRepeats) {
  EXPECT_TRUE(Given("SELECT k, sum(d) FROM big GROUP BY k")[0].is_repeatable);
  for (const char* sql : {"SELECT random() FROM big", "FROM big LIMIT 1", "SELECT sum(f) FROM big"})
    EXPECT_FALSE(Given(sql).at(0).is_repeatable) << sql;
}

TEST_F(StagesTest, AFragmentOfAnotherVersionOrADamagedOneIsRefused) {
  const std::string fragment = Given("SELECT i + 1 FROM big").at(0).fragment;
  const auto code_of = [](const std::string& bytes, int piece = 0) {
    return CodeOf(RunPiece(SessionContext(), bytes, piece, {}).status());
  };
  EXPECT_EQ(code_of(fragment), "ok");
  EXPECT_EQ(code_of(fragment, 2), "invalid_argument");
  const size_t body = fragment.find('\n');
  EXPECT_EQ(code_of("bowstring 0.0.0 fragment 1" + fragment.substr(body)), "version_mismatch");
  for (size_t at = body + 1; at < fragment.size(); at += 7) {
    std::string changed = fragment;
    changed[at] ^= 1;
    EXPECT_EQ(code_of(changed), "invalid_argument");
    EXPECT_EQ(code_of(fragment.substr(0, at)), "invalid_argument");
  }
}

TEST_F(StagesTest, AFileMustBeAsItWasPlanned) {
  const DataFrame frame = context_.Table("small");
  Store("small", "SELECT 1 AS j");
  EXPECT_THAT(FailureOf(frame).message, HasSubstr("sees another '" + PathOf("small.parquet")));
  std::filesystem::remove(PathOf("small.parquet"));
  EXPECT_THAT(FailureOf(frame).message, HasSubstr("cannot see '" + PathOf("small.parquet")));
  EXPECT_EQ(FailureOf(frame).code, ErrorCode::kNotOnWorker);
}

TEST_F(StagesTest, OnlyALittleOfATableInMemoryIsSent) {
  ASSERT_EQ(context_.Table("big").CreateTable("kept"), Status::OK());
  const StageOptions options{.send_limit = 4000};
  EXPECT_THAT(FailureOf(context_.Table("kept"), options).message, HasSubstr("\"kept\""));
  EXPECT_EQ(FailureOf(context_.Sql("SELECT s FROM kept WHERE k = 1"), options).message, "");
}

TEST_F(StagesTest, AWorkerKeepsItsMemoryLimitAndTheClients) {
  const std::string sql = "SELECT median(x) FROM range(1000000) t(x)";
  const SessionOptions tight{.memory_limit = 1 << 20};
  EXPECT_EQ(FailureOf(context_.Sql(sql), kBroadcasting, SessionContext(tight)).code,
            ErrorCode::kOutOfMemory);
  EXPECT_EQ(FailureOf(SessionContext(tight).Sql(sql)).code, ErrorCode::kOutOfMemory);
}

}  // namespace
}  // namespace bowstring
