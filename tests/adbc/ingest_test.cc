#include <filesystem>
#include <functional>

#include <arrow/api.h>
#include <arrow/c/bridge.h>
#include <arrow/util/iterator.h>
#include <unistd.h>

#include "fixture.h"

namespace bowstring::adbc {
namespace {

using arrow::field;
using arrow::int64;
using arrow::utf8;

constexpr const char* kCreate = ADBC_INGEST_OPTION_MODE_CREATE;
constexpr const char* kAppend = ADBC_INGEST_OPTION_MODE_APPEND;
constexpr const char* kReplace = ADBC_INGEST_OPTION_MODE_REPLACE;
constexpr const char* kCreateOrAppend = ADBC_INGEST_OPTION_MODE_CREATE_APPEND;
constexpr const char* kExists = "ALREADY_EXISTS 42710 already_exists";

BatchPtr People(const std::string& rows) {
  return MakeBatch({field("id", int64()), field("name", utf8())}, rows);
}

// One good batch, and then whatever `next` gives.
std::shared_ptr<arrow::RecordBatchReader> GoodThen(std::function<arrow::Result<BatchPtr>()> next) {
  const BatchPtr good = People(R"([[2, "b"]])");
  auto batches = arrow::MakeFunctionIterator(
      [good, next = std::move(next), is_first = true]() mutable -> arrow::Result<BatchPtr> {
        return std::exchange(is_first, false) ? good : next();
      });
  return arrow::RecordBatchReader::MakeFromIterator(std::move(batches), good->schema())
      .ValueOrDie();
}

class IngestTest : public AdbcTest {
 protected:
  template <typename Rows = arrow::RecordBatchVector>
  std::string Ingest(const char* mode, const Rows& rows, const char* table = "t") {
    EXPECT_EQ(SetOption(ADBC_INGEST_OPTION_TARGET_TABLE, table), "ok");
    EXPECT_EQ(SetOption(ADBC_INGEST_OPTION_MODE, mode), "ok");
    EXPECT_EQ(BindStream(rows), "ok");
    return Update();
  }

  const BatchPtr one = People(R"([[1, "a"]])");
};

TEST_F(IngestTest, RowsLastInTheFolderThatTheUriNames) {
  const std::string folder = testing::TempDir() + "adbc-" + std::to_string(getpid());
  const auto reopen = [&] {
    TearDown();
    Open(folder.c_str());
  };
  reopen();
  EXPECT_EQ(Ingest(kCreateOrAppend, arrow::RecordBatchVector{one}), "ok");
  EXPECT_EQ(Ingest(kCreateOrAppend, arrow::RecordBatchVector{one}), "ok");
  EXPECT_THAT(Ingest(kAppend, GoodThen([] { return arrow::Status::IOError("cut off"); })),
              testing::Ne("ok"));
  reopen();
  EXPECT_EQ(Query("SELECT count(*) AS n FROM t WHERE name = 'a'"), (Lines{"n", "2"}));
  EXPECT_EQ(Ingest(kCreate, arrow::RecordBatchVector{one}), kExists);
  EXPECT_EQ(Ingest(kReplace, arrow::RecordBatchVector{one}), "ok");
  EXPECT_EQ(Query("SELECT count(*) AS n FROM read_delta('" + folder + "/t')"), (Lines{"n", "1"}));
  EXPECT_THAT(Outcome(AdbcDatabaseSetOption(&database, "uri", "other", &error)),
              testing::StartsWith("INVALID_STATE"));
  std::filesystem::remove_all(folder);
}

TEST_F(IngestTest, AResultKeepsItsTypesWhenItIsIngested) {
  const std::string values = R"(
      SELECT UUID '0b5e7c1a-42d3-4f6e-9a10-77c2d8e4f901' AS u, JSON '[1]' AS j, MAP {'a': 1} AS m,
             'a'::ENUM('z', 'a') AS e, 170141183460469231731687303715884105727 AS h,
             1::DECIMAL(50, 2) AS w, DURATION '30 hours' AS d)";
  ASSERT_EQ(SetSql(values), "ok");
  ASSERT_EQ(Outcome(AdbcStatementExecuteQuery(&statement, &stream, nullptr, &error)), "ok");
  const auto batches = (*arrow::ImportRecordBatchReader(&stream))->ToRecordBatches().ValueOrDie();
  EXPECT_EQ(Ingest(kCreate, batches), "ok");
  EXPECT_EQ(Ingest(kAppend, batches), "ok");
  EXPECT_EQ(Query("DESCRIBE t"), Query("DESCRIBE " + values));
  EXPECT_EQ(Query("SELECT count(*) AS n FROM t NATURAL JOIN (" + values + ") v"),
            (Lines{"n", "2"}));
}

TEST_F(IngestTest, HasFourModes) {
  EXPECT_EQ(Ingest(kAppend, {one}), "NOT_FOUND 42P01 unknown_table");
  EXPECT_EQ(Ingest(kCreate, {one, People("[]"), People(R"([[2, null], [3, "c"]])")}), "ok");
  EXPECT_EQ(rows_affected, 3);
  EXPECT_EQ(Ingest(kCreate, {one}), kExists);
  EXPECT_EQ(Ingest(kAppend, {one}), "ok");
  EXPECT_EQ(rows_affected, 1);
  EXPECT_EQ(Ingest(kCreateOrAppend, {one}), "ok");
  EXPECT_EQ(Query("FROM t"), (Lines{"id name", "1 a", "2 null", "3 c", "1 a", "1 a"}));
  EXPECT_EQ(Ingest(kReplace, {MakeBatch({field("x", utf8())}, "[]")}), "ok");
  EXPECT_EQ(rows_affected, 0);
  EXPECT_EQ(Query("FROM t"), Lines{"x"});
  EXPECT_EQ(Ingest(kCreateOrAppend, {one}, "u"), "ok");
  EXPECT_EQ(Ingest(kReplace, {one}, "v"), "ok");
  EXPECT_EQ(Query("FROM u UNION ALL FROM v"), (Lines{"id name", "1 a", "1 a"}));
}

TEST_F(IngestTest, CreatesByDefaultAndUsesUpItsRows) {
  Bind(one);
  SetOption(ADBC_INGEST_OPTION_TARGET_TABLE, "t");
  EXPECT_EQ(Execute(), Lines{""});
  EXPECT_EQ(Update(), "INVALID_STATE HY010 invalid_argument");
  EXPECT_EQ(Query("FROM t"), (Lines{"id name", "1 a"}));
}

TEST_F(IngestTest, AppendsByName) {
  Run("CREATE TABLE t (name VARCHAR, id INTEGER); CREATE TABLE dates (id DATE, name VARCHAR)");
  for (const char* mode : {kAppend, kCreateOrAppend}) {
    EXPECT_EQ(Ingest(mode, {one}), "ok");
    EXPECT_EQ(Ingest(mode, {one->RemoveColumn(1).ValueOrDie()}), kExists);
    EXPECT_EQ(Ingest(mode, {one->RenameColumns({"id", "other"}).ValueOrDie()}), kExists);
    EXPECT_EQ(Ingest(mode, {one}, "dates"), kExists);
  }
  EXPECT_EQ(Query("FROM t"), (Lines{"name id", "a 1", "a 1"}));
}

TEST_F(IngestTest, TakesNamesVerbatim) {
  Run(R"(CREATE CATALOG "c.1"; CREATE SCHEMA "c.1"."s ""1")");
  SetOption(ADBC_INGEST_OPTION_TARGET_CATALOG, "c.1");
  EXPECT_EQ(Ingest(kCreate, {one}, "select"), "ok");
  SetOption(ADBC_INGEST_OPTION_TARGET_DB_SCHEMA, "s \"1");
  EXPECT_EQ(Ingest(kCreate, {one}, "a.b\"; DROP TABLE t"), "ok");
  SetOption(ADBC_INGEST_OPTION_TARGET_CATALOG, nullptr);
  SetOption(ADBC_INGEST_OPTION_TARGET_DB_SCHEMA, "c.1");
  EXPECT_EQ(Ingest(kCreate, {one}), "NOT_FOUND 3F000 unknown_schema");
  EXPECT_EQ(Query("SELECT table_catalog c, table_schema s, table_name t "
                  "FROM information_schema.tables ORDER BY s"),
            (Lines{"c s t", "c.1 public select", "c.1 s \"1 a.b\"; DROP TABLE t"}));
}

TEST_F(IngestTest, StoresAllOrNothing) {
  Run("CREATE TABLE t (id TINYINT NOT NULL, name VARCHAR); INSERT INTO t VALUES (1, 'a')");
  const auto broken = [] { return arrow::Status::IOError("the disk is gone"); };
  const auto cancelling = [&] {
    EXPECT_EQ(AdbcStatementCancel(&statement, nullptr), ADBC_STATUS_OK);
    return one;
  };
  for (const char* mode : {kAppend, kReplace, kCreateOrAppend}) {
    EXPECT_EQ(Ingest(mode, GoodThen(broken)), "IO 58030 io_error");
    EXPECT_THAT(error.message, testing::HasSubstr("the disk is gone"));
    EXPECT_EQ(Ingest(mode, GoodThen(cancelling)), "CANCELLED HY008 cancelled");
  }
  EXPECT_EQ(Ingest(kCreate, GoodThen(broken), "u"), "IO 58030 io_error");
  EXPECT_EQ(Ingest(kAppend, {one, People(R"([[null, "b"]])")}),
            "INTEGRITY 23502 not_null_violation");
  EXPECT_EQ(Ingest(kAppend, {one, People(R"([[300, "b"]])")}), "INVALID_DATA 22003 out_of_range");
  EXPECT_EQ(Ingest(kReplace, {one->RenameColumns({"x", "x"}).ValueOrDie()}),
            "INVALID_ARGUMENT 42701 duplicate_column");
  EXPECT_EQ(Query("FROM t"), (Lines{"id name", "1 a"}));
  EXPECT_EQ(Query("SHOW TABLES"), (Lines{"name", "t"}));
}

TEST_F(IngestTest, KeepsNotNull) {
  const auto required = [](const char* rows) {
    return MakeBatch({field("id", int64(), false), field("name", utf8())}, rows);
  };
  const char* const violation = "INTEGRITY 23502 not_null_violation";
  EXPECT_EQ(Ingest(kCreate, {required(R"([[1, null]])")}), "ok");
  EXPECT_EQ(Ingest(kAppend, {People(R"([[null, "b"]])")}), violation);
  EXPECT_EQ(Ingest(kAppend, {People(R"([[2, null]])")}), "ok");
  EXPECT_EQ(Query("SELECT id FROM t"), (Lines{"id", "1", "2"}));
}

TEST_F(IngestTest, CopiesItsRows) {
  EXPECT_EQ(Ingest(kCreate, {one}), "ok");
  EXPECT_EQ(Ingest(kAppend, {one}), "ok");
  one->column_data(0)->GetMutableValues<int64_t>(1)[0] = 9;
  EXPECT_EQ(Query("SELECT id FROM t"), (Lines{"id", "1", "1"}));
}

TEST_F(IngestTest, RefusesMalformedData) {
  arrow::StringBuilder builder;
  ASSERT_TRUE(builder.Append("\xff").ok());
  const auto batch = one->SetColumn(1, field("name", utf8()), builder.Finish().ValueOrDie());
  EXPECT_EQ(Ingest(kCreate, {*batch}), "INVALID_ARGUMENT 22023 invalid_argument");
}

TEST_F(IngestTest, RefusesOptionsThatItCannotHonour) {
  EXPECT_EQ(SetOption(ADBC_INGEST_OPTION_MODE, "merge"), "INVALID_ARGUMENT 22023 invalid_argument");
  EXPECT_EQ(SetOption(ADBC_INGEST_OPTION_TEMPORARY, "true"), "NOT_IMPLEMENTED 0A000 not_supported");
  EXPECT_EQ(SetOption(ADBC_INGEST_OPTION_TEMPORARY, "false"), "ok");
}

}  // namespace
}  // namespace bowstring::adbc
