// Queries, parameters and cancellation.
#include <cerrno>
#include <future>
#include <thread>

#include <arrow/api.h>

#include "fixture.h"

namespace bowstring::adbc {
namespace {

using arrow::field;
using arrow::int64;
using arrow::utf8;

constexpr const char* kWrongState = "INVALID_STATE HY010 invalid_argument";
constexpr const char* kBadArgument = "INVALID_ARGUMENT 22023 invalid_argument";
constexpr const char* kCancelled = "CANCELLED HY008 cancelled";

BatchPtr Numbers(const std::string& rows) { return MakeBatch({field("0", int64())}, rows); }

TEST_F(AdbcTest, RunsQueriesAndStatements) {
  EXPECT_EQ(Query("CREATE TABLE t AS FROM (VALUES (1, 'a'), (2, NULL)) v(id, name)"), Lines{""});
  EXPECT_EQ(Query("SELECT a.id, b.name FROM t a JOIN t b ON a.id = b.id ORDER BY 1"),
            (Lines{"id name", "1 a", "2 null"}));
  EXPECT_EQ(rows_affected, -1);
  EXPECT_EQ(Execute().size(), 3);
  EXPECT_EQ(Query("INSERT INTO t VALUES (3, 'c'); SELECT count(*) AS n FROM t"), (Lines{"n", "3"}));
}

TEST_F(AdbcTest, CountsTheRowsThatChange) {
  Query("CREATE TABLE t (n BIGINT)");
  EXPECT_EQ(rows_affected, -1);
  Query("INSERT INTO t FROM range(5)");
  EXPECT_EQ(rows_affected, 5);
  SetSql("DELETE FROM t WHERE n < ?");
  Bind(Numbers("[[1], [0], [3]]"));
  Execute();
  EXPECT_EQ(rows_affected, 3);
  EXPECT_EQ(Query("UPDATE t SET n = n + 1 RETURNING n"), (Lines{"n", "4", "5"}));
  EXPECT_EQ(rows_affected, 2);
}

TEST_F(AdbcTest, RunsAQueryWhoseResultIsNotWanted) {
  SetSql("SELECT 1 / (n - 5000) FROM range(9000) r(n)");
  EXPECT_EQ(Update(), "INVALID_DATA 22012 division_by_zero");
}

TEST_F(AdbcTest, AResultOutlivesItsStatement) {
  AdbcStatement other = {};
  AdbcStatementNew(&connection, &other, &error);
  AdbcStatementSetSqlQuery(&other, "FROM range(2) r(n)", &error);
  ASSERT_EQ(Outcome(AdbcStatementExecuteQuery(&other, &stream, nullptr, &error)), "ok");
  AdbcStatementRelease(&other, &error);
  EXPECT_EQ(Read(&stream), (Lines{"n", "0", "1"}));
}

TEST_F(AdbcTest, PreparingRunsNothing) {
  SetSql("CREATE TABLE t (x INTEGER)");
  EXPECT_EQ(Outcome(AdbcStatementPrepare(&statement, &error)), "ok");
  EXPECT_EQ(Query("SHOW TABLES"), Lines{"name"});
  SetSql("SELEC 1");
  EXPECT_EQ(Outcome(AdbcStatementPrepare(&statement, &error)),
            "INVALID_ARGUMENT 42601 syntax_error");
}

TEST_F(AdbcTest, ListsParameters) {
  SetSql("SELECT ? + ?");
  EXPECT_EQ(Fields(AdbcStatementGetParameterSchema(&statement, &schema, &error)), ": null, : null");
  SetSql("SELECT $b + $a + $b");
  EXPECT_EQ(Fields(AdbcStatementGetParameterSchema(&statement, &schema, &error)),
            "b: null, a: null");
}

TEST_F(AdbcTest, BindsValuesNotSql) {
  SetSql("SELECT $2 AS s, $1 + 1 AS n");
  Bind(MakeBatch({field("0", int64()), field("1", utf8())}, R"([[1, "'; DROP TABLE t; --"]])"));
  EXPECT_EQ(Execute(), (Lines{"s n", "'; DROP TABLE t; -- 2"}));
  EXPECT_EQ(Execute(), Lines{kWrongState});
  Bind(Numbers("[[1]]"));
  EXPECT_EQ(Execute(), Lines{kBadArgument});
}

TEST_F(AdbcTest, BindsNamedParametersByNameIfAColumnHasOne) {
  SetSql("SELECT $a - $b AS n");
  const auto run = [&](const char* first, const char* second) {
    Bind(MakeBatch({field(first, int64()), field(second, int64())}, "[[1, 10]]"));
    return Execute().back();
  };
  EXPECT_EQ(run("B", "a"), "9");
  EXPECT_EQ(run("0", "1"), "-9");
  EXPECT_EQ(run("b", "misspelt"), kBadArgument);
  EXPECT_EQ(run("b", "b"), kBadArgument);
  EXPECT_EQ(SetOption("adbc.statement.bind_by_name", "true"), "ok");
  EXPECT_EQ(run("x", "y"), kBadArgument);
}

TEST_F(AdbcTest, ConcatenatesTheResultsOfBoundRows) {
  SetSql("SELECT $1 AS bound, n FROM range(3) r(n) WHERE n < coalesce($1, 1)");
  BindStream({Numbers("[[9], [2], [0]]")->Slice(1), Numbers("[]"), Numbers("[[null], [1]]")});
  EXPECT_EQ(Execute(), (Lines{"bound n", "2 0", "2 1", "null 0", "1 0"}));
  Bind(Numbers("[]"));
  EXPECT_EQ(Execute(), Lines{"bound n"});
}

TEST_F(AdbcTest, BindsEncodedColumns) {
  const auto type = arrow::dictionary(arrow::int8(), utf8());
  SetSql("SELECT upper(?) AS s");
  Bind(MakeBatch({field("0", type)}, R"([["a"], [null], ["b"]])"));
  EXPECT_EQ(Execute(), (Lines{"s", "A", "null", "B"}));
}

TEST_F(AdbcTest, RefusesBoundRowsWhoseResultsDiffer) {
  SetSql("SELECT struct_extract({'a': 1, 'b': 'x'}, ?) AS v");
  Bind(MakeBatch({field("0", utf8())}, R"([["a"], ["b"]])"));
  EXPECT_EQ(Execute(), Lines{"INVALID_ARGUMENT 42804 type_mismatch"});
}

TEST_F(AdbcTest, EffectsHappenForEveryBoundRowThoughNothingIsRead) {
  Run("CREATE TABLE t (x BIGINT)");
  for (const char* sql : {"INSERT INTO t VALUES (?)", "INSERT INTO t VALUES (?); FROM t"}) {
    for (const char* rows : {"[[1], [2], [3]]", "[]"}) {
      SetSql(sql);
      Bind(Numbers(rows));
      ASSERT_EQ(Outcome(AdbcStatementExecuteQuery(&statement, &stream, nullptr, &error)), "ok");
      stream.release(&stream);
    }
  }
  Bind(MakeBatch({}, "[]"));
  EXPECT_EQ(Update(), "ok");
  Bind(MakeBatch({}, "[[]]"));
  EXPECT_EQ(Update(), kBadArgument);
  EXPECT_EQ(Query("SELECT count(*) AS n, sum(x) AS s FROM t"), (Lines{"n s", "6 12"}));
}

TEST_F(AdbcTest, GivesTheSchemaOfAQuery) {
  const auto fields = [&] {
    return Fields(AdbcStatementExecuteSchema(&statement, &schema, &error));
  };
  SetSql(std::string("-- Endless.\n") + kEndlessQuery + " r(n) ORDER BY n; -- Done.");
  EXPECT_EQ(fields(), "n: int64");
  SetSql("SELECT ? AS x");
  EXPECT_EQ(fields(), "x: null");
  Bind(Numbers("[[7]]"));
  EXPECT_EQ(fields(), "x: int64");
  EXPECT_EQ(Execute(), (Lines{"x", "7"}));
  Run("SET duplicate_output_names = 'qualify'");
  SetSql("FROM range(1) a(n), range(1) b(n)");
  EXPECT_EQ(fields(), "a.n: int64, b.n: int64");
}

TEST_F(AdbcTest, AskingForASchemaHasNoEffect) {
  Run("CREATE TABLE t AS SELECT 1 AS x");
  for (const char* sql : {"DROP TABLE t", "INSERT INTO t VALUES (2)", "SELECT 1; DROP TABLE t",
                          "DROP TABLE t; SELECT 1", "(SELECT 1); DROP TABLE t; (SELECT 1)"}) {
    SetSql(sql);
    EXPECT_EQ(Fields(AdbcStatementExecuteSchema(&statement, &schema, &error)),
              "NOT_IMPLEMENTED 0A000 not_supported");
  }
  EXPECT_EQ(Query("FROM t"), (Lines{"x", "1"}));
}

TEST_F(AdbcTest, CancelsOneStatementFromAnotherThread) {
  AdbcStatement other = {};
  AdbcStatementNew(&connection, &other, &error);
  AdbcStatementSetSqlQuery(&other, kEndlessQuery, &error);
  ASSERT_EQ(Outcome(AdbcStatementExecuteQuery(&other, &stream, nullptr, &error)), "ok");

  const std::string sum = "SELECT sum(n % 2) AS s FROM (" + std::string(kEndlessQuery) + ") r(n)";
  for (const std::string& sql : {sum, "CREATE TABLE t AS " + sum}) {
    SetSql(sql);
    auto outcome = std::async(std::launch::async, [&] { return Update(); });
    while (AdbcStatementCancel(&statement, nullptr) != ADBC_STATUS_OK) std::this_thread::yield();
    EXPECT_EQ(outcome.get(), kCancelled);
  }

  ArrowArray batch = {};
  ASSERT_EQ(stream.get_next(&stream, &batch), 0);
  batch.release(&batch);
  stream.release(&stream);
  AdbcStatementRelease(&other, &error);
  EXPECT_EQ(Query("SHOW TABLES"), Lines{"name"});
}

TEST_F(AdbcTest, CancelsAStreamThatIsBeingRead) {
  SetSql(std::string(kEndlessQuery) + " r(n) WHERE n % 7 = 9");
  ASSERT_EQ(Outcome(AdbcStatementExecuteQuery(&statement, &stream, nullptr, &error)), "ok");
  std::promise<void> reading;
  auto failure = std::async(std::launch::async, [&] {
    ArrowArray batch = {};
    reading.set_value();
    return stream.get_next(&stream, &batch);
  });
  reading.get_future().wait();
  EXPECT_EQ(Outcome(AdbcStatementCancel(&statement, &error)), "ok");
  EXPECT_EQ(failure.get(), ECANCELED);
  EXPECT_THAT(stream.get_last_error(&stream), testing::HasSubstr("error[cancelled]"));

  // The cancelled stream is still open.
  SetSql("SELECT 1");
  EXPECT_EQ(Update(), "ok");
}

TEST_F(AdbcTest, HasNothingToCancelWhenIdle) {
  EXPECT_EQ(Outcome(AdbcStatementCancel(&statement, &error)), kWrongState);
  EXPECT_EQ(Outcome(AdbcConnectionCancel(&connection, &error)), kWrongState);
  EXPECT_EQ(Query("SELECT 1 AS x"), (Lines{"x", "1"}));
}

}  // namespace
}  // namespace bowstring::adbc
