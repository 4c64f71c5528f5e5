// What ToSql writes, and what it refuses. The .slt suite shows that queries keep their answers.
#include <fstream>
#include <regex>

#include <arrow/array.h>
#include <gmock/gmock.h>

#include "common/error.h"
#include "functions/registry.h"
#include "support/results.h"
#include "support/scratch_folder.h"

namespace bowstring {
namespace {

using testing::HasSubstr;

std::shared_ptr<arrow::Table> Rows(const std::string& sql) {
  return *SessionContext().Sql(sql).Collect();
}

class ToSqlTest : public testing::Test {
 protected:
  DataFrame Create(const std::string& name, const std::string& rows) {
    EXPECT_EQ(CodeOf(ctx_.Sql("CREATE TABLE " + name + " AS VALUES " + rows).status()), "ok");
    return ctx_.Table(name.substr(0, name.find('(')));
  }

  // Also checks that it gives the frame's rows, in their order.
  std::string Written(const DataFrame& frame) {
    std::string sql = CheckedSql(ctx_, frame);
    EXPECT_EQ(CodeOf(frame.Collect().status()), "ok");
    EXPECT_EQ(LinesOf(ctx_.Sql(sql)), LinesOf(frame)) << sql;
    return sql;
  }

  static std::string Refusal(const DataFrame& frame) { return CodeOf(frame.ToSql().status()); }

  std::string File(const std::string& name, const std::string& text) const {
    std::string path = folder_ / name;
    std::ofstream(path) << text;
    return path;
  }

  SessionContext ctx_{{.threads = 1}};
  DataFrame staff_ = Create("staff(id, boss, pay)", "(1, NULL, 30.5), (2, 1, 20.0), (3, 1, 10.0)");
  ScratchFolder folder_;
};

TEST_F(ToSqlTest, StepsMergeIntoOneSelect) {
  EXPECT_EQ(Written(staff_), "SELECT *\nFROM staff");
  EXPECT_EQ(Written(staff_.WithColumn("twice", Col("pay") * 2)
                        .Sort({Col("id").Desc()})
                        .Filter(Col("twice") > 30)
                        .Limit(5)),
            "SELECT *, pay * 2 AS twice\nFROM staff\nWHERE pay * 2 > 30\nORDER BY id DESC NULLS "
            "FIRST\nLIMIT 5");
  EXPECT_EQ(Written(staff_.GroupBy({"boss"}).Aggregate({Count().As("n")}).Filter(Col("n") > 1)),
            "SELECT boss, count(*) AS n\nFROM staff\nGROUP BY boss\nHAVING count(*) > 1");
  EXPECT_EQ(Written(staff_.Sort({"pay"}).Sort({"boss"}).Select({"id"})),
            "SELECT id\nFROM staff\nORDER BY boss ASC NULLS LAST, pay ASC NULLS LAST");
}

TEST_F(ToSqlTest, GroupingSetsHaveTheirShortForms) {
  const std::vector<SelectItem> keys = {"boss", "id"}, count = {Count()};
  EXPECT_THAT(*staff_.Rollup(keys).Aggregate(count).ToSql(), HasSubstr("BY ROLLUP (boss, id)"));
  EXPECT_THAT(*staff_.Cube(keys).Aggregate(count).ToSql(), HasSubstr("BY CUBE (boss, id)"));
}

TEST_F(ToSqlTest, AStepThatSqlWouldTakeEarlierGetsASubquery) {
  EXPECT_EQ(Written(staff_.Limit(2).Filter(Col("id") > 1)),
            "SELECT *\nFROM (SELECT * FROM staff LIMIT 2)\nWHERE id > 1");
  EXPECT_THAT(Written(staff_.Sort({"pay"}).Aggregate({Call("list", {Col("id")})})),
              HasSubstr("FROM (SELECT * FROM staff ORDER BY pay ASC NULLS LAST)"));
}

TEST_F(ToSqlTest, AliasesAreKeptAndInventedOnlyForAClash) {
  const DataFrame boss = staff_.As("Their Boss");
  EXPECT_EQ(Written(staff_.Join(boss, Col("staff.boss") == boss["id"]).Select({"staff.id"})),
            "SELECT staff.id\nFROM staff\n"
            "JOIN staff AS \"Their Boss\" ON staff.boss = \"Their Boss\".id");
  EXPECT_EQ(
      Written(staff_.Filter(staff_.Filter(Col("boss") == staff_.Outer("id")).Exists())),
      "SELECT *\nFROM staff\nWHERE EXISTS (SELECT * FROM staff AS staff_2 WHERE boss = staff.id)");
}

TEST_F(ToSqlTest, ClashingOutputNamesFollowTheSetting) {
  const DataFrame both = ctx_.Sql("SELECT a.id, b.id FROM staff a JOIN staff b ON a.boss = b.id");
  EXPECT_EQ(CodeOf(ctx_.Sql(*both.ToSql()).Collect().status()), "duplicate_output");
  ASSERT_EQ(CodeOf(ctx_.Set("duplicate_output_names", "qualify")), "ok");
  EXPECT_THAT(Written(both), HasSubstr("SELECT a.id AS \"a.id\", b.id AS \"b.id\""));
}

TEST_F(ToSqlTest, ParametersBecomeTheirValues) {
  const Parameters given{.positional = {arrow::MakeScalar("it's'; --"), arrow::MakeScalar(0.1)}};
  EXPECT_EQ(Written(ctx_.Sql("SELECT $1 AS a, $2 AS b", given)),
            "SELECT 'it''s''; --' AS a, CAST(0.1 AS DOUBLE) AS b");
}

TEST_F(ToSqlTest, EveryFunctionIsWrittenBack) {
  // A subquery keeps the call from being computed while the query is planned.
  const std::regex literal(
      R"((?:DATE |TIME |TIMESTAMP |INTERVAL |UUID |X)?'[^']*'|\b[0-9][0-9.]*(?:e0)?|)"
      R"(\b(?:pi|now|uuid)\(\)|\btrue\b|NULL::ENUM\([^)]*\))");
  for (const FunctionEntry& entry : FunctionRegistry::BuiltIn().entries()) {
    const std::string example = Concat("SELECT ", entry.doc.example);
    SCOPED_TRACE(example);
    Written(ctx_.Sql(example));
    bool is_written = false;
    // Then every call is computed while the query is planned.
    bool takes_constant = false;
    for (std::sregex_iterator at(example.begin(), example.end(), literal), end; at != end; ++at) {
      const DataFrame unfolded = ctx_.Sql(
          std::string(example).replace(at->position(), at->length(), "(SELECT " + at->str() + ")"));
      // Some arguments have to be constants. Whatever plans has to run, and to be written back.
      takes_constant |=
          unfolded.status().message().find("must be a constant") != std::string::npos &&
          entry.doc.signature.find(',') == std::string_view::npos;
      if (!unfolded.status().ok()) continue;
      Written(unfolded);
      is_written = true;
    }
    EXPECT_TRUE(is_written || takes_constant || BindFunction(entry.name, {}, {}).ok() ||
                entry.kind != FunctionKind::kScalar);
  }
}

TEST_F(ToSqlTest, LongChainsStayReadable) {
  DataFrame doubled = staff_, limited = staff_;
  for (int i = 0; i < 200; ++i) {
    doubled = doubled.WithColumn("id", Call("greatest", {Col("id"), Col("id")}));
    limited = limited.Limit(3).Filter(Col("id") > 0);
  }
  EXPECT_LT(Written(doubled).size(), 50'000);
  EXPECT_THAT(Written(limited), HasSubstr("WITH step AS"));
}

TEST_F(ToSqlTest, DataIsFoundUnderItsName) {
  const auto big = Rows("SELECT * FROM range(20000) t(x)");
  const DataFrame frame = ctx_.FromArrow(big), cached = frame.Cache();
  EXPECT_EQ(Refusal(frame), "not_supported");
  EXPECT_EQ(Refusal(cached), "not_supported");
  ASSERT_EQ(CodeOf(ctx_.RegisterTable("big", big)), "ok");
  EXPECT_EQ(Written(frame.Limit(1)), "SELECT x\nFROM big\nLIMIT 1");

  const DataFrame other = ctx_.FromArrow(Rows("SELECT -x AS x FROM range(20000) t(x)"));
  EXPECT_EQ(Refusal(other), "not_supported");
  ASSERT_EQ(CodeOf(other.As("o", {"y"}).CreateTempView("renamed")), "ok");
  EXPECT_EQ(Written(other.Limit(2)), "SELECT x\nFROM renamed AS renamed(x)\nLIMIT 2");
}

TEST_F(ToSqlTest, AFramesViewIsNamedWhileItIsTheSame) {
  ASSERT_EQ(CodeOf(staff_.Filter(Col("id") > 1).CreateTempView("v")), "ok");
  const DataFrame frame = ctx_.Sql("SELECT x.id FROM v AS x");
  EXPECT_EQ(Written(frame), "SELECT id\nFROM v AS x");
  ASSERT_EQ(CodeOf(staff_.CreateOrReplaceTempView("v")), "ok");
  EXPECT_THAT(Written(frame), HasSubstr("WHERE id > 1"));
}

TEST_F(ToSqlTest, SmallDataWithoutANameIsWrittenOut) {
  EXPECT_EQ(Written(ctx_.FromArrow(Rows("FROM (VALUES (1, 'a'), (2, NULL)) t(n, s)")).As("t")),
            "SELECT *\nFROM (VALUES (1, 'a'), (2, NULL)) AS t(n, s)");
  EXPECT_THAT(Written(ctx_.FromArrow(Rows("SELECT 1 AS n LIMIT 0")).As("t")), HasSubstr("LIMIT 0"));
  ASSERT_EQ(CodeOf(ctx_.RegisterTable("staff", Rows("SELECT 9 AS id"))), "ok");
  EXPECT_THAT(Written(staff_), HasSubstr("VALUES"));
}

TEST_F(ToSqlTest, AStreamIsNotRead) {
  const DataFrame stream = ctx_.FromArrow(*staff_.Stream());
  EXPECT_EQ(Refusal(stream), "not_supported");
  ASSERT_EQ(CodeOf(stream.CreateTempView("once")), "ok");
  EXPECT_EQ(LinesOf(ctx_.Sql(*stream.ToSql())), LinesOf(staff_));
}

TEST_F(ToSqlTest, FilesKeepTheirOptions) {
  const std::string path = File("it's.csv", "zip;n\n007;1\n");
  const FileOptions options = {{"delim", ';'}, {"types", FileOption::ByName({{"n", "DOUBLE"}})}};
  EXPECT_THAT(Written(ctx_.ReadCsv(path, options)),
              HasSubstr("it''s.csv', delim := ';', types := {'n': 'DOUBLE'})"));
  EXPECT_THAT(Written(ctx_.ReadFiles({path, path})), HasSubstr("read_file(['"));

  const std::string plain = File("plain.csv", "a\n1\n");
  ASSERT_EQ(CodeOf(ctx_.Sql("CREATE EXTERNAL TABLE f (a REAL) LOCATION '" + plain + "'").status()),
            "ok");
  const DataFrame declared = ctx_.Table("f");
  EXPECT_EQ(Written(declared), "SELECT a\nFROM f");
  ASSERT_EQ(CodeOf(ctx_.RegisterFile("f", path)), "ok");
  EXPECT_THAT(Written(declared), HasSubstr("columns := {'a': 'REAL'}"));

  const DataFrame before = ctx_.ReadFile(plain);
  File("plain.csv", "b\n1\n");
  EXPECT_EQ(Refusal(before), "unknown_column");
}

TEST_F(ToSqlTest, AFunctionMustStillBeTheSame) {
  const ScalarFunction same{{arrow::int64()}, arrow::int64(), [](const arrow::RecordBatch& rows) {
                              return rows.column(0);
                            }};
  const DataFrame built_in = staff_.Select({Call("abs", {Col("id")})});
  ASSERT_EQ(CodeOf(ctx_.RegisterFunction("\"my f\"", same)), "ok");
  const DataFrame own = staff_.Select({Call("my f", {Col("id")}).As("n")});
  EXPECT_EQ(Written(own), "SELECT \"my f\"(id) AS n\nFROM staff");
  for (const char* name : {"abs", "\"my f\""})
    ASSERT_EQ(CodeOf(ctx_.RegisterFunction(name, same)), "ok");
  EXPECT_EQ(Refusal(own), "not_supported");
  EXPECT_EQ(Refusal(built_in), "not_supported");
}

TEST_F(ToSqlTest, ATableFunctionMustStillBeTheSame) {
  struct Provider : TableProvider {
    std::shared_ptr<arrow::Schema> schema() const override { return rows->schema(); }
    Result<std::shared_ptr<arrow::RecordBatchReader>> Scan(const ScanRequest&) const override {
      return std::make_shared<arrow::TableBatchReader>(rows);
    }
    std::shared_ptr<arrow::Table> rows = Rows("SELECT 1 AS a");
  };
  auto provider = std::make_shared<Provider>();
  const TableFunction function = [&](const Parameters&) { return provider; };
  const DataFrame series = ctx_.Sql("FROM range(2)"), direct = ctx_.FromProvider(provider);
  EXPECT_EQ(Refusal(direct), "not_supported");
  ASSERT_EQ(CodeOf(ctx_.RegisterTable("p", provider)), "ok");
  EXPECT_EQ(Written(direct), "SELECT a\nFROM p");

  ASSERT_EQ(CodeOf(ctx_.RegisterTableFunction("f", function)), "ok");
  const DataFrame called = ctx_.Sql("FROM f(1 + 1, day = DATE '2020-01-02')");
  EXPECT_EQ(Written(called), "SELECT a\nFROM f(2, day := DATE '2020-01-02')");
  EXPECT_EQ((*called.Lineage())[0].sources[0].ToString(), "f(2, day := DATE '2020-01-02').a");
  for (const char* name : {"f", "range"})
    ASSERT_EQ(CodeOf(ctx_.RegisterTableFunction(name, function)), "ok");
  EXPECT_EQ(Refusal(called), "not_supported");
  EXPECT_EQ(Refusal(series), "not_supported");
}

TEST_F(ToSqlTest, WhatSqlCannotSayIsRefused) {
  EXPECT_EQ(Refusal(staff_.Select({"nothing"})), "unknown_column");
  EXPECT_EQ(Refusal(ctx_.Sql("SET threads = 1")), "invalid_argument");
  EXPECT_EQ(Refusal(staff_.Filter(Col("id") == staff_.Outer("id"))), "unknown_column");
  EXPECT_EQ(Refusal(staff_.Select({Expr(std::string("\xFF")).As("bytes")})), "not_supported");
  const DataFrame zoned =
      ctx_.Sql("SELECT hour(TIMESTAMPTZ '2020-01-01' + INTERVAL (id) DAY) FROM staff");
  ASSERT_EQ(CodeOf(ctx_.Set("time_zone", "+03:00")), "ok");
  EXPECT_EQ(Refusal(zoned), "not_supported");
}

}  // namespace
}  // namespace bowstring
