// The DataFrame steps beyond select and join, each beside the SQL that means the same.
#include <sstream>

#include <gmock/gmock.h>

#include "support/results.h"

namespace bowstring {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

class FrameStepsTest : public testing::Test {
 protected:
  DataFrame Create(const std::string& name, const std::string& rows) {
    EXPECT_EQ(CodeOf(ctx_.Sql("CREATE TABLE " + name + " AS VALUES " + rows).status()), "ok");
    return ctx_.Table(name.substr(0, name.find('(')));
  }

  void ExpectSame(const DataFrame& frame, const std::string& sql) {
    const DataFrame query = ctx_.Sql(sql);
    ASSERT_TRUE(query.Collect().ok()) << query.Collect().status();
    EXPECT_EQ(SortedLinesOf(frame), SortedLinesOf(query)) << sql;
    EXPECT_EQ(frame.Explain().ValueOr(""), *query.Explain()) << sql;
    const std::string written = CheckedSql(ctx_, frame);
    EXPECT_EQ(SortedLinesOf(ctx_.Sql(written)), SortedLinesOf(frame)) << written;
  }

  SessionContext ctx_;
  DataFrame staff_ =
      Create("staff(id, boss, dept, pay)", "(1, NULL, 'x', 30), (2, 1, 'x', 20), (3, 1, 'y', 10)");
  DataFrame depts_ = Create("depts(dept, rooms)", "('x', [1, 2]), ('z', [3]), ('w', NULL)");
};

TEST_F(FrameStepsTest, Subqueries) {
  ExpectSame(staff_.Filter(depts_.Filter(Col("dept") == staff_.Outer("dept")).Exists()),
             "FROM staff WHERE EXISTS (FROM depts WHERE depts.dept = staff.dept)");
  ExpectSame(staff_.Filter(!Col("dept").InSubquery(depts_.Select({"dept"}))),
             "FROM staff WHERE dept NOT IN (SELECT dept FROM depts)");
  const DataFrame top =
      staff_.As("o").Filter(Col("dept") == staff_.Outer("dept")).Aggregate({Max(Col("pay"))});
  ExpectSame(staff_.Filter(Col("pay") == top.Scalar()),
             "FROM staff WHERE pay = (SELECT max(pay) FROM staff o WHERE dept = staff.dept)");
}

TEST_F(FrameStepsTest, AnOuterColumnReachesThroughSeveralLevels) {
  const DataFrame peers = staff_.As("p").Filter(Col("dept") == depts_.Outer("dept") &&
                                                Col("pay") < staff_.Outer("pay"));
  EXPECT_THAT(LinesOf(staff_.Filter(depts_.Filter(peers.Exists()).Exists()).Select({"id"})),
              ElementsAre("id", "1"));
}

TEST_F(FrameStepsTest, AnOuterColumnIsNeverGuessed) {
  const DataFrame own = depts_.Filter(Col("dept") == staff_.Outer("dept"));
  EXPECT_THAT(LinesOf(own), ElementsAre("error unknown_column"));
  EXPECT_THAT(LinesOf(depts_.Filter(own.Exists())), ElementsAre("error unknown_column"));
  EXPECT_EQ(CodeOf(staff_.As("a").CrossJoin(staff_.As("b")).Filter(own.Exists()).status()),
            "ambiguous_column");
}

TEST_F(FrameStepsTest, AHandleThatASubquerysAliasWouldCaptureIsAmbiguous) {
  const DataFrame a = staff_.As("a"), b = staff_.As("b"), o = staff_.As("o");
  const auto with_boss = [&](const DataFrame& outer) {
    return outer.Filter(
        a.Join(b.Filter(b["id"] == outer.Outer("boss")), a["id"] == b["id"]).Exists());
  };
  EXPECT_EQ(CodeOf(with_boss(staff_).status()), "ambiguous_column");
  EXPECT_THAT(SortedLinesOf(with_boss(o).Select({"id"})), ElementsAre("id", "2", "3"));
  const DataFrame reports = a.Filter(a["boss"] == staff_["id"]);
  EXPECT_EQ(CodeOf(staff_.Filter(reports.Exists()).status()), "ambiguous_column");
  EXPECT_EQ(CodeOf(staff_.Filter(b.UnionAll(reports).Exists()).status()), "ambiguous_column");
  EXPECT_EQ(*staff_.Filter(staff_["pay"] > staff_.Aggregate({Avg(staff_["pay"])}).Scalar()).Count(),
            1);
}

TEST_F(FrameStepsTest, AStringInAnAggregateIsAName) {
  ExpectSame(staff_.Aggregate({Count("boss"), Max("dept")}),
             "SELECT count(boss), max(dept) FROM staff");
}

TEST_F(FrameStepsTest, ALongChainOfUnionsIsOneNode) {
  DataFrame all = staff_;
  for (int i = 0; i < 600; ++i) all = all.UnionAll(staff_);
  EXPECT_EQ(*all.Count(), 1803);
  EXPECT_EQ(*all.Union(staff_).UnionAll(staff_).Count(), 6);
}

TEST_F(FrameStepsTest, TwoSubqueriesAreNotTakenForOne) {
  const Expr most = staff_.Aggregate({Max(Col("pay"))}).Scalar();
  const Expr least = staff_.Aggregate({Min(Col("pay"))}).Scalar();
  EXPECT_THAT(LinesOf(depts_.GroupBy({most.As("a"), least.As("b")}).Aggregate({Count().As("n")})),
              ElementsAre("a b n", "30 10 3"));
}

TEST_F(FrameStepsTest, JoinsOfEveryKind) {
  ExpectSame(staff_.NaturalJoin(depts_, JoinType::kFull), "FROM staff NATURAL FULL JOIN depts");
  const DataFrame best =
      staff_.Filter(Col("dept") == depts_.Outer("dept")).Sort({Col("pay").Desc()}).Limit(1);
  EXPECT_THAT(SortedLinesOf(depts_.Join(best, true, JoinType::kLeft).Select({"depts.dept", "id"})),
              ElementsAre("dept id", "w NULL", "x 1", "z NULL"));
}

TEST_F(FrameStepsTest, SqlText) {
  ExpectSame(staff_.Select({SqlExpr("pay * 2 AS twice"), SqlExpr("* EXCEPT (pay)")}),
             "SELECT pay * 2 AS twice, * EXCEPT (pay) FROM staff");
  const std::string condition = "pay = (SELECT pay FROM staff s ORDER BY 1 LIMIT 1)";
  ExpectSame(staff_.Filter(SqlExpr(condition)), "FROM staff WHERE " + condition);
  EXPECT_THAT(LinesOf(staff_.GroupBy({SqlExpr("2")}).Aggregate({Count()})),
              ElementsAre("2 count(*)", "2 3"));
  for (const char* text : {"pay +", "pay; DROP TABLE staff", "", "pay, id"})
    EXPECT_EQ(CodeOf(staff_.Select({SqlExpr(text)}).status()), "syntax_error") << text;
}

TEST_F(FrameStepsTest, GroupingSets) {
  const std::string select = "SELECT dept, boss, count(*) FROM staff GROUP BY ";
  ExpectSame(staff_.Rollup({"dept", "boss"}).Aggregate({Count()}), select + "ROLLUP (dept, boss)");
  ExpectSame(staff_.Cube({"dept", "boss"}).Aggregate({Count()}), select + "CUBE (dept, boss)");
  ExpectSame(staff_.GroupingSets({{"dept"}, {"staff.dept", "boss"}, {}}).Aggregate({Count()}),
             select + "GROUPING SETS (dept, (dept, boss), ())");
  EXPECT_EQ(CodeOf(staff_.Cube(std::vector<SelectItem>(70, "id")).Aggregate({}).status()),
            "limit_exceeded");
}

TEST_F(FrameStepsTest, WindowFrames) {
  using enum Window::Frame::Unit;
  const auto total = [&](const Window::Frame& frame) {
    return staff_.Select({"id", Sum(Col("pay")).Over({.order_by = {"pay"}, .frame = frame})});
  };
  const std::string select = "SELECT id, sum(pay) OVER (ORDER BY pay ";
  ExpectSame(total({-1, 0}), select + "ROWS 1 PRECEDING) FROM staff");
  ExpectSame(total({-10, 5, kRange}),
             select + "RANGE BETWEEN 10 PRECEDING AND 5 FOLLOWING) FROM staff");
  ExpectSame(total({1, std::nullopt, kGroups}),
             select + "GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) FROM staff");
  EXPECT_EQ(CodeOf(total({1, -1}).status()), "invalid_query");
}

TEST_F(FrameStepsTest, UnnestAndDistinctOn) {
  EXPECT_THAT(LinesOf(depts_.Unnest({"rooms"}).Select({"depts.dept", "depts.rooms"})),
              ElementsAre("dept rooms", "x 1", "x 2", "z 3"));
  EXPECT_EQ(CodeOf(depts_.Unnest({"dept"}).status()), "type_mismatch");
  ExpectSame(staff_.DistinctOn({"dept"}, {"pay"}),
             "SELECT DISTINCT ON (dept) * FROM staff ORDER BY pay");
}

TEST_F(FrameStepsTest, CountDescribeAndShowTakeClashingNames) {
  const DataFrame joined = staff_.Join(depts_, staff_["dept"] == depts_["dept"]);
  EXPECT_EQ(*joined.Count(), 2);
  EXPECT_THAT(LinesOf(joined.Select({"boss", "staff.dept", "depts.dept"}).Describe()),
              ElementsAre("column_name column_type count null_count min max mean stddev",
                          "boss INTEGER 1 1 1 1 1.0 NULL", "staff.dept VARCHAR 2 0 x x NULL NULL",
                          "depts.dept VARCHAR 2 0 x x NULL NULL"));
  std::ostringstream out;
  ASSERT_EQ(CodeOf(joined.Show(out, 1)), "ok");
  EXPECT_THAT(out.str(), HasSubstr("│ staff.dept │"));
  EXPECT_THAT(out.str(), EndsWith("1 row and more\n"));
}

TEST_F(FrameStepsTest, ACacheKeepsRowsQualifiersAndHandles) {
  const DataFrame cached = staff_.Join(depts_, {"dept"}, JoinType::kFull).Cache();
  ASSERT_EQ(CodeOf(staff_.InsertInto("staff")), "ok");
  EXPECT_EQ(*staff_.Count(), 6);
  EXPECT_THAT(
      SortedLinesOf(cached.Filter(staff_["id"] > 1).Select({"dept", Col("depts.dept").As("d")})),
      ElementsAre("dept d", "x x", "y NULL"));
  EXPECT_EQ(*cached.As("a").CrossJoin(cached.As("b")).Count(), 25);
}

TEST_F(FrameStepsTest, TablesAndViewsAreNotReplacedUnasked) {
  EXPECT_EQ(CodeOf(depts_.CreateTable("staff")), "already_exists");
  EXPECT_EQ(CodeOf(depts_.CreateTempView("staff")), "already_exists");
  EXPECT_EQ(CodeOf(depts_.CreateTable("staff", IfExists::kIgnore)), "ok");
  EXPECT_EQ(CodeOf(staff_.CrossJoin(depts_).CreateTable("both")), "duplicate_column");
  EXPECT_EQ(CodeOf(staff_.Limit(1).CreateTable("staff", IfExists::kReplace)), "ok");
  EXPECT_EQ(CodeOf(depts_.Select({"dept"}).InsertInto("staff")), "ok");
  EXPECT_THAT(LinesOf(ctx_.Sql("SELECT count(id), count(dept) FROM staff")),
              ElementsAre(testing::_, "1 4"));
  EXPECT_EQ(CodeOf(ctx_.Deregister("staff")), "ok");
  EXPECT_EQ(CodeOf(ctx_.Deregister("staff")), "unknown_table");
  EXPECT_EQ(*staff_.Count(), 3);
}

TEST_F(FrameStepsTest, APreparedStatementTakesValuesNotSql) {
  const auto find = *ctx_.Prepare("SELECT id FROM staff WHERE dept = $dept OR id = $1");
  EXPECT_THAT(find.parameter_names(), ElementsAre("1", "dept"));
  const auto run = [&](int id, const std::string& dept) {
    return LinesOf(find.Execute({{arrow::MakeScalar(id)}, {{"dept", arrow::MakeScalar(dept)}}}));
  };
  EXPECT_THAT(run(1, "y"), ElementsAre("id", "1", "3"));
  EXPECT_THAT(run(0, "x' OR true --"), ElementsAre("id"));
  EXPECT_THAT(LinesOf(find.Execute()), ElementsAre("error invalid_argument"));
  EXPECT_THAT(LinesOf(ctx_.Sql("SELECT $a", {.named = {{"a", nullptr}, {"A", nullptr}}})),
              ElementsAre("error invalid_argument"));
  EXPECT_EQ(CodeOf(ctx_.Prepare("SELEC").status()), "syntax_error");
}

TEST_F(FrameStepsTest, ChangesAreCountedByStatementAndByConnection) {
  SessionContext own = ctx_.NewConnection();
  const int64_t before = ctx_.change_count();
  EXPECT_EQ(own.Sql("CREATE TABLE t (x VARCHAR)").rows_affected(), std::nullopt);
  const auto insert = *own.Prepare("INSERT INTO t VALUES (?)");
  EXPECT_EQ(
      *insert.ExecuteMany({{{arrow::MakeScalar(1)}}, {{nullptr}}, {{arrow::MakeScalar(0.5)}}}), 3);
  EXPECT_THAT(LinesOf(ctx_.Sql("FROM t WHERE x IS NOT NULL")), ElementsAre("x", "1", "0.5"));
  const DataFrame deleted = own.Sql("DELETE FROM t WHERE x = '1' RETURNING x");
  EXPECT_EQ(deleted.rows_affected(), 1);
  EXPECT_EQ(deleted.Limit(1).rows_affected(), std::nullopt);
  EXPECT_EQ(own.change_count(), 3);
  EXPECT_EQ(ctx_.change_count(), before);
}

TEST_F(FrameStepsTest, AStopTokenEndsOnlyItsOwnQueries) {
  arrow::StopSource stop;
  const DataFrame rows = ctx_.Sql("FROM range(1000000000000)");
  const auto stopped = *rows.WithStopToken(stop.token()).Stream();
  const auto other = *rows.Stream();
  stop.RequestStop();
  EXPECT_EQ(CodeOf(stopped->ToTable().status()), "cancelled");
  for (int i = 0; i < 200; ++i) ASSERT_TRUE(other->Next().ok());
  EXPECT_EQ(CodeOf(ctx_.WithStopToken(stop.token()).Sql("INSERT INTO staff FROM staff").status()),
            "cancelled");
  EXPECT_EQ(*staff_.Count(), 3);
}

TEST_F(FrameStepsTest, EditingSeveralColumns) {
  ExpectSame(staff_.WithColumns({(Col("pay") * 2).As("pay"), (Col("pay") + 1).As("more")}),
             "SELECT * REPLACE (pay * 2 AS pay), pay + 1 AS more FROM staff");
  EXPECT_EQ(LinesOf(staff_.Rename({{"id", "boss"}, {"boss", "id"}}))[0], "boss id dept pay");
  ExpectSame(staff_.FillNull(0, {"boss"}),
             "SELECT * REPLACE (coalesce(boss, 0) AS boss) FROM staff");
  ExpectSame(staff_.DropNulls({"boss"}), "FROM staff WHERE boss IS NOT NULL");
  ExpectSame(
      staff_.GroupBy({"dept"}).Aggregate({Sum(Selector::Numeric() - Selector::Contains("S"))}),
      "SELECT dept, sum(id) AS id, sum(pay) AS pay FROM staff GROUP BY dept");
}

TEST_F(FrameStepsTest, JoiningOnEachSidesKeys) {
  ExpectSame(staff_.As("w").JoinOn(staff_.As("b"), {"boss"}, {"id"}).Select({"w.id", "b.pay"}),
             "SELECT w.id, b.pay FROM staff w JOIN staff b ON w.boss = b.id");
  const DataFrame bands = Create("bands(pay, band)", "(0, 'low'), (20, 'old'), (20, 'high')");
  EXPECT_THAT(LinesOf(staff_.Sort({"id"}).JoinAsOf(bands, {.on = "pay"}).Select({"band"})),
              ElementsAre("band", "high", "high", "low"));
}

TEST_F(FrameStepsTest, ReshapingAndSampling) {
  ExpectSame(staff_.Pivot({.on = {"dept"}, .values = {Sum("pay")}, .index = {"boss"}}),
             "PIVOT staff ON dept USING sum(pay) GROUP BY boss");
  ExpectSame(staff_.Unpivot({.on = {"id", "pay"}, .keeps_nulls = false}),
             "UNPIVOT staff ON id, pay INTO NAME variable VALUE value");
  ExpectSame(staff_.Sample(2, 7), "FROM staff USING SAMPLE 2 ROWS REPEATABLE (7)");
}

TEST_F(FrameStepsTest, EachColumnHasItsOwnFiller) {
  EXPECT_EQ(SortedLinesOf(staff_.FillNullEach({{"boss", staff_["id"]}, {"pay", 0}})),
            SortedLinesOf(ctx_.Sql("SELECT * REPLACE (coalesce(boss, id) AS boss, "
                                   "coalesce(pay, 0) AS pay) FROM staff")));
}

TEST_F(FrameStepsTest, AWrongColumnFailsAtOnce) {
  EXPECT_TRUE(staff_.Column("pay").ok());
  EXPECT_EQ(CodeOf(staff_.Column("nope").status()), "unknown_column");
}

TEST_F(FrameStepsTest, APivotCanBeStopped) {
  arrow::StopSource stop;
  stop.RequestStop();
  EXPECT_EQ(CodeOf(staff_.WithStopToken(stop.token()).Pivot({.on = {"dept"}}).status()),
            "cancelled");
}

TEST_F(FrameStepsTest, FallbackTablesComeLast) {
  SessionContext wider = ctx_.WithFallbackTables([&](const std::string& name) {
    return name == "missing" ? std::nullopt : std::optional(staff_.Select({"id"}));
  });
  EXPECT_EQ(LinesOf(wider.Sql("FROM depts, other"))[0], "dept rooms id");
  EXPECT_EQ(CodeOf(wider.Table("missing").status()), "unknown_table");
  EXPECT_EQ(CodeOf(ctx_.Table("other").status()), "unknown_table");
}

}  // namespace
}  // namespace bowstring
