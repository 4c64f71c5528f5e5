// Completion offers what the binder would accept at the cursor.
#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "slt/slt_file.h"
#include "support/results.h"

namespace bowstring {
namespace {

class CompletionTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(ctx_.Sql(R"(
        CREATE TABLE a (k INT, x INT, s STRUCT(f INT, g STRUCT(h INT)), l STRUCT(m INT)[]);
        CREATE TABLE b (k INT, y INT); CREATE TABLE c ("z z" INT);
        CREATE SCHEMA far; CREATE TABLE far.d (w INT); CREATE MACRO twice(n) AS 2 * n)")
                    .status()
                    .ok());
  }

  // `|` marks the cursor.
  void Expect(std::initializer_list<std::pair<std::string, std::string>> cases) const {
    for (auto [sql, expected] : cases) {
      SCOPED_TRACE(sql);
      const size_t cursor = sql.find('|');
      std::string choices;
      for (const std::string& choice : ctx_.Complete(sql.erase(cursor, 1), cursor).choices)
        choices += (choices.empty() ? "" : " ") + choice;
      EXPECT_EQ(choices, expected);
    }
  }

  SessionContext ctx_;
};

TEST_F(CompletionTest, AnAliasMeansTheNearestRelationOfThatName) {
  Expect({{"SELECT t.| FROM b t WHERE EXISTS (FROM a t)", "k y"},
          {"FROM a t WHERE EXISTS (FROM b AS t WHERE t.|", "k y"},
          {"FROM b t WHERE EXISTS (FROM a WHERE t.|)", "k y"},
          {"FROM a t UNION SELECT t.| FROM b t", "k y"},
          {"FROM a t; SELECT t.| FROM (SELECT 1) t(w)", "w"},
          {"WITH e AS (SELECT y AS v FROM b) SELECT d.| FROM e d", "v"},
          {"UPDATE b t SET y = t.|", "k y"},
          {"SELECT b.|", "k y"},
          {"SELECT b.| FROM b t", ""},
          {"SELECT nope.| FROM (((", ""}});
}

TEST_F(CompletionTest, OffersOnlyWhatIsInScope) {
  Expect({{"FROM a, b JOIN c ON |", R"("z z" b c k y)"},
          {"FROM b, (SELECT | FROM c)", R"("z z" c)"},
          {"FROM b, LATERAL (SELECT | FROM c)", R"("z z" b c k y)"},
          {"FROM b SEMI JOIN c ON true WHERE |", "b k y"},
          {"SELECT k| FROM a, b", "a.k b.k"},
          {"SELECT k| FROM a JOIN b USING (k)", "k"},
          {"FROM a WHERE EXISTS (FROM b WHERE k|", "a.k k"},
          {"FROM a JOIN b USING (|", "k"},
          {"SELECT * EXCLUDE (|) FROM b", "b k y"},
          {"SELECT 1 AS v1, count(*) AS v2 FROM b WHERE v|", "v1 values view"},
          {"SELECT 1 AS q1, count(*) AS q2 FROM b ORDER BY |", "b k q1 q2 y"},
          {"SELECT 1 AS q1, |, 2 AS q2", "q1"},
          {"MERGE INTO a USING b ON true WHEN NOT MATCHED THEN INSERT VALUES (|", "b k y"}});
}

TEST_F(CompletionTest, SeesIntoUnfinishedExpressions) {
  Expect({{"SELECT CASE WHEN t.| FROM b t", "k y"},
          {"SELECT , nullif(t.|) FROM b t WHERE", "k y"},
          {"SELECT lag(t.| FROM b t", "k y"},
          {"SELECT sum(k) OVER (PARTITION BY t.| FROM b t", "k y"},
          {"FROM b t WHERE k BETWEEN t.|", "k y"},
          {"FROM a t, unnest(t.l|", "l"},
          {"SELECT s.| FROM a", "f g"},
          {"SELECT a.s.g.| FROM a", "h"},
          {"SELECT l[1].| FROM a", "m"},
          {"SELECT list_transform(l, e -> e.| FROM a", "m"},
          {"SELECT list_transform([1], y -> |) FROM b", "b b.y k y"},
          {"CREATE MACRO m(p, q) AS p + |", "p q"},
          {"CREATE TABLE e (u INT, v INT CHECK (|", "u v"}});
}

TEST_F(CompletionTest, OffersTablesAndTheirColumnsWhereThoseBelong) {
  Expect({{"WITH e AS (FROM a) FROM |", "a b c e far.d"},
          {"WITH e AS (FROM |), f AS (FROM a) FROM f", "a b c far.d"},
          {"FROM public.|", "a b c"},
          {"FROM a JOIN far.|", "d"},
          {"CREATE TABLE fresh (v INT); FROM fre|", "fresh"},
          {"FROM read_p|", "read_parquet"},
          {"INSERT INTO |", "a b c far.d"},
          {"INSERT INTO b (k, |", "k y"},
          {"UPDATE b SET |", "k y"},
          {"ALTER TABLE b RENAME |", "k y"}});
}

TEST_F(CompletionTest, KnowsWhatAWordIs) {
  Expect({{"SEL|", "SELECT"},
          {"FROM a gro|", "group"},
          {"SELECT twi|", "twice"},
          {"SELECT 1::varc|", "varchar"},
          {R"(SELECT c."z | FROM c)", R"("z z")"},
          {"SELECT b.y|z FROM b", "y"},
          {"FROM b -- it's\nWHERE b.|", "k y"},
          {"FROM b -- b.|", ""},
          {"FROM b /* b.| */", ""},
          {"FROM b WHERE 'b.|'", ""}});
}

// The oracle is the statement itself: it runs, so each of its qualified columns is in scope.
TEST(CompletionOfCasesTest, OffersTheColumnThatIsWritten) {
  int offered = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/names")) {
    // Neither the keys of a JSON document nor other engines' spellings are offered.
    if (entry.path().stem() == "json_keys" || entry.path().stem() == "other_spellings") continue;
    SessionContext ctx;
    for (const SltRecord& record : ReadSlt(entry.path())) {
      if (record.command.starts_with("statement error")) continue;
      const std::string& sql = record.sql;
      // A macro's parameter has no type yet, and so no fields.
      const bool is_tried = sql.size() < 300 && !sql.starts_with("CREATE MACRO");
      for (size_t at = 1; is_tried && at + 1 < sql.size(); ++at) {
        if (at % 3 == 0) EXPECT_LE(ctx.Complete(sql.substr(0, at), at).begin, at);
        // A dot in quotes parts no names.
        if (sql[at] != '.' || sql.find_first_of("'\"`") != std::string::npos ||
            std::islower(sql[at - 1]) == 0 || std::islower(sql[at + 1]) == 0)
          continue;
        const size_t end = sql.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at + 1);
        if (end != std::string::npos && (sql[end] == '(' || sql[end] == '.')) continue;
        const std::string name = sql.substr(at + 1, end - at - 1);
        EXPECT_THAT(ctx.Complete(sql, at + 1).choices, testing::Contains(testing::StrCaseEq(name)))
            << sql << " at " << at;
        ++offered;
      }
      std::ignore = ctx.Sql(sql);
    }
  }
  EXPECT_GT(offered, 400);
}

}  // namespace
}  // namespace bowstring
