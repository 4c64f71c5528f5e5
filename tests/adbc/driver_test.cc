// Options, errors, older callers and misuse.
#include <arrow-adbc/adbc_driver_manager.h>
#include <dlfcn.h>

#include "fixture.h"

namespace bowstring::adbc {
namespace {

using testing::HasSubstr;

constexpr const char* kNotImplemented = "NOT_IMPLEMENTED 0A000 not_supported";
constexpr const char* kBadArgument = "INVALID_ARGUMENT 22023 invalid_argument";

TEST_F(AdbcTest, DatabaseOptionsAreTheSettings) {
  EXPECT_EQ(Query("SHOW threads"), (Lines{"name value", "threads 2"}));
  EXPECT_EQ(Outcome(AdbcDatabaseSetOptionInt(&database, "batch_size", 7, &error)), "ok");
  EXPECT_EQ(Query("SHOW batch_size").back(), "batch_size 7");
  int64_t number = 0;
  EXPECT_EQ(Outcome(AdbcDatabaseGetOptionInt(&database, "batch_size", &number, &error)), "ok");
  EXPECT_EQ(number, 7);

  Run("SET time_zone = 'Asia/Tokyo'");
  char text[11] = "untouched";
  size_t length = 10;
  EXPECT_EQ(Outcome(AdbcDatabaseGetOption(&database, "time_zone", text, &length, &error)), "ok");
  EXPECT_STREQ(text, "untouched");
  ASSERT_EQ(length, 11);
  EXPECT_EQ(Outcome(AdbcDatabaseGetOption(&database, "time_zone", text, &length, &error)), "ok");
  EXPECT_STREQ(text, "Asia/Tokyo");

  EXPECT_EQ(Outcome(AdbcDatabaseGetOptionInt(&database, "time_zone", &number, &error)),
            "INVALID_ARGUMENT 42804 type_mismatch");
  EXPECT_EQ(Outcome(AdbcDatabaseSetOptionDouble(&database, "threads", 1.5, &error)), kBadArgument);
  EXPECT_EQ(Outcome(AdbcDatabaseSetOption(&database, "username", "me", &error)),
            "NOT_IMPLEMENTED HY092 unknown_setting");
  EXPECT_EQ(Outcome(AdbcDatabaseGetOption(&database, "thread", text, &length, &error)),
            "NOT_FOUND 42704 unknown_setting");
}

TEST_F(AdbcTest, TheHostConfinesFileAccess) {
  EXPECT_EQ(Outcome(AdbcDatabaseSetOption(&database, "file_access", "false", &error)), "ok");
  for (const char* sql : {"FROM 'a.csv'", "COPY (SELECT 1) TO 'a.csv'", "RESET file_access"})
    EXPECT_EQ(Query(sql), Lines{"UNAUTHORIZED 42501 access_denied"}) << sql;
}

TEST_F(AdbcTest, SaysWhatItLacks) {
  const auto autocommit = [&](const char* value) {
    return Outcome(
        AdbcConnectionSetOption(&connection, ADBC_CONNECTION_OPTION_AUTOCOMMIT, value, &error));
  };
  EXPECT_EQ(autocommit("true"), "ok");
  EXPECT_EQ(autocommit("false"), kNotImplemented);
  const uint8_t byte = 0;
  AdbcPartitions partitions = {};
  EXPECT_EQ(Outcome(AdbcConnectionCommit(&connection, &error)), kNotImplemented);
  EXPECT_EQ(Outcome(AdbcConnectionRollback(&connection, &error)), kNotImplemented);
  EXPECT_EQ(Outcome(AdbcConnectionReadPartition(&connection, &byte, 1, &stream, &error)),
            kNotImplemented);
  EXPECT_EQ(Outcome(AdbcConnectionGetStatisticNames(&connection, &stream, &error)),
            kNotImplemented);
  EXPECT_EQ(Outcome(AdbcStatementSetSubstraitPlan(&statement, &byte, 1, &error)), kNotImplemented);
  EXPECT_EQ(
      Outcome(AdbcStatementExecutePartitions(&statement, &schema, &partitions, nullptr, &error)),
      kNotImplemented);
  EXPECT_EQ(SetOption("other", "x"), "NOT_IMPLEMENTED HY092 unknown_setting");
}

TEST_F(AdbcTest, ClassifiesErrors) {
  Run("CREATE TABLE t (x INTEGER NOT NULL, y INTEGER)");
  const std::string endless = "SELECT sum(n % 2) FROM (" + std::string(kEndlessQuery) + ") r(n)";
  const std::pair<std::string, const char*> cases[] = {
      {"", "INVALID_ARGUMENT 42601 syntax_error"},
      {"SELECT z FROM t", "NOT_FOUND 42703 unknown_column"},
      {"SELECT nothing()", "NOT_FOUND 42883 unknown_function"},
      {"SELECT x FROM t a, t b", "INVALID_ARGUMENT 42702 ambiguous_column"},
      {"SELECT a.x, b.x FROM t a, t b", "INVALID_ARGUMENT 42702 duplicate_output"},
      {"FROM t, t", "INVALID_ARGUMENT 42712 duplicate_alias"},
      {"SELECT y FROM t GROUP BY x", "INVALID_ARGUMENT 42803 ungrouped_column"},
      {"FROM t WHERE sum(x) > 0", "INVALID_ARGUMENT 42000 invalid_query"},
      {"SELECT CAST('a' || n AS INTEGER) FROM range(1) r(n)", "INVALID_DATA 22018 invalid_cast"},
      {"SELECT (FROM range(2))", "INVALID_DATA 21000 too_many_rows"},
      {"INSERT INTO t VALUES (NULL, 1)", "INTEGRITY 23502 not_null_violation"},
      {"BEGIN", kNotImplemented},
      {"FROM 'no such file.csv'", "NOT_FOUND 58P01 file_not_found"},
      {"SET memory_limit = 1; FROM range(999999) r(n) ORDER BY -n", "INTERNAL 53200 out_of_memory"},
      {"RESET memory_limit; SET timeout = '1ms';" + endless, "TIMEOUT HYT00 timeout"},
  };
  for (const auto& [sql, outcome] : cases) EXPECT_EQ(Query(sql), Lines{outcome}) << sql;
}

TEST_F(AdbcTest, AnErrorCarriesTheWholeDiagnostic) {
  Query("SELECT n FROM range(1) a(n), range(1) b(n)");
  EXPECT_THAT(error.message, HasSubstr("hint: write a.n or b.n"));
  const AdbcErrorDetail detail = AdbcErrorGetDetail(&error, 1);
  EXPECT_STREQ(detail.key, "bowstring.diagnostic");
  EXPECT_THAT(std::string(detail.value, detail.value + detail.value_length),
              HasSubstr("\"fixes\""));
  EXPECT_EQ(AdbcErrorGetDetail(&error, 2).key, nullptr);
  EXPECT_EQ(AdbcErrorGetDetail(&error, -1).key, nullptr);
  EXPECT_EQ(AdbcStatementExecuteQuery(&statement, nullptr, nullptr, nullptr),
            ADBC_STATUS_INVALID_ARGUMENT);
}

// The manager answers some misuse by itself, so these call through the table that it has loaded.
class TableTest : public testing::TestWithParam<std::pair<const char*, int>> {
 protected:
  void SetUp() override {
    const auto [entry_point, version] = GetParam();
    ASSERT_EQ(AdbcLoadDriver(DriverPath(), entry_point, version, &driver, &error), ADBC_STATUS_OK);
    // A caller of ADBC 1.0 has something else there.
    error.private_data = this;
  }

  void TearDown() override {
    if (error.release != nullptr) error.release(&error);
    EXPECT_EQ(error.private_data, this);
    driver.release(&driver, nullptr);
  }

  AdbcDriver driver = {};
  AdbcError error = {};
  AdbcDatabase database = {};
  AdbcConnection connection = {};
  AdbcStatement statement = {};
  ArrowArrayStream stream = {};
};

TEST_P(TableTest, RefusesCallsOutOfOrder) {
  constexpr AdbcStatusCode kOk = ADBC_STATUS_OK, kState = ADBC_STATUS_INVALID_STATE;
  EXPECT_EQ(driver.DatabaseInit(&database, &error), kState);
  EXPECT_EQ(driver.DatabaseNew(&database, &error), kOk);
  EXPECT_EQ(driver.ConnectionNew(&connection, &error), kOk);
  EXPECT_EQ(driver.ConnectionInit(&connection, &database, &error), kState);
  EXPECT_EQ(driver.ConnectionGetTableTypes(&connection, &stream, &error), kState);
  EXPECT_EQ(driver.StatementNew(&connection, &statement, &error), kState);
  EXPECT_EQ(driver.DatabaseInit(&database, &error), kOk);
  EXPECT_EQ(driver.DatabaseInit(&database, &error), kState);
  EXPECT_EQ(driver.ConnectionInit(&connection, &database, &error), kOk);
  EXPECT_EQ(driver.ConnectionInit(&connection, &database, &error), kState);
  EXPECT_EQ(driver.StatementNew(&connection, &statement, &error), kOk);
  EXPECT_EQ(driver.StatementPrepare(&statement, &error), kState);
  EXPECT_EQ(driver.StatementExecuteQuery(&statement, &stream, nullptr, &error), kState);
  EXPECT_EQ(std::string(error.sqlstate, 5), "HY010");
  EXPECT_THAT(error.message, HasSubstr("no SQL"));

  // Releasing a parent first is harmless.
  for (const AdbcStatusCode status : {kOk, kState}) {
    EXPECT_EQ(driver.DatabaseRelease(&database, &error), status);
    EXPECT_EQ(driver.ConnectionRelease(&connection, &error), status);
  }
  EXPECT_EQ(driver.StatementSetSqlQuery(&statement, "SELECT 1 AS x", &error), kOk);
  ASSERT_EQ(driver.StatementExecuteQuery(&statement, &stream, nullptr, &error), kOk);
  EXPECT_EQ(Read(&stream), (Lines{"x", "1"}));
  EXPECT_EQ(driver.StatementRelease(&statement, &error), kOk);
  EXPECT_EQ(driver.StatementRelease(&statement, &error), kState);
  EXPECT_EQ(driver.StatementPrepare(&statement, &error), kState);
}

TEST_P(TableTest, RefusesNullAndReleasedArguments) {
  driver.DatabaseNew(&database, &error);
  driver.DatabaseInit(&database, &error);
  driver.ConnectionNew(&connection, &error);
  driver.ConnectionInit(&connection, &database, &error);
  driver.StatementNew(&connection, &statement, &error);
  ArrowArray array = {};
  ArrowSchema schema = {};
  const AdbcStatusCode outcomes[] = {
      driver.DatabaseNew(nullptr, &error),
      driver.DatabaseRelease(nullptr, &error),
      driver.DatabaseSetOption(&database, nullptr, "1", &error),
      driver.DatabaseSetOption(&database, "threads", nullptr, &error),
      driver.ConnectionInit(&connection, nullptr, &error),
      driver.ConnectionGetInfo(&connection, nullptr, 0, nullptr, &error),
      driver.ConnectionGetTableSchema(&connection, nullptr, nullptr, "t", nullptr, &error),
      driver.StatementNew(&connection, nullptr, &error),
      driver.StatementSetSqlQuery(&statement, nullptr, &error),
      driver.StatementGetParameterSchema(&statement, nullptr, &error),
      driver.StatementBind(&statement, nullptr, &schema, &error),
      driver.StatementBind(&statement, &array, nullptr, &error),
      driver.StatementBind(&statement, &array, &schema, &error),
      driver.StatementBindStream(&statement, nullptr, &error),
      driver.StatementBindStream(&statement, &stream, &error),
      driver.StatementExecuteQuery(nullptr, &stream, nullptr, nullptr),
  };
  EXPECT_THAT(outcomes, testing::Each(ADBC_STATUS_INVALID_ARGUMENT));
  driver.StatementRelease(&statement, &error);
  driver.ConnectionRelease(&connection, &error);
  driver.DatabaseRelease(&database, &error);
}

INSTANTIATE_TEST_SUITE_P(Callers, TableTest,
                         testing::Values(std::pair("AdbcDriverInit", ADBC_VERSION_1_0_0),
                                         std::pair("AdbcDriverBowstringInit", ADBC_VERSION_1_1_0)));

TEST(EntryPointTest, FillsOnlyTheTableOfTheVersionAskedFor) {
  void* library = dlopen(DriverPath(), RTLD_NOW);
  ASSERT_NE(library, nullptr);
  const auto init = reinterpret_cast<AdbcDriverInitFunc>(dlsym(library, "AdbcDriverInit"));
  AdbcDriver driver = {};
  EXPECT_EQ(init(1'002'000, &driver, nullptr), ADBC_STATUS_NOT_IMPLEMENTED);
  EXPECT_EQ(init(ADBC_VERSION_1_0_0, nullptr, nullptr), ADBC_STATUS_INVALID_ARGUMENT);
  EXPECT_EQ(init(ADBC_VERSION_1_0_0, &driver, nullptr), ADBC_STATUS_OK);
  EXPECT_NE(driver.StatementSetSubstraitPlan, nullptr);
  EXPECT_EQ(driver.ErrorGetDetailCount, nullptr);
  dlclose(library);
}

}  // namespace
}  // namespace bowstring::adbc
