// Queries that are too deep, too large or only long.
#include "common/limits.h"

#include <arrow/record_batch.h>
#include <gmock/gmock.h>
#include <pthread.h>

#include "common/collections.h"
#include "support/results.h"

namespace bowstring {
namespace {

using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr size_t kKiB = 1024;
// Enough for the frames of a build with sanitizers.
constexpr size_t kAmpleStack = size_t{256} << 20;

void OnStack(size_t bytes, std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, bytes), 0);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// In the nth copy, from 1, # stands for n and @ for n - 1.
std::string Repeat(size_t count, std::string_view text) {
  std::string all;
  for (size_t n = 1; n <= count; ++n) {
    for (const char c : text)
      all += c == '#' || c == '@' ? std::to_string(c == '#' ? n : n - 1) : std::string(1, c);
  }
  return all;
}

std::string Nest(size_t count, std::string_view open, const std::string& core,
                 std::string_view close) {
  return Repeat(count, open) + core + Repeat(count, close);
}

template <typename T, typename Step>
T Iterate(size_t count, T value, Step step) {
  for (int64_t n = 1; std::cmp_less_equal(n, count); ++n) value = step(value, n);
  return value;
}

std::string Answer(const DataFrame& frame) { return LinesOf(frame).back(); }

class LimitsTest : public testing::Test {
 protected:
  LimitsTest() { EXPECT_TRUE(ctx_.Sql("CREATE TABLE t AS SELECT 1 AS x").status().ok()); }

  DataFrame Select(const std::string& item) { return ctx_.Sql("SELECT " + item + " FROM t"); }
  DataFrame T() const { return ctx_.Table("t"); }

  struct Deep {
    std::function<DataFrame()> make;
    std::string answer;
  };

  // Makers of deep frames that are within the limits.
  std::vector<Deep> DeepFrames() {
    const auto sql = [this](const std::string& text) {
      return [=, this] { return ctx_.Sql(text); };
    };
    const auto item = [&](const std::string& text) { return sql("SELECT " + text + " FROM t"); };
    const auto steps = [this](size_t count, auto step) {
      return [=, this] { return Iterate(count, T(), step); };
    };
    return {
        {item(Nest(990, "abs(", "x", ")")), "1"},
        {item(Nest(990, "CASE WHEN x > 0 THEN ", "x", " END")), "1"},
        {item(Nest(245, "(x = 2 OR (x = 1 AND ", "x > 0", "))")), "true"},
        {item("x" + Repeat(3000, " + x")), "3001"},
        {item("len(" + Nest(64, "[", "x", "]") + "::VARCHAR)"), "129"},
        {item(Nest(40, "(SELECT max(x) FROM t WHERE x = ", "1", ")")), "1"},
        {sql(Nest(250, "SELECT x + 1 AS x FROM (", "FROM t", ")")), "251"},
        {sql("SELECT t.x FROM t" + Repeat(150, " LEFT JOIN t t# ON t#.x = t.x")), "1"},
        {sql("SELECT t0.x FROM t t0" + Repeat(150, " JOIN t t#") + Repeat(150, " ON true")), "1"},
        {sql("FROM t" + Repeat(120, " UNION FROM t UNION ALL FROM t") + " LIMIT 1"), "1"},
        {steps(1900, [](auto& rows, int64_t) { return rows.WithColumn("x", Col("x") + 1); }),
         "1901"},
        {steps(600, [](auto& rows, int64_t) { return rows.Distinct().Sort({"x"}); }), "1"},
    };
  }

  SessionContext ctx_;
};

TEST_F(LimitsTest, DeepQueriesRunOnAnAmpleStack) {
  OnStack(kAmpleStack, [&] {
    for (const auto& [make, answer] : DeepFrames()) EXPECT_EQ(Answer(make()), answer);
  });
}

TEST_F(LimitsTest, ASmallStackGivesTheAnswerOrARefusal) {
  for (const auto& [make, answer] : DeepFrames()) {
    const auto right_or_refused = AnyOf(answer, "error limit_exceeded");
    std::optional<DataFrame> frame;
    OnStack(kAmpleStack, [&] { frame = make(); });
    for (const size_t stack : {224 * kKiB, 1024 * kKiB}) {
      OnStack(stack, [&] {
        EXPECT_THAT(Answer(make()), right_or_refused);
        EXPECT_THAT(Answer(*frame), right_or_refused);
        EXPECT_NE(frame->plan()->ToString(), "");
        for (const Status& status : {frame->ToSql().status(), frame->Lineage().status(),
                                     frame->ExplainGraphviz().status()})
          EXPECT_THAT(CodeOf(status), AnyOf("ok", "limit_exceeded"));
      });
    }
    OnStack(224 * kKiB, [&] { frame.reset(); });
  }
}

TEST_F(LimitsTest, LongLinesOfOwnersAreDestroyedOnASmallStack) {
  std::optional<Expr> sum =
      Iterate(20'000, Col("x"), [](const Expr& e, int64_t n) { return e + n; });
  std::optional<DataFrame> renamed =
      Iterate(20'000, T(), [](const DataFrame& rows, int64_t) { return rows.As("a"); });
  EXPECT_EQ(Answer(T().Select({*sum})), "error limit_exceeded");
  EXPECT_EQ(Answer(*renamed), "1");
  OnStack(224 * kKiB, [&] {
    sum.reset();
    renamed.reset();
  });
}

TEST_F(LimitsTest, EachLimitIsNamedWhenItIsPassed) {
  using namespace limits;
  const auto expect = [](const DataFrame& frame, const SizeLimit& limit) {
    const Diagnostic failure = Diagnostic::From(frame.status());
    EXPECT_EQ(failure.code, ErrorCode::kLimitExceeded) << limit.what;
    EXPECT_THAT(failure.message, HasSubstr(Concat(limit.most, " ", limit.what)));
  };
  OnStack(kAmpleStack, [&] {
    expect(Select(Nest(1001, "(", "x", ")")), kNesting);
    expect(Select(Repeat(1001, "NOT ") + "true"), kNesting);
    expect(Select("x" + Repeat(1001, "::INT")), kNesting);
    expect(Select("x" + Repeat(10'001, " + x")), kChain);
    expect(ctx_.Sql(Nest(257, "FROM (", "FROM t", ")")), kQueryNesting);
    expect(Select("NULL::INT" + Repeat(65, "[]")), kTypeNesting);
    expect(Select(Nest(65, "[", "x", "]")), kTypeNesting);
    expect(ctx_.Sql("FROM t GROUP BY " + Nest(33, "GROUPING SETS (", "x", ")")), kGroupingNesting);
    expect(ctx_.Sql("FROM t GROUP BY ROLLUP (x" + Repeat(4096, ", x") + ")"), kGroupingSets);
    expect(ctx_.Sql("SELECT *" + Repeat(100, ", *") + " FROM (SELECT 1" + Repeat(999, ", 1") + ")"),
           kColumns);
    expect(Iterate(2000, T(), [](auto& rows, int64_t) { return rows.Limit(1); }), kPlanDepth);
    expect(Select("x AS a0" + Repeat(3, ", a@" + Repeat(5000, " + x") + " AS a#")),
           kExpressionDepth);

    expect(Select("x AS a0" + Repeat(64, ", a@ + a@ AS a#")), kExpressionNodes);
    expect(T().Select({Iterate(64, Col("x"), [](auto& e, int64_t) { return e * e; })}),
           kExpressionNodes);
    expect(ctx_.Sql(Nest(64, "SELECT {a: x, b: x} AS x FROM (", "FROM t", ")")), kTypeFields);
    expect(Iterate(64, T(), [](auto& rows, int64_t) { return rows.UnionAll(rows); }), kPlanSteps);
    expect(Select("x AS a0" + Repeat(19, ", a@ + a@ AS a#") + Repeat(10, ", a19 AS b#")),
           kPlanTerms);

    expect(ctx_.Sql("SELECT" + std::string(kStatementBytes.most, ' ') + "1"), kStatementBytes);
  });
}

TEST_F(LimitsTest, AScriptGoesOnAfterAStatementOfTooManyTokens) {
  Script script = ctx_.OpenScript(std::string(limits::kStatementTokens.most + 1, '?') + "; FROM t");
  EXPECT_EQ(Answer(*script.Next()), "error limit_exceeded");
  EXPECT_EQ(Answer(*script.Next()), "1");
}

TEST_F(LimitsTest, ViewsNestOnlySoDeep) {
  // Created from the top down, as each is planned when it is created.
  for (size_t n = 0; n <= 200; ++n)
    ASSERT_TRUE(ctx_.Sql(Concat("CREATE VIEW v", n, " AS FROM t")).status().ok());
  for (size_t n = 200; n > 0; --n)
    ASSERT_TRUE(ctx_.Sql(Concat("CREATE OR REPLACE VIEW v", n, " AS FROM v", n - 1)).status().ok());
  OnStack(kAmpleStack, [&] {
    EXPECT_EQ(Answer(ctx_.Table("v199")), "1");
    EXPECT_EQ(Answer(ctx_.Table("v200")), "error limit_exceeded");
  });
  OnStack(224 * kKiB, [&] { EXPECT_EQ(Answer(ctx_.Table("v199")), "error limit_exceeded"); });
}

TEST_F(LimitsTest, WhatIsUsedTwiceOnEachLevelNeedNotDouble) {
  OnStack(kAmpleStack, [&] {
    EXPECT_EQ(Answer(ctx_.Sql("WITH c0 AS (SELECT x + 0 AS x FROM t)" +
                              Repeat(50,
                                     ", c# AS (SELECT a.x FROM c@ a, c@ b WHERE a.x = b.x AND "
                                     "a.x < # + 1 AND b.x <> -#)") +
                              " FROM c50")),
              "1");
    EXPECT_EQ(Answer(Select("(" + Nest(50, "SELECT x * x AS x FROM (", "FROM t", ")") + ")")), "1");
    EXPECT_EQ(Answer(Select(Nest(50, "(", "x", ", x)") + " <= " + Nest(50, "(", "1", ", 1)"))),
              "true");
    EXPECT_EQ(Answer(ctx_.Sql(Nest(30, "SELECT count(*) FROM range((", "FROM t", "))"))), "1");
    EXPECT_EQ(Answer(ctx_.Sql("CREATE VIEW v0 AS FROM t;" +
                              Repeat(40, "CREATE VIEW v# AS WITH unread AS (FROM v@) FROM v@;") +
                              "FROM v40")),
              "1");
  });
}

TEST_F(LimitsTest, LongFlatSqlIsNotNesting) {
  const auto count = [&](const std::string& condition) {
    return Answer(ctx_.Sql("SELECT count(*) FROM range(-5, 6) r(x) WHERE " + condition));
  };
  OnStack(kAmpleStack, [&] {
    EXPECT_EQ(count("x = 0" + Repeat(10'000, " OR x = #")), "6");
    EXPECT_EQ(count("x <> 0" + Repeat(10'000, " AND x <> #")), "5");
    EXPECT_EQ(count("x IN (0" + Repeat(100'000, ", #") + ")"), "6");
    EXPECT_EQ(Answer(Select("x" + Repeat(5000, " + # - x"))), "12497501");
    EXPECT_EQ(Answer(Select("'>'" + Repeat(5000, " || x || '#'"))), ">" + Repeat(5000, "1#"));
    EXPECT_EQ(Answer(Select("'>'" + Repeat(50, " || x") + " || NULL || x")), "NULL");
    EXPECT_EQ(Answer(Select("CASE 10000 * x" + Repeat(10'000, " WHEN # THEN @") + " END")), "9999");
    EXPECT_EQ(
        Answer(ctx_.Sql("SELECT sum(v) FROM (VALUES (0)" + Repeat(100'000, ", (#)") + ") s(v)")),
        "5000050000");
    EXPECT_EQ(Answer(ctx_.Sql("SELECT sum(x) FROM (FROM t" +
                              Repeat(1000, " UNION ALL SELECT max(x + @) FROM t") + ")")),
              "500501");
  });
}

TEST_F(LimitsTest, ChainsBuiltInLoopsAreNotNesting) {
  const Expr x = Col("x");
  OnStack(kAmpleStack, [&] {
    const Expr left = Iterate(10'000, x == 0, [&](auto& e, int64_t n) { return e || x == n; });
    const Expr right = Iterate(10'000, x != 0, [&](auto& e, int64_t n) { return x != -n && e; });
    const Expr sum = Iterate(10'000, x, [](auto& e, int64_t n) { return e + n; });
    EXPECT_EQ(Answer(T().Filter(left).Filter(right).Select({sum})), "50005001");
    EXPECT_EQ(left.ToString(), "x = 0" + Repeat(10'000, " OR x = #"));
    EXPECT_EQ(*Iterate(1000, T(), [&](auto& rows, int64_t) { return rows.UnionAll(T()); }).Count(),
              1001);
  });
  EXPECT_EQ((((x + 1) * 2 - 3) / (x - (x - 4))).ToString(), "((x + 1) * 2 - 3) / (x - (x - 4))");
}

// The function is called where a constant is computed: for the first query when it is bound, and
// for the second when it is optimized.
TEST_F(LimitsTest, AnInterruptStopsPlanning) {
  int calls = 0;
  ScalarFunction stop{.argument_types = {arrow::int32()}, .result_type = arrow::int32()};
  stop.evaluate = [&](const arrow::RecordBatch& arguments) {
    ++calls;
    ctx_.Interrupt();
    return arguments.column(0);
  };
  ASSERT_TRUE(ctx_.RegisterFunction("stop", stop).ok());
  EXPECT_EQ(CodeOf(Select("0" + Repeat(100, ", stop(#)")).status()), "cancelled");
  EXPECT_EQ(CodeOf(Select("0" + Repeat(100, ", stop(coalesce(#, 0))")).Explain().status()),
            "cancelled");
  EXPECT_EQ(CodeOf(T().Select({Call("stop", {1}), Call("stop", {2})}).status()), "cancelled");
  EXPECT_EQ(calls, 3);
  EXPECT_THAT(LinesOf(T()), ElementsAre("x", "1"));
}

}  // namespace
}  // namespace bowstring
