#include <arrow/array.h>
#include <arrow/builder.h>
#include <gmock/gmock.h>

#include "support/results.h"

namespace bowstring {
namespace {

using testing::ElementsAre;
using ArrayResult = arrow::Result<std::shared_ptr<arrow::Array>>;
using ScalarResult = arrow::Result<std::shared_ptr<arrow::Scalar>>;

// NULL counts as 0.
ScalarFunction Times(int64_t factor) {
  return {
      {arrow::int64()}, arrow::int64(), [factor](const arrow::RecordBatch& rows) -> ArrayResult {
        arrow::Int64Builder products;
        for (const auto x : static_cast<const arrow::Int64Array&>(*rows.column(0)))
          ARROW_RETURN_NOT_OK(products.Append(x.value_or(0) * factor));
        return products.Finish();
      }};
}

// Its result shows the order of its rows.
struct Spell : AggregateState {
  arrow::Status Update(const arrow::RecordBatch& rows) override {
    for (const auto letter : static_cast<const arrow::StringArray&>(*rows.column(0))) {
      if (letter == "!") throw std::runtime_error("not a letter");
      word += letter.value_or("?");
    }
    return arrow::Status::OK();
  }
  arrow::Status Merge(const AggregateState& other) override {
    word += static_cast<const Spell&>(other).word;
    return arrow::Status::OK();
  }
  ScalarResult Finish() const override {
    return word == "wrong" ? arrow::MakeScalar(1) : arrow::MakeScalar("<" + word + ">");
  }

  std::string word;
};

class UserFunctionTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(CodeOf(ctx_.RegisterFunction("Twice", Times(2))), "ok");
    ASSERT_EQ(CodeOf(ctx_.RegisterAggregate("spell", spell_)), "ok");
    ASSERT_THAT(Run("CREATE TABLE t(k, x, s) AS VALUES (1, 1, 'b'), (1, NULL, 'a'), (2, 3, NULL), "
                    "(1, 4, 'b'); SELECT 1"),
                ElementsAre("1", "1"));
  }
  Lines Run(const std::string& sql) { return LinesOf(ctx_.Sql(sql)); }

  SessionContext ctx_{{.threads = 4, .batch_size = 2}};
  AggregateFunction spell_{
      {arrow::utf8()}, arrow::utf8(), [] { return std::make_unique<Spell>(); }};
};

TEST_F(UserFunctionTest, ACallTakesTheOneCheapestSignature) {
  const ScalarFunction same{{arrow::utf8()}, arrow::utf8(), [](const arrow::RecordBatch& rows) {
                              return rows.column(0);
                            }};
  ASSERT_EQ(CodeOf(ctx_.RegisterFunctionOverloads("f", {same, Times(3)})), "ok");
  EXPECT_THAT(Run("SELECT f(2) AS n"), ElementsAre("n", "6"));
  EXPECT_THAT(Run("SELECT f('2') AS n"), ElementsAre("n", "2"));
  EXPECT_EQ(CodeOf(ctx_.Sql("SELECT f(NULL)").status()), "type_mismatch");
  EXPECT_EQ(CodeOf(ctx_.RegisterFunctionOverloads("f", {})), "invalid_argument");
  EXPECT_EQ(CodeOf(ctx_.RegisterAggregateOverloads("f", {spell_, spell_})), "invalid_argument");
}

TEST_F(UserFunctionTest, AScalarFunctionSeesNullsOnlyIfItAsks) {
  const DataFrame before = ctx_.Table("t").Select({Call("twice", {Col("x")})});
  ScalarFunction thrice = Times(3);
  thrice.takes_nulls = true;
  ASSERT_EQ(CodeOf(ctx_.RegisterFunction("twice", thrice)), "ok");
  EXPECT_THAT(LinesOf(before), ElementsAre("twice(x)", "2", "NULL", "6", "8"));
  EXPECT_THAT(Run("SELECT TWICE(x) FROM t"), ElementsAre("twice(x)", "3", "0", "9", "12"));
  EXPECT_THAT(Run("SELECT twice(s) FROM t"), ElementsAre("error type_mismatch"));
  EXPECT_THAT(Run("SELECT twice()"), ElementsAre("error type_mismatch"));
  EXPECT_EQ(Diagnostic::From(ctx_.Sql("SELECT twise(1)").status()).hint, "did you mean twice?");
}

TEST_F(UserFunctionTest, AFunctionIsNotTakenForTheOneThatItReplaced) {
  const auto total = [&] { return ctx_.Table("t").Aggregate({Sum(Call("twice", {Col("x")}))}); };
  const DataFrame before = total();
  ASSERT_EQ(CodeOf(ctx_.RegisterFunction("twice", Times(3))), "ok");
  EXPECT_THAT(LinesOf(before.UnionAll(total())), ElementsAre(testing::_, "16", "24"));
}

TEST_F(UserFunctionTest, ItHidesABuiltInOneFromQueriesButNotFromTheEngine) {
  for (const char* name : {"count", "min"}) ASSERT_TRUE(ctx_.RegisterAggregate(name, spell_).ok());
  ASSERT_TRUE(ctx_.RegisterFunction("coalesce", Times(2)).ok());
  EXPECT_THAT(Run("SELECT coalesce(2), count(s), min(s), sum(DISTINCT k) FROM t WHERE x > 3"),
              ElementsAre(testing::_, "4 <b> <b> 1"));
  EXPECT_EQ(*ctx_.Table("t").Count(), 4);
  EXPECT_EQ(LinesOf(ctx_.Table("t").Describe().Select({"count"})).at(1), "4");
}

TEST_F(UserFunctionTest, AVolatileFunctionIsCalledForEveryRow) {
  auto calls = std::make_shared<std::atomic<int64_t>>();
  const auto next = [calls](const arrow::RecordBatch& rows) -> ArrayResult {
    arrow::Int64Builder numbers;
    while (numbers.length() < rows.num_rows()) ARROW_RETURN_NOT_OK(numbers.Append(++*calls));
    return numbers.Finish();
  };
  ASSERT_TRUE(ctx_.RegisterFunction("next", {{}, arrow::int64(), next, false, true}).ok());
  EXPECT_THAT(Run("SELECT count(DISTINCT next()) FROM range(9)"), ElementsAre(testing::_, "9"));
}

TEST_F(UserFunctionTest, AnAggregateTakesEveryClause) {
  EXPECT_THAT(Run("SELECT spell(s ORDER BY s DESC), spell(DISTINCT s ORDER BY s), "
                  "spell(s) FILTER (x = 4) FROM t GROUP BY ROLLUP (k) ORDER BY k"),
              ElementsAre(testing::_, "<bba> <ab> <b>", "<> <> <>", "<bba> <ab> <b>"));
  EXPECT_THAT(Run("SELECT spell(s) OVER (ORDER BY x), spell(s) OVER (ORDER BY x ROWS BETWEEN 1 "
                  "PRECEDING AND 1 FOLLOWING) FROM t ORDER BY x"),
              ElementsAre(testing::_, "<b> <b>", "<b> <bb>", "<bb> <ba>", "<bba> <ba>"));
  EXPECT_THAT(Run("SELECT spell(s) FROM t WHERE false"), ElementsAre(testing::_, "<>"));
  EXPECT_THAT(Run("SELECT sum(length(w)) FROM (SELECT spell('a') AS w FROM range(50000) t(x) "
                  "GROUP BY x % 1000)"),
              ElementsAre(testing::_, "52000"));
}

TEST_F(UserFunctionTest, ATableFunctionGetsItsConstants) {
  const auto echo = [&](const Parameters& given) -> arrow::Result<std::shared_ptr<TableProvider>> {
    ARROW_ASSIGN_OR_RAISE(auto table, ctx_.Sql("SELECT $1 AS a, $extra AS b", given).Collect());
    return TableProvider::FromArrow(table);
  };
  ASSERT_TRUE(ctx_.RegisterTableFunction("range", echo).ok());
  EXPECT_THAT(Run("SELECT range.a, b FROM range(1 + 1, Extra := 'x')"), ElementsAre("a b", "2 x"));
  EXPECT_THAT(Run("FROM range()"), ElementsAre("error extension_failed"));
  EXPECT_THAT(Run("FROM t, range(t.x)"), ElementsAre("error invalid_query"));
}

TEST_F(UserFunctionTest, MisuseIsCodedAndTheSessionGoesOn) {
  const decltype(ScalarFunction::evaluate) bodies[] = {
      [](const auto&) { return arrow::Status::AlreadyExists("which would end a scan early"); },
      [](const auto&) -> ArrayResult { throw std::logic_error("thrown"); },
      [](const auto&) { return nullptr; },
      [](const auto& rows) { return arrow::MakeArrayOfNull(arrow::utf8(), rows.num_rows()); },
      [](const auto& rows) { return rows.column(0)->Slice(1); },
  };
  for (const auto& body : bodies) {
    ASSERT_TRUE(ctx_.RegisterFunction("f", {{arrow::int64()}, arrow::int64(), body}).ok());
    EXPECT_THAT(Run("SELECT f(x) FROM t"), ElementsAre("error extension_failed"));
    EXPECT_THAT(Run("SELECT f(1)"), ElementsAre("error extension_failed"));
    EXPECT_THAT(Run("SELECT CASE WHEN x > 9 THEN f(x) END FROM t LIMIT 1"),
                ElementsAre(testing::_, "NULL"));
  }
  EXPECT_THAT(Run("SELECT spell('!')"), ElementsAre("error extension_failed"));
  EXPECT_THAT(Run("SELECT spell('wrong')"), ElementsAre("error extension_failed"));
  spell_.make_state = [] { return nullptr; };
  ASSERT_TRUE(ctx_.RegisterAggregate("spell", spell_).ok());
  EXPECT_THAT(Run("SELECT spell(s) FROM t"), ElementsAre("error extension_failed"));
  for (const arrow::Status& status :
       {ctx_.RegisterFunction("f", {}), ctx_.RegisterFunction("+", Times(1)),
        ctx_.RegisterFunction("a.b", Times(1)), ctx_.RegisterAggregate("f", {}),
        ctx_.RegisterTableFunction("f", nullptr), ctx_.RegisterCatalog("c", nullptr)})
    EXPECT_EQ(CodeOf(status), "invalid_argument");
  EXPECT_THAT(Run("SELECT twice(2)"), ElementsAre("twice(2)", "4"));
}

TEST(UserFunctionLifetimeTest, NothingOutlivesTheLastFrame) {
  auto token = std::make_shared<int>();
  const std::weak_ptr<int> watched = token;
  std::optional<DataFrame> frame;
  {
    SessionContext ctx;
    ScalarFunction function = Times(2);
    function.evaluate = [held = std::move(token), inner = function.evaluate](const auto& rows) {
      return inner(rows);
    };
    ASSERT_TRUE(ctx.RegisterFunction("twice", std::move(function)).ok());
    frame = ctx.Sql("FROM range(2) t(x)");
    ASSERT_TRUE(
        frame->Filter(frame->Exists() && SqlExpr("(SELECT true)")).CreateTempView("v").ok());
  }
  EXPECT_THAT(LinesOf(frame->Select({SqlExpr("twice(x) AS y")})), ElementsAre("y", "0", "2"));
  frame.reset();
  EXPECT_TRUE(watched.expired());
}

}  // namespace
}  // namespace bowstring
