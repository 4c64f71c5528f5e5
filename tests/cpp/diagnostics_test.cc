// What a diagnostic says, and how it is drawn.
#include <gmock/gmock.h>

#include "support/results.h"

namespace bowstring {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DiagnosticsTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(CodeOf(ctx_.Sql(R"(
      CREATE TABLE a (id INT, name VARCHAR, "x.y" INT, place STRUCT(city VARCHAR));
      CREATE TABLE b (id INT, total INT, "Order" INT);
      CREATE TABLE "2024.q1" (n INT);
      CREATE SCHEMA s; CREATE TABLE s.a (id INT, val INT, "Val" INT);)")
                         .status()),
              "ok");
  }

  Diagnostic Fault(const std::string& sql) {
    return Diagnostic::From(ctx_.Sql(sql).Collect().status());
  }

  // The SQL as each fix leaves it, which must run.
  Lines Mended(const std::string& sql) {
    Lines all;
    for (const Fix& fix : Fault(sql).fixes) {
      all.push_back(
          std::string(sql).replace(fix.span.begin, fix.span.end - fix.span.begin, fix.replacement));
      EXPECT_EQ(CodeOf(ctx_.Sql(all.back()).Collect().status()), "ok") << all.back();
    }
    return all;
  }

  // What each fix writes.
  Lines Offered(const std::string& sql) {
    Mended(sql);
    Lines all;
    for (const Fix& fix : Fault(sql).fixes) all.push_back(fix.replacement);
    return all;
  }

  SessionContext ctx_;
};

TEST_F(DiagnosticsTest, MarksLineUpUnderTabsAndWideCharacters) {
  EXPECT_EQ(Fault("SELECT 1,\n\t'日本\x01', \"é界\"").Render(),
            "error[unknown_column]: no column is named \"é界\"\n"
            "2 |     '日本\\x01', \"é界\"\n"
            "  |                 ^^^^^\n"
            "  hint: a string is written in single quotes: 'é界'");
}

TEST_F(DiagnosticsTest, ALongLineIsCutRoundItsMark) {
  const std::string padding(500, ' ');
  const std::string text = Fault("SELECT" + padding + "nope" + padding + "FROM b").Render();
  EXPECT_THAT(text, HasSubstr("| ..." + std::string(60, ' ') + "nope"));
  EXPECT_THAT(text, HasSubstr("...\n  | " + std::string(63, ' ') + "^^^^\n"));
}

TEST_F(DiagnosticsTest, EveryCandidateIsSpeltAsShortlyAsItCanBe) {
  EXPECT_THAT(Offered(R"(SELECT id FROM a, s.a, b "my b")"),
              ElementsAre("public.a.id", "s.a.id", R"("my b".id)"));
  EXPECT_THAT(Offered("SELECT VAL FROM s.a"), ElementsAre("val", "Val"));
  EXPECT_THAT(Offered("SELECT id FROM a JOIN b USING (id), b c"), ElementsAre("a.id", "c.id"));
  EXPECT_THAT(Offered("SELECT (SELECT id FROM \"2024.q1\" a) FROM a, b"),
              ElementsAre("public.a.id", "b.id"));
  EXPECT_THAT(Offered("SELECT 1 FROM (SELECT a.id, b.id FROM a, b ORDER BY id)"),
              ElementsAre("a.id", "b.id"));
  std::string many = "SELECT id FROM b t0";
  for (int i = 1; i < 20; ++i) many += ", b t" + std::to_string(i);
  EXPECT_EQ(Offered(many).size(), 20);
}

TEST_F(DiagnosticsTest, ATypoGetsTheNearestNames) {
  EXPECT_THAT(Offered("SELECT nmae FROM a"), ElementsAre("name"));
  EXPECT_THAT(Offered("SELECT idd FROM a, b"), ElementsAre("a.id", "b.id"));
  EXPECT_THAT(Offered("SELECT b.ordr FROM b"), ElementsAre("\"Order\""));
  EXPECT_THAT(Offered("SELECT a.total FROM a, b"), ElementsAre("b.total"));
  EXPECT_THAT(Offered("SELECT c.total FROM a, b"), ElementsAre("b"));
  EXPECT_THAT(Offered("SELECT place.citi FROM a"), ElementsAre("city"));
  EXPECT_THAT(Offered("SELECT uper(name) FROM a"), ElementsAre("upper"));
  EXPECT_THAT(Offered("SELECT sm(id) FROM a"), ElementsAre("sum", "sem"));
  EXPECT_THAT(Offered("SELECT city FROM a"), ElementsAre("place.city"));
  EXPECT_THAT(Offered("FROM rnage(3)"), ElementsAre("range"));
  EXPECT_THAT(Offered("WITH people AS (FROM a) FROM peple"), ElementsAre("people"));
  EXPECT_THAT(Offered("SELECT id + 1 AS later FROM b ORDER BY latter"), ElementsAre("later"));
}

TEST_F(DiagnosticsTest, AWideSchemaIsNeverListed) {
  arrow::FieldVector fields;
  for (int i = 0; i < 1000; ++i)
    fields.push_back(arrow::field("column" + std::to_string(i), arrow::int32()));
  fields.push_back(arrow::field("nest", arrow::struct_(fields)));
  ASSERT_TRUE(ctx_.RegisterTable("wide", *arrow::Table::MakeEmpty(arrow::schema(fields))).ok());
  for (const char* sql : {"SELECT zzz FROM wide", "SELECT column FROM wide",
                          "SELECT nest.zzz FROM wide", "FROM wide x, wide y"})
    EXPECT_LT(Fault(sql).Render().size(), 700) << sql;
  EXPECT_EQ(Mended("SELECT x.* EXCEPT (nest), y.* EXCEPT (nest) FROM wide x, wide y").size(), 2);
  EXPECT_EQ(Fault("SELECT zzz FROM b").detail, "the columns are id, total, \"Order\"");
}

TEST_F(DiagnosticsTest, ANameOutOfReachSaysWhy) {
  const std::tuple<const char*, const char*, Lines> cases[] = {
      {"SELECT b.id FROM b x, b y", "hidden by its alias", {"x", "y"}},
      {"SELECT b.total FROM (FROM b) q", "an alias hides", {"q.total"}},
      {"SELECT b.total FROM (FROM a JOIN b USING (id)) q", "an alias hides", {"q.total"}},
      {"SELECT total FROM b q(i, t)", "an alias hides", {"t"}},
      {"SELECT total FROM (SELECT id FROM b) q", "does not select it", {}},
      {"WITH q AS (SELECT id FROM b) SELECT q.total FROM q, b", "does not select it", {}},
      {"FROM a, (SELECT a.id + 1 AS n) q", "LATERAL", {"LATERAL ("}},
      {"FROM a FULL JOIN (SELECT name AS n) q ON true", "cannot be LATERAL", {}},
      {"SELECT 1 FROM a, b JOIN s.a c ON a.name = 'x'", "ON sees only", {}},
      {"SELECT 1 FROM a JOIN s.a c ON total = 1 JOIN b ON true", "ON sees only", {}},
      {"SELECT a.id FROM a UNION SELECT b.id FROM b ORDER BY a.id", "union", {"id"}},
      {"SELECT b.total FROM a SEMI JOIN b USING (id)", "semi or anti", {}},
      {"SELECT n + 1, id AS n FROM b", "only after the item", {}},
      {"FROM a WHERE name = \"Ada\"", "single quotes", {"'Ada'"}},
      {"SELECT (SELECT a.name FROM b t) FROM a t", "inner relation", {}},
      {"WITH w AS (FROM w) FROM w", "RECURSIVE", {}},
      {"FROM a WHERE name = Ada", "single quotes", {"'Ada'"}},
      {"SELECT a.x.y FROM a", "double quotes", {"a.\"x.y\""}},
      {"SELECT x.y FROM a", "double quotes", {"\"x.y\""}},
      {"SELECT \"b.id\" FROM b", "a qualified name", {"b.id"}},
      {"FROM \"2024\".q1", "double quotes", {"\"2024.q1\""}},
      {"FROM \"examples/data/teams.csv\"", "single quotes", {"'examples/data/teams.csv'"}},
  };
  for (const auto& [sql, reason, fixes] : cases) {
    EXPECT_THAT(Fault(sql).Render(), HasSubstr(reason));
    EXPECT_EQ(Offered(sql), fixes) << sql;
  }
}

TEST_F(DiagnosticsTest, ClashingOutputsAreMendedInPlace) {
  EXPECT_THAT(
      Offered("SELECT * FROM b JOIN s.a ON true"),
      ElementsAre(R"(b.id, b.total, b."Order", a.id AS a_id, a.val, a.Val)", "* EXCEPT (a.id)"));
  EXPECT_THAT(Mended("SELECT a.id, (b.id), /* kept */ 1 AS id FROM a, b LIMIT 1"),
              ElementsAre("SELECT a.id, (b.id) AS b_id, /* kept */ 1 AS id_2 FROM a, b LIMIT 1"));
  EXPECT_THAT(Offered("SELECT * EXCLUDE total REPLACE (1 AS val) FROM b, s.a"),
              ElementsAre("* EXCEPT (total, a.id) REPLACE (1 AS val), a.id AS a_id",
                          "* EXCEPT (total, a.id) REPLACE (1 AS val)"));
  EXPECT_EQ(Mended("FROM a, b WHERE true").at(1), "FROM a, b SELECT * EXCEPT (b.id) WHERE true");
  EXPECT_THAT(Offered("SELECT * FROM (SELECT 1 AS x, 2 AS x)"), ElementsAre(") AS q1(x, x_2)"));
  EXPECT_EQ(Fault("CREATE TABLE c AS FROM a, b").fixes.size(), 2);
}

TEST_F(DiagnosticsTest, NoFixMovesAColumnThatGoesByPosition) {
  for (const char* sql : {"FROM a, b ORDER BY 6", "SELECT DISTINCT * FROM a, b ORDER BY b.id",
                          "FROM a, b UNION ALL FROM a, b"})
    EXPECT_THAT(Offered(sql), ElementsAre(testing::Not(HasSubstr("EXCEPT")))) << sql;
}

TEST_F(DiagnosticsTest, AFramesErrorNamesTheFirstStepThatFailedAndItsCaller) {
  const DataFrame b = ctx_.Table("b");
  const uint32_t line = __LINE__ + 1;
  const DataFrame failed = b.Select({"id"}).Filter(Col("total") > 1);
  const Diagnostic fault = Diagnostic::From(b.Filter(failed.Limit(1).Exists()).Distinct().status());
  EXPECT_EQ(std::tie(fault.step, fault.file, fault.line), std::tuple("filter", __FILE__, line));
  EXPECT_THAT(fault.Render(), HasSubstr("step: filter, at " __FILE__));
  EXPECT_EQ(fault.detail, "an earlier step has left out b.total");
  EXPECT_THAT(Diagnostic::From(b.Union(b).Select({"b.id"}).status()).detail, HasSubstr("union"));
  EXPECT_EQ(Diagnostic::From(b.Rename("total", "sum").Drop({"total"}).status()).hint, "write sum");
  EXPECT_EQ(Diagnostic::From(b.GroupBy({"no"}).Aggregate({}).status()).step, "aggregate");
  EXPECT_EQ(Diagnostic::From(ctx_.Table("no").As("x").status()).step, "table");
}

}  // namespace
}  // namespace bowstring
