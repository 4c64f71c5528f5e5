#include <thread>

#include <arrow/array.h>
#include <arrow/util/key_value_metadata.h>
#include <gmock/gmock.h>

#include "support/results.h"

namespace bowstring {
namespace {

using testing::ElementsAre;

class DataFrameTest : public testing::Test {
 protected:
  DataFrame Rows(const std::string& values, const std::string& names) {
    return ctx_.FromArrow(
        *ctx_.Sql("SELECT * FROM (VALUES " + values + ") t(" + names + ")").Collect());
  }

  SessionContext ctx_;
  DataFrame df1_ = Rows("('aa', '11'), ('bb', '22'), ('cc', '33')", "id, name");
  DataFrame df2_ = Rows("('aa', '99'), ('bb', '88'), ('cc', '77')", "id, name");
  DataFrame joined_ = df1_.As("t1").Join(df2_.As("t2"), Col("t1.id") == Col("t2.id"));
  DataFrame staff_ =
      Rows("(1, NULL, 'x', 30), (2, 1, 'x', 20), (3, 1, 'y', 10)", "id, boss, dept, pay").As("emp");
};

TEST_F(DataFrameTest, SqlAndFramesGiveEqualPlans) {
  ASSERT_TRUE(df1_.CreateOrReplaceTempView("t1").ok());
  ASSERT_TRUE(df2_.CreateOrReplaceTempView("t2").ok());
  const DataFrame from_frames = joined_.Select({"t1.id", "t2.name"});
  const DataFrame from_sql = ctx_.Sql("SELECT t1.id, t2.name FROM t1 JOIN t2 ON t1.id = t2.id");
  EXPECT_EQ(from_frames.plan()->ToString(), from_sql.plan()->ToString());
  EXPECT_THAT(SortedLinesOf(from_frames), ElementsAre("id name", "aa 99", "bb 88", "cc 77"));
  EXPECT_EQ(SortedLinesOf(from_sql), SortedLinesOf(from_frames));
}

TEST_F(DataFrameTest, EveryMethodRefusesNamesThatMatchNoneOrSeveral) {
  for (const auto& [name, code] : {std::pair("name", "ambiguous_column"),
                                   {"t1.nope", "unknown_column"},
                                   {"t3.id", "unknown_table"}}) {
    for (const DataFrame& frame :
         {joined_.Select({name}), joined_.Filter(Col(name).IsNull()), joined_.Drop({name}),
          joined_.Rename(name, "x"), joined_.WithColumn(name, 1), joined_.Sort({name}),
          joined_.GroupBy({name}).Aggregate({Count()})}) {
      EXPECT_EQ(CodeOf(frame.status()), code);
    }
  }
  EXPECT_EQ(CodeOf(joined_.Join(df1_, {"name"}).status()), "ambiguous_column");
}

TEST_F(DataFrameTest, TheFirstFailureIsKept) {
  EXPECT_THAT(LinesOf(joined_.Select({"id"}).Select({"nope"}).Limit(1)),
              ElementsAre("error ambiguous_column"));
  EXPECT_EQ(CodeOf(df1_.CrossJoin(df2_.Select({"nope"})).Stream().status()), "unknown_column");
}

TEST_F(DataFrameTest, DuplicateNamesFailOnlyWhenRun) {
  EXPECT_TRUE(joined_.Explain().ok());
  EXPECT_THAT(LinesOf(joined_), ElementsAre("error duplicate_output"));
  ASSERT_TRUE(ctx_.Set("duplicate_output_names", "qualify").ok());
  EXPECT_EQ(LinesOf(joined_.Drop({"t2.id"}))[0], "id t1.name t2.name");
}

TEST_F(DataFrameTest, HandlesHoldThroughJoinsAndAliases) {
  const DataFrame a = staff_.As("a"), b = staff_.As("b");
  EXPECT_THAT(SortedLinesOf(a.Join(b, a["id"] == b["boss"]).Select({a["pay"], b["id"]})),
              ElementsAre("pay id", "30 2", "30 3"));
  EXPECT_EQ(CodeOf(a.Join(b, staff_["id"] == b["boss"]).status()), "ambiguous_column");
  EXPECT_EQ(CodeOf(staff_.Join(staff_, staff_["id"] == staff_["boss"]).status()),
            "ambiguous_column");
  EXPECT_EQ(CodeOf(a.Select({b["id"]}).status()), "unknown_column");
  EXPECT_THAT(LinesOf(joined_.Filter(df1_["name"] == "22").Select({df2_["name"]})),
              ElementsAre("name", "88"));
  EXPECT_THAT(
      LinesOf(
          df1_.Join(df2_, {"id"}).Filter(df2_["id"] == "aa").Select({df1_["id"], df2_["name"]})),
      ElementsAre("id name", "aa 99"));
}

TEST_F(DataFrameTest, ANameIsNeverAnExpression) {
  const DataFrame odd = Rows("(5, 3, 1, 2)", R"(a, b, "a-b", "a.b")");
  EXPECT_THAT(LinesOf(odd.Select({"a-b", odd["a.b"], Col("a") - Col("b")})),
              ElementsAre("a-b a.b a - b", "1 2 2"));
  EXPECT_EQ(CodeOf(odd.Select({"a + b"}).status()), "unknown_column");
  EXPECT_EQ(CodeOf(odd.Select({"\"a"}).status()), "syntax_error");
}

TEST_F(DataFrameTest, QualifiersSurviveGrouping) {
  const DataFrame totals = staff_.GroupBy({"emp.dept"}).Aggregate({Sum(Col("emp.pay"))});
  EXPECT_THAT(LinesOf(totals.Sort({Col("emp.dept").Desc()})),
              ElementsAre("dept sum(emp.pay)", "y 10", "x 50"));
  const DataFrame both = staff_.Join(totals, {"dept"});
  EXPECT_THAT(LinesOf(both.Filter(Col("emp.id") == 2)),
              ElementsAre("dept id boss pay sum(emp.pay)", "x 2 1 20 50"));
  EXPECT_EQ(CodeOf(both.Select({"emp.dept"}).status()), "ambiguous_column");
}

TEST_F(DataFrameTest, EditsColumnsInPlace) {
  const DataFrame edited = staff_.WithColumn("PAY", Col("pay") * 2)
                               .WithColumn("place", Call("rank", {}).Over({.order_by = {"pay"}}))
                               .Rename("emp.id", "number")
                               .Drop({"boss", "dept"});
  EXPECT_THAT(LinesOf(edited.Sort({"emp.pay"}).Limit(2)),
              ElementsAre("number pay place", "3 20 1", "2 40 2"));
}

TEST_F(DataFrameTest, CombinesAFrameWithItself) {
  const DataFrame depts = staff_.Select({"dept"});
  EXPECT_THAT(SortedLinesOf(depts.Union(depts)), ElementsAre("dept", "x", "y"));
  EXPECT_THAT(LinesOf(depts.ExceptAll(depts.Distinct())), ElementsAre("dept", "x"));
}

TEST_F(DataFrameTest, ThePlanCanBeBuiltAndInspected) {
  const auto values = LogicalPlanBuilder::Values({{1, "one"}, {2, "two"}});
  const auto both = values.Alias("l").JoinUsing(values.Alias("r"), {"col0"}, JoinType::kLeft);
  EXPECT_EQ(both.Resolve("r.col1")->QualifiedName(), "r.col1");
  EXPECT_EQ(CodeOf(both.Resolve("col1").status()), "ambiguous_column");
  const LogicalPlan plan = *both.Build();
  EXPECT_EQ(plan.As<LogicalPlan::Join>()->type, JoinType::kLeft);
  EXPECT_EQ(plan.inputs()[1].As<LogicalPlan::Alias>()->name, "r");
  EXPECT_THAT(LinesOf(ctx_.FromPlan(plan).Aggregate({Count()})), ElementsAre("count(*)", "2"));
  EXPECT_THAT(Col(R"(t."a.b")").column_name()->parts, ElementsAre("t", "a.b"));
}

TEST(SqlSchemaTest, FindsQualifiedNamesAndKeepsMetadata) {
  const auto metadata = arrow::key_value_metadata({"unit"}, {"m"});
  const arrow::Schema schema(
      {arrow::field("id", arrow::int32(), false, metadata), arrow::field("ΣΑΣ", arrow::utf8())},
      metadata);
  const SQLSchema left = SQLSchema::FromArrow(schema, {.table = "t1"});
  const SQLSchema both = left.Concat(SQLSchema::FromArrow(schema, {.schema = "s", .table = "t2"}));
  EXPECT_TRUE(left.ToArrow()->Equals(schema, true));
  EXPECT_EQ(*both.Find("S.T2.id"), 2);
  EXPECT_EQ(*both.Find("t1.σας"), 1);
  EXPECT_EQ(Diagnostic::From(both.Find("id").status()).hint, "write t1.id or t2.id");
}

TEST(SessionTest, ADiagnosticPointsAtItsFault) {
  const Diagnostic diagnostic =
      Diagnostic::From(SessionContext().Sql("SELECT 'é',\n  range.r FROM range(1) AS r").status());
  EXPECT_EQ(diagnostic.Render(),
            "error[unknown_table]: table \"range\" is hidden by its alias\n"
            "2 |   range.r FROM range(1) AS r\n"
            "  |   ^^^^^\n"
            "  |                            - here it is named r\n"
            "  hint: write r.r");
}

TEST(SessionTest, DeepNestingIsRefusedWithoutACrash) {
  const auto repeat = [](const std::string& text) {
    std::string repeated;
    for (int i = 0; i < 20'000; ++i) repeated += text;
    return repeated;
  };
  for (const std::string& sql :
       {"SELECT " + repeat("(") + "1" + repeat(")"), "SELECT 1" + repeat(" + 1"),
        "SELECT " + repeat("NOT ") + "true", repeat("SELECT * FROM (") + "SELECT 1" + repeat(")"),
        "SELECT 1::INT" + repeat("[]")}) {
    EXPECT_EQ(CodeOf(SessionContext().Sql(sql).status()), "limit_exceeded") << sql.substr(0, 20);
  }
}

TEST(SessionTest, AStreamKeepsOrderAndStopsWhenDropped) {
  const auto reader =
      *SessionContext({.threads = 4, .batch_size = 100}).Sql("FROM range(1000000000)").Stream();
  for (int64_t next = 0; next < 2'000'000;) {
    const auto batch = *reader->Next();
    ASSERT_EQ(static_cast<const arrow::Int64Array&>(*batch->column(0)).Value(0), next);
    next += batch->num_rows();
  }
}

TEST(SessionTest, AStreamReportsALateFailure) {
  const auto reader = *SessionContext({.threads = 4})
                           .Sql("SELECT 1 / (i - 900000) FROM range(1000000) t(i)")
                           .Stream();
  EXPECT_EQ(CodeOf(reader->ToTable().status()), "division_by_zero");
}

TEST(SessionTest, ThreadsShareASession) {
  SessionContext ctx;
  ASSERT_TRUE(ctx.Sql("CREATE TABLE t (i BIGINT)").status().ok());
  const DataFrame count = ctx.Sql("SELECT count(*) AS n FROM t");
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 25; ++i)
          EXPECT_TRUE(ctx.Sql("INSERT INTO t FROM range(10)").status().ok() &&
                      count.Collect().ok());
      });
    }
  }
  EXPECT_THAT(LinesOf(count), ElementsAre("n", "1000"));
}

TEST(SessionTest, BadOptionsAndArgumentsAreCoded) {
  EXPECT_THAT(LinesOf(SessionContext({.batch_size = 0}).Sql("SELECT 1")),
              ElementsAre("error invalid_argument"));
  SessionContext ctx;
  EXPECT_EQ(CodeOf(ctx.RegisterTable("t", std::shared_ptr<arrow::Table>())), "invalid_argument");
  EXPECT_EQ(CodeOf(ctx.Sql("SELECT $1, $2", {.positional = {arrow::MakeScalar(1)}}).status()),
            "invalid_argument");
  EXPECT_EQ(CodeOf(ctx.Sql("SELECT 1", {.positional = {arrow::MakeScalar(1)}}).status()),
            "invalid_argument");
}

}  // namespace
}  // namespace bowstring
