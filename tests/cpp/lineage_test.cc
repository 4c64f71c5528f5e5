// Lineage of what only the API can make, its metadata, and pictures. See also sql/lineage.slt.
#include <arrow/util/key_value_metadata.h>
#include <gmock/gmock.h>

#include "common/collections.h"
#include "support/results.h"
#include "support/scratch_folder.h"

namespace bowstring {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Lines LineageLines(const DataFrame& frame) {
  return Map(frame.Lineage().ValueOrDie(), [](const ColumnLineage& column) {
    return column.name + ": " +
           JoinTexts(Map(column.sources, std::mem_fn(&SourceColumn::ToString)));
  });
}

std::string Stored(const arrow::Schema& schema) {
  const auto& metadata = schema.field(0)->metadata();
  return metadata ? metadata->Get("bowstring.lineage").ValueOr("none") : "none";
}

class LineageTest : public testing::Test {
 protected:
  DataFrame Nameless(const std::string& sql) { return ctx_.FromArrow(*ctx_.Sql(sql).Collect()); }

  SessionContext ctx_;
  DataFrame people_ = Nameless("SELECT 1 AS id, 'Ada' AS name");
  ScratchFolder folder_;
};

TEST_F(LineageTest, NamelessDataTakesTheNameOfItsView) {
  for (const char* name : {"t1", "t2"}) ASSERT_EQ(CodeOf(people_.CreateTempView(name)), "ok");
  EXPECT_THAT(LineageLines(ctx_.Sql("SELECT a.id, b.name FROM t1 a, t2 b")),
              ElementsAre("id: t1.id", "name: t2.name"));
  EXPECT_THAT(LineageLines(people_.As("p").Select({"id"})), ElementsAre("id: t1.id"));

  const DataFrame sums = ctx_.Table("t2")
                             .CrossJoin(Nameless("SELECT 2 AS n"))
                             .Select({"name", (Col("id") + Col("n")).As("total")});
  ASSERT_EQ(CodeOf(sums.CreateTempView("sums")), "ok");
  EXPECT_THAT(LineageLines(ctx_.Table("sums").As("s")),
              ElementsAre("name: t2.name", "total: sums.total, t2.id"));
}

TEST_F(LineageTest, OtherwiseItHasItsAliasUnlessThatIsATables) {
  EXPECT_THAT(LineageLines(people_.Select({"id"})), ElementsAre("id: id"));
  const DataFrame aliased = people_.As("p").Select({"id"});
  EXPECT_THAT(LineageLines(aliased), ElementsAre("id: p.id"));
  ASSERT_EQ(CodeOf(ctx_.Sql("CREATE TABLE p (id INTEGER)").status()), "ok");
  EXPECT_THAT(LineageLines(aliased), ElementsAre("id: id"));
}

TEST_F(LineageTest, FilesAreNamedByPathAndCachingLosesNothing) {
  const std::string path = folder_ / "a.csv";
  ASSERT_EQ(CodeOf(people_.WriteCsv(path)), "ok");
  const DataFrame frame = ctx_.ReadCsv(path).Select({Col("id").As("k"), Expr(1).As("one")});
  EXPECT_THAT(LineageLines(frame), ElementsAre("k: '" + path + "'.id", "one: "));
  EXPECT_EQ(LineageLines(frame.Cache().As("c")), LineageLines(frame));
}

TEST_F(LineageTest, SharedValuesAreFollowedOnce) {
  // There are 2^300 ways back to the sources.
  DataFrame frame = Nameless("SELECT 1 AS a, 2 AS b");
  for (int i = 0; i < 300; ++i)
    frame = frame.Select({(Col("a") + Col("b")).As("a"), (Col("a") - Col("b")).As("b")});
  EXPECT_THAT(LineageLines(frame), ElementsAre("a: a, b", "b: a, b"));
}

TEST_F(LineageTest, TheSettingStoresSourcesOnEveryWayOut) {
  ASSERT_EQ(CodeOf(people_.CreateTable("\"a\"\"b\"")), "ok");
  const DataFrame frame = ctx_.Sql(R"(SELECT t.name || t.id AS tag FROM "a""b" t)");
  EXPECT_EQ(Stored(*(*frame.Collect())->schema()), "none");

  ASSERT_EQ(CodeOf(ctx_.Set("lineage_metadata", "true")), "ok");
  const std::string expected = R"(["\"a\"\"b\".id", "\"a\"\"b\".name"])";
  EXPECT_EQ(Stored(*(*frame.Collect())->schema()), expected);
  EXPECT_EQ(Stored(*(*(*frame.Stream())->Next())->schema()), expected);
  for (const char* name : {"out.parquet", "out.arrow"}) {
    const std::string path = folder_ / name;
    ASSERT_EQ(CodeOf(frame.WriteFile(path)), "ok");
    EXPECT_EQ(Stored(*(*SessionContext().ReadFile(path).Collect())->schema()), expected);
    EXPECT_EQ(Stored(*(*ctx_.ReadFile(path).Collect())->schema()), "[\"'" + path + "'.tag\"]");
  }
}

TEST_F(LineageTest, PicturesEscapeNames) {
  const DataFrame frame =
      people_.As("p").Select({Call("upper", {Col("name")}).As("\"];\\N&lt;\n")});
  const std::string lineage = *frame.LineageGraphviz();
  EXPECT_THAT(lineage, HasSubstr(R"(r0 [label="\"];\\N&amp;lt;\\n",)"));
  EXPECT_THAT(lineage, HasSubstr("label=\"p\";\n    s0 [label=\"name\"];"));
  EXPECT_THAT(lineage, HasSubstr("s0 -> r0;"));
  const std::string plan = *frame.ExplainGraphviz();
  EXPECT_THAT(plan, HasSubstr(R"(\"\"\"];\\N&amp;lt;\\n\")"));
  EXPECT_THAT(plan, HasSubstr("n2 -> n1;"));
}

TEST_F(LineageTest, ExplainDrawsTheSamePictures) {
  const std::string query = "SELECT x FROM range(3) t(x) WHERE x > 1";
  const auto drawn = [&](const std::string& form) {
    const Lines lines = LinesOf(ctx_.Sql(form + query));
    return JoinTexts({lines.begin() + 1, lines.end()}, "\n") + "\n";
  };
  EXPECT_EQ(drawn("EXPLAIN GRAPHVIZ "), *ctx_.Sql(query).ExplainGraphviz());
  EXPECT_EQ(drawn("EXPLAIN LINEAGE GRAPHVIZ "), *ctx_.Sql(query).LineageGraphviz());
}

}  // namespace
}  // namespace bowstring
