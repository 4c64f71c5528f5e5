#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "support/results.h"
#include "support/scratch_folder.h"

namespace bowstring {
namespace {

using testing::ElementsAre;

class FilesTest : public testing::Test {
 protected:
  std::string Path(const std::string& name) const { return folder_ / name; }

  // Its last value is a fraction, far beyond the sample.
  std::string LateFraction() const {
    std::ofstream file(Path("late.csv"));
    file << "k,v\n";
    for (int i = 0; i < 300'000; ++i) file << "1,2\n";
    file << "3,0.5\n";
    return Path("late.csv");
  }

  SessionContext ctx_;
  ScratchFolder folder_;
};

TEST_F(FilesTest, WhatIsWrittenWithOptionsIsReadWithThem) {
  const DataFrame rows = ctx_.Sql("SELECT 7 AS zip, 'x' AS k");
  ASSERT_EQ(
      CodeOf(rows.WriteCsv(Path("d"), {{"delim", ';'}, {"partition_by", FileOption::List({"k"})}})),
      "ok");
  const FileOptions options = {{"types", FileOption::ByName({{"zip", "DOUBLE"}})}};
  EXPECT_THAT(LinesOf(ctx_.ReadCsv(Path("d"), options).Select({"d.zip", "k"})),
              ElementsAre("zip k", "7.0 x"));
  EXPECT_EQ(CodeOf(rows.Select({"k", "k"}).WriteJson(Path("a.json"))), "duplicate_output");
  EXPECT_FALSE(std::filesystem::exists(Path("a.json")));
}

TEST_F(FilesTest, ASheetIsAppendedToPartitions) {
  const std::string book = "examples/data/shop.xlsx";
  const DataFrame stock = ctx_.ReadXlsx(book, {{"sheet", 2}});
  const FileOptions append = {{"partition_by", "item"}, {"append", true}};
  ASSERT_EQ(CodeOf(stock.WriteParquet(Path("d"), append)), "ok");
  ASSERT_EQ(CodeOf(ctx_.RegisterXlsx("bolts", book, {{"sheet", "Stock"}, {"range", "3:4"}})), "ok");
  ASSERT_EQ(CodeOf(ctx_.Sql("FROM bolts").WriteParquet(Path("d"), append)), "ok");
  EXPECT_THAT(LinesOf(ctx_.ReadFile(Path("d"))),
              ElementsAre("count item", "120 bolt", "120 bolt", "300 nut"));
}

TEST_F(FilesTest, AChainOfStepsIsPlannedAgainWithWiderTypes) {
  const DataFrame keys = ctx_.Sql("SELECT 3 AS k");
  const DataFrame total = keys.Join(ctx_.ReadCsv(LateFraction()).As("t"), {"k"})
                              .WithColumn("w", Col("t.v") * 3)
                              .Aggregate({Sum(Col("w")).As("total")});
  EXPECT_THAT(LinesOf(total), ElementsAre("total", "1.5"));
}

TEST_F(FilesTest, HandlesReachIntoTheNewPlan) {
  const DataFrame file = ctx_.ReadCsv(LateFraction()).As("t");
  EXPECT_THAT(LinesOf(file.Filter(file["k"] == 3).Select({file["v"]})), ElementsAre("v", "0.5"));
}

TEST_F(FilesTest, ASubqueryIsPlannedAgainAndAStreamIsNotLost) {
  const DataFrame least = ctx_.ReadCsv(LateFraction()).Aggregate({Min(Col("v"))});
  const DataFrame stream = ctx_.FromArrow(*ctx_.Sql("FROM range(3) t(x)").Stream());
  const DataFrame kept = stream.Filter(Col("x") > least.Scalar());
  EXPECT_THAT(LinesOf(kept), ElementsAre("x", "1", "2"));
  EXPECT_THAT(LinesOf(kept), ElementsAre("error stream_consumed"));
}

TEST_F(FilesTest, ATableIsCreatedWithWiderTypes) {
  ASSERT_EQ(CodeOf(ctx_.ReadCsv(LateFraction()).CreateTable("t")), "ok");
  EXPECT_THAT(LinesOf(ctx_.Sql("SELECT v FROM t WHERE k = 3")), ElementsAre("v", "0.5"));
}

TEST_F(FilesTest, ARetryKeepsTheTablesOfAStepsSubquery) {
  ASSERT_EQ(CodeOf(ctx_.ReadCsv(LateFraction()).CreateTempView("late")), "ok");
  const DataFrame least = ctx_.Sql("SELECT 1").Select({SqlExpr("(SELECT min(v) FROM late) AS v")});
  ASSERT_EQ(CodeOf(ctx_.Deregister("late")), "ok");
  EXPECT_THAT(LinesOf(least), ElementsAre("v", "0.5"));
}

TEST_F(FilesTest, StepsNameTheColumnsOfAFileThatGainsOne) {
  std::ofstream file(Path("late.jsonl"));
  for (int i = 0; i < 300'000; ++i) file << "{\"k\": 1, \"v\": 2}\n";
  file << "{\"k\": 3, \"v\": 4, \"w\": 5}\n" << std::flush;
  EXPECT_THAT(LinesOf(ctx_.ReadJson(Path("late.jsonl")).Rename("k", "n").Filter(Col("n") == 3)),
              ElementsAre("n v w", "3 4 5"));
}

TEST_F(FilesTest, ARetriedInsertAddsItsRowsOnce) {
  ASSERT_EQ(CodeOf(ctx_.ReadCsv(LateFraction()).CreateTempView("late")), "ok");
  EXPECT_THAT(LinesOf(ctx_.Sql("CREATE TABLE t (k INTEGER, v DOUBLE); INSERT INTO t FROM late;"
                               "SELECT count(*) AS n, min(v) AS v FROM t")),
              ElementsAre("n v", "300001 0.5"));
}

}  // namespace
}  // namespace bowstring
