// For each rule, a plan where it fires and the nearest where it must not.
#include <regex>

#include <gmock/gmock.h>

#include "common/error.h"
#include "support/results.h"

namespace bowstring {
namespace {

using testing::HasSubstr;
using testing::Not;

class OptimizerTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(
        ctx_.Sql(
                "CREATE TABLE big AS SELECT i AS k, i % 10 AS v, i AS unused FROM range(1000) t(i);"
                "CREATE TABLE small AS SELECT i AS k, i AS v FROM range(10) t(i)")
            .status()
            .ok());
  }

  // On one line, without ids and indentation.
  std::string Plan(const std::string& sql) {
    const std::string text =
        std::regex_replace(*ctx_.Sql(sql).Explain(), std::regex("#[0-9]+"), "");
    return std::regex_replace(text, std::regex("\n *"), "; ");
  }

  SessionContext ctx_{{.verify_plans = true}};
};

TEST_F(OptimizerTest, PushesFiltersPrunesColumnsAndBuildsTheSmallerSide) {
  EXPECT_EQ(Plan("SELECT b.v FROM small s, big b WHERE s.k = b.k AND s.v > 1 + 1"),
            "Project b.v; Join inner on b.k = s.k; Scan big [b.k, b.v]; Filter s.v > 2; Scan small "
            "[s.k, s.v]; ");
}

TEST_F(OptimizerTest, ARowIsReadOnlyAsFarAsItIsNeeded) {
  EXPECT_THAT(Plan("SELECT count(b.*), max((b).v) FROM big b"), HasSubstr("Scan big [b.v]"));
  EXPECT_THAT(Plan("SELECT count(DISTINCT b.*) FROM big b"), HasSubstr("b.unused"));
}

TEST_F(OptimizerTest, AnAggregateOfLargeWholePartitionsIsAGrouping) {
  for (const std::string call : {"sum(k) OVER (PARTITION BY v)", "count(*) OVER ()"})
    EXPECT_THAT(Plan("SELECT " + call + " FROM big"), Not(HasSubstr("Window")));
  for (const std::string call :
       {"sum(v) OVER (PARTITION BY k)", "sum(k) OVER (PARTITION BY v ORDER BY k)",
        "sum(k) OVER (PARTITION BY v ROWS UNBOUNDED PRECEDING)", "list(k) OVER (PARTITION BY v)"})
    EXPECT_THAT(Plan("SELECT " + call + " FROM big"), HasSubstr("Window"));
}

TEST_F(OptimizerTest, ARuleCanBeSwitchedOff) {
  ASSERT_TRUE(ctx_.Set("disabled_rules", "push_filters").ok());
  EXPECT_THAT(Plan("SELECT b.v FROM small s, big b WHERE s.k = b.k"), HasSubstr("Join cross"));
  EXPECT_EQ(CodeOf(ctx_.Set("disabled_rules", "lower")), "invalid_argument");
  SessionContext made_so(SessionOptions{.disabled_rules = {"lower"}});
  EXPECT_EQ(CodeOf(made_so.Sql("SELECT 1").Explain().status()), "invalid_argument");
}

TEST_F(OptimizerTest, ATermThatCanFailStaysAboveTheJoin) {
  EXPECT_THAT(Plan("SELECT 1 FROM big b JOIN small s USING (k) WHERE 1 / b.v > 0"),
              HasSubstr("Filter 1 / b.v > 0; Join"));
  EXPECT_THAT(Plan("SELECT 1 FROM big b JOIN small s USING (k) WHERE b.v / 2 > 0"),
              HasSubstr("Filter b.v / 2 > 0; Scan"));
}

TEST_F(OptimizerTest, FindsAKeyAndFiltersInTheBranchesOfAnOr) {
  const std::string plan = Plan(
      "SELECT 1 FROM big b, small s WHERE (b.k = s.k AND b.v = 1 AND s.v = 2) OR (b.k = s.k AND "
      "b.v = 3)");
  EXPECT_THAT(plan, HasSubstr("Join inner on b.k = s.k"));
  EXPECT_THAT(plan, HasSubstr("Filter b.v = 1 OR b.v = 3; Scan big"));
  EXPECT_THAT(plan, Not(HasSubstr("Filter s.v")));
}

TEST_F(OptimizerTest, AnOuterJoinBecomesInnerOnlyIfItsPaddingIsDropped) {
  EXPECT_THAT(Plan("SELECT 1 FROM big b LEFT JOIN small s USING (k) WHERE s.v > 1"),
              HasSubstr("Join inner"));
  EXPECT_THAT(Plan("SELECT 1 FROM big b LEFT JOIN small s USING (k) WHERE coalesce(s.v, 2) > 1"),
              HasSubstr("Join left"));
}

TEST_F(OptimizerTest, TheFirstRowUnderAnInequalityIsAJoinOfItsOwn) {
  const auto plan_of = [&](const std::string& subquery) {
    return Plan("SELECT (" + subquery + ") AS x FROM big b");
  };
  const std::string below = "SELECT s.v FROM small s WHERE s.k < b.k ORDER BY s.k DESC LIMIT 1";
  EXPECT_THAT(plan_of(below), HasSubstr("Join first"));
  EXPECT_THAT(plan_of("SELECT max(s.v) FROM small s WHERE s.k < b.k"), HasSubstr("Join first"));
  EXPECT_THAT(Plan("SELECT b.k FROM big b ASOF JOIN small s USING (k)"), HasSubstr("Join first"));
  EXPECT_THAT(plan_of(below + " OFFSET 1"), Not(HasSubstr("Join first")));
  EXPECT_THAT(plan_of("SELECT max(s.v) FROM small s WHERE s.k = b.k"),
              Not(HasSubstr("Join first")));
}

TEST_F(OptimizerTest, AnInequalityThatCanFailIsPartOfItsJoin) {
  const std::string join = "SELECT 1 FROM big b JOIN small s USING (k) WHERE ";
  EXPECT_THAT(Plan(join + "b.v < 9 / s.v"), Not(HasSubstr("Filter")));
  EXPECT_THAT(Plan(join + "b.v / s.v < 9"), HasSubstr("Filter"));
}

TEST_F(OptimizerTest, ABoundCrossesAnEquality) {
  EXPECT_THAT(Plan("SELECT 1 FROM big b JOIN small s USING (k) WHERE s.k < 3"),
              HasSubstr("Filter b.k < 3"));
  EXPECT_THAT(Plan("SELECT 1 FROM big b LEFT JOIN small s ON b.k = s.k AND s.k < 3"),
              Not(HasSubstr("Filter b.k")));
}

TEST_F(OptimizerTest, AListCrossesAnEquality) {
  EXPECT_THAT(Plan("SELECT 1 FROM big b JOIN small s USING (k) WHERE b.k IN (1, 2)"),
              HasSubstr("Filter s.k IN (1, 2)"));
}

TEST_F(OptimizerTest, AJoinThatDropsPaddingMakesTheOuterJoinBelowInner) {
  const std::string joins = "SELECT 1 FROM big b LEFT JOIN small s USING (k) JOIN small t ON t.v ";
  EXPECT_THAT(Plan(joins + "= s.v"), Not(HasSubstr("Join left")));
  EXPECT_THAT(Plan(joins + "IS NOT DISTINCT FROM s.v"), HasSubstr("Join left"));
}

TEST_F(OptimizerTest, AMonotoneFunctionBecomesARange) {
  ASSERT_TRUE(ctx_.Sql("CREATE TABLE days AS SELECT DATE '2019-01-01' + i::INTEGER AS d FROM "
                       "range(3000) t(i)")
                  .status()
                  .ok());
  EXPECT_THAT(Plan("FROM days WHERE year(d) = 2020"),
              HasSubstr("days.d >= DATE '2020-01-01' AND days.d <= DATE '2020-12-31'"));
  EXPECT_THAT(Plan("FROM days WHERE month(d) = 2"), HasSubstr("month(days.d) = 2"));
}

TEST_F(OptimizerTest, SumsOfOneColumnShareASumAndACount) {
  const std::string sums = "SELECT sum(k + 1) AS a, sum(k + 2) AS b, sum(3 - k) AS c FROM big";
  EXPECT_THAT(Plan(sums), Not(HasSubstr("sum(big.k + 2)")));
  // With groups, only the types could rule out an overflow.
  EXPECT_THAT(Plan(sums + " GROUP BY v"), HasSubstr("sum(big.k + 2)"));
}

TEST_F(OptimizerTest, AKeyThatOthersDetermineIsDropped) {
  EXPECT_THAT(Plan("SELECT count(*) AS n FROM big GROUP BY k, k - 1"), Not(HasSubstr("- 1")));
  EXPECT_THAT(Plan("SELECT count(*) AS n FROM big GROUP BY ROLLUP (k, k - 1)"), HasSubstr("- 1"));
  ASSERT_TRUE(
      ctx_.Sql("CREATE TABLE p (id INT PRIMARY KEY, u INT UNIQUE, name TEXT)").status().ok());
  EXPECT_THAT(Plan("SELECT name FROM p GROUP BY id, name"), HasSubstr("any_value(p.name)"));
  EXPECT_THAT(Plan("SELECT name FROM p GROUP BY u, name"), Not(HasSubstr("any_value")));
}

TEST_F(OptimizerTest, AggregatesBelowAJoinOnlyIfKeysRepeat) {
  const std::string sum = "SELECT s.v::TEXT AS t, max(b.unused) AS m FROM big b JOIN small s ";
  EXPECT_THAT(Plan(sum + "ON b.v = s.k GROUP BY 1"), HasSubstr("Aggregate by [b.v]"));
  EXPECT_THAT(Plan(sum + "ON b.k = s.k GROUP BY 1"), Not(HasSubstr("Aggregate by [b.k]")));
}

TEST_F(OptimizerTest, TwoScansForTheSameFewKeysBecomeOne) {
  ASSERT_TRUE(
      ctx_.Sql("CREATE TABLE f AS SELECT i % 1000 AS k, i FROM range(9000) t(i)").status().ok());
  const std::string above_average =
      "SELECT f.i FROM f, big b WHERE f.k = b.k AND f.i > (SELECT avg(i) FROM f o WHERE o.k = b.k)";
  const std::string of_one_key = above_average + " AND b.unused = 7 ORDER BY 1";
  EXPECT_THAT(Plan(of_one_key), HasSubstr("With shared"));
  EXPECT_THAT(LinesOf(ctx_.Sql(of_one_key)),
              testing::ElementsAre("i", "5007", "6007", "7007", "8007"));
  EXPECT_THAT(Plan(above_average), Not(HasSubstr("With")));
}

TEST_F(OptimizerTest, ALongChainOfProjectionsIsMerged) {
  DataFrame frame = ctx_.Sql("SELECT v AS c0 FROM small");
  for (int i = 0; i < 20; ++i)
    frame = frame.WithColumn(Concat("c", i + 1), Col(Concat("c", i)) + 1);
  const std::string plan = *frame.Explain();
  EXPECT_EQ(plan.find("Project"), plan.rfind("Project"));
}

TEST_F(OptimizerTest, AFilterPassesASortButNotATopN) {
  EXPECT_THAT(Plan("FROM (SELECT k FROM big ORDER BY k) WHERE k > 1"),
              HasSubstr("Sort big.k; Filter"));
  EXPECT_THAT(Plan("FROM (SELECT k FROM big ORDER BY k LIMIT 5) WHERE k > 1"),
              HasSubstr("Filter big.k > 1; Limit 5; Sort big.k top 5"));
}

TEST_F(OptimizerTest, ACteThatIsReadTwiceIsComputedOnce) {
  const std::string with = "WITH c AS (SELECT v, count(*) AS n FROM big GROUP BY v) ";
  EXPECT_THAT(Plan(with + "SELECT n FROM c"), Not(HasSubstr("With")));
  EXPECT_THAT(Plan(with + "SELECT x.n FROM c x JOIN c y USING (v)"), HasSubstr("With c"));
}

TEST_F(OptimizerTest, ACteThatMultipliesItsRowsIsNotStored) {
  const auto read_twice = [](const std::string& condition) {
    return Concat(
        "WITH c AS (SELECT a.k, b.k AS other FROM big a, big b WHERE ", condition,
        ") SELECT sum(other) FROM c WHERE k IN (SELECT other FROM c WHERE k + other = 10)");
  };
  EXPECT_THAT(Plan(read_twice("a.v = b.v")), Not(HasSubstr("With c")));
  EXPECT_THAT(Plan(read_twice("a.k = b.k")), HasSubstr("With c"));
  EXPECT_THAT(Plan(read_twice("a.v = b.v AND random() < 0.9")), HasSubstr("With c"));
}

TEST_F(OptimizerTest, AnAggregationThatIsWrittenTwiceIsComputedOnce) {
  const auto joined = [&](const std::string& one, const std::string& other) {
    return Plan(Concat("FROM (SELECT v, sum(k) AS n FROM ", one, " GROUP BY v) x JOIN ",
                       "(SELECT v, sum(k) AS m FROM ", other, " GROUP BY v) y USING (v)"));
  };
  EXPECT_THAT(joined("big WHERE k > 1", "big b WHERE b.k > 1"), HasSubstr("With shared"));
  EXPECT_THAT(joined("big WHERE k > 1", "big WHERE k > 2"), Not(HasSubstr("With")));
  EXPECT_THAT(joined("big", "small"), Not(HasSubstr("With")));
  EXPECT_THAT(joined("big WHERE random() < 0.5", "big WHERE random() < 0.5"),
              Not(HasSubstr("With")));
}

TEST_F(OptimizerTest, EachDistinctArgumentBecomesAGrouping) {
  EXPECT_EQ(Plan("SELECT count(DISTINCT v) AS n FROM big"),
            "Aggregate by [] count() AS ; Aggregate by [big.v AS ]; Scan big [big.v]; ");
  const std::string two = "SELECT count(DISTINCT v) AS n, count(DISTINCT k) AS m FROM big";
  EXPECT_THAT(Plan(two), testing::MatchesRegex("Join cross; .*count.*Aggregate by .big.v AS.*"
                                               "count.*Aggregate by .big.k AS.*"));
  EXPECT_EQ(LinesOf(ctx_.Sql(two), " ")[1], "10 1000");
  EXPECT_THAT(Plan("SELECT list(DISTINCT v ORDER BY v) AS l FROM big"),
              HasSubstr("Aggregate by [big.v AS ]"));
  // A grouping would lose the order in which the values came.
  EXPECT_THAT(Plan("SELECT list(DISTINCT v) AS l FROM big"), HasSubstr("(DISTINCT big.v)"));
  // Each grouping would draw other numbers.
  EXPECT_EQ(Plan("SELECT count(DISTINCT v) AS n, count(DISTINCT random()) AS m FROM big"),
            "Aggregate by [] count(DISTINCT big.v) AS , count(DISTINCT random()) AS ; Scan big "
            "[big.v]; ");
  ASSERT_TRUE(ctx_.Set("disabled_rules", "split_distinct").ok());
  EXPECT_EQ(Plan("SELECT count(DISTINCT v) AS n FROM big"),
            "Aggregate by [] count(DISTINCT big.v) AS ; Scan big [big.v]; ");
}

TEST_F(OptimizerTest, SeveralPathsIntoOneDocumentParseItOnce) {
  ASSERT_TRUE(
      ctx_.Sql("CREATE TABLE docs AS SELECT k, to_json({'v': v}) AS j FROM big").status().ok());
  EXPECT_THAT(Plan("SELECT j.a, j.b FROM docs"), HasSubstr("json queries(docs.j"));
  EXPECT_THAT(Plan("SELECT j.a FROM docs WHERE j ->> 'v' = '1' AND k > 5"),
              testing::MatchesRegex("Project CASE [^;]*; Filter CASE [^;]*; Project [^;]*json "
                                    "queries[^;]*; Filter docs.k > 5; Scan.*"));
  EXPECT_THAT(Plan("SELECT j.a FROM docs"), Not(HasSubstr("json queries")));
  // The first term may spare most rows the parsing, and cannot be tested ahead of the others.
  EXPECT_THAT(Plan("SELECT k FROM docs WHERE 10 / k = 1 AND j.a = '1' AND j.b = '2'"),
              Not(HasSubstr("json queries")));
}

TEST_F(OptimizerTest, UnnestingALateralListNeedsNoJoin) {
  EXPECT_THAT(Plan("SELECT k, e.key FROM big, json_each(to_json([v])) e"), Not(HasSubstr("Join")));
  EXPECT_THAT(Plan("SELECT k, x FROM big LEFT JOIN unnest([v]) u(x) ON true"), HasSubstr("Join"));
}

TEST_F(OptimizerTest, SixtyFourTablesNeedNoCrossProduct) {
  std::string from = "small t0", where = "true";
  for (int i = 1; i < 64; ++i) {
    from += Concat(", small t", i * 37 % 64);
    where += Concat(" AND t", i - 1, ".v = t", i, ".k");
  }
  const std::string sql = "SELECT count(*) AS n FROM " + from + " WHERE " + where;
  EXPECT_THAT(Plan(sql), Not(HasSubstr("cross")));
  EXPECT_EQ(LinesOf(ctx_.Sql(sql))[1], "10");
}

TEST_F(OptimizerTest, CallsInDifferentTimeZonesAreNotOneComputation) {
  ASSERT_EQ(ctx_.Set("time_zone", "Asia/Tokyo"), Status::OK());
  const Expr midnight = Col("day").Cast(arrow::timestamp(arrow::TimeUnit::MICRO, "Europe/Paris"));
  const DataFrame tokyo =
      ctx_.Sql("SELECT '2020-01-1' || k AS day FROM small").WithColumn("start", midnight);
  ASSERT_EQ(tokyo.CreateTempView("v"), Status::OK());
  const auto differing = [&] {
    return LinesOf(ctx_.Sql("FROM v").Filter(Col("start") != midnight)).size() - 1;
  };
  EXPECT_EQ(differing(), 0);
  ASSERT_EQ(ctx_.Set("time_zone", "America/Lima"), Status::OK());
  EXPECT_EQ(differing(), 10);
}

TEST_F(OptimizerTest, AFieldOfAPaddedSideMakesAnOuterJoinInner) {
  const std::string join =
      "SELECT a.k FROM big a LEFT JOIN (SELECT k, {'x': v} AS s FROM small) b USING (k) WHERE ";
  EXPECT_THAT(Plan(join + "b.s.x > 1"), HasSubstr("Join inner"));
  EXPECT_THAT(Plan(join + "b.s.x IS NULL"), Not(HasSubstr("Join inner")));
}

TEST_F(OptimizerTest, AnalyzeCountsRows) {
  EXPECT_THAT(*ctx_.Sql("SELECT v FROM big WHERE v = 1").ExplainAnalyze(),
              testing::ContainsRegex("Filter .*100 rows.*\n *Scan .*1000 rows"));
}

}  // namespace
}  // namespace bowstring
