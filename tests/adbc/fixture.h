// A database, a connection and a statement, opened through the driver manager.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow-adbc/adbc.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

namespace bowstring::adbc {

// The names of the columns, then each row. A failure is the one line that Outcome gives.
using Lines = std::vector<std::string>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

const char* DriverPath();

// `rows` is JSON, with an array for each row.
BatchPtr MakeBatch(const arrow::FieldVector& fields, const std::string& rows);

// "ok", or the status, the SQLSTATE and bowstring's code: "NOT_FOUND 42P01 unknown_table".
std::string Describe(AdbcStatusCode status, const AdbcError& error);

// Reads a stream to its end, and releases it.
Lines Read(ArrowArrayStream* stream);

// It ends only if it is stopped.
constexpr const char* kEndlessQuery = "SELECT * FROM range(9000000000000000000)";

class AdbcTest : public testing::Test {
 protected:
  void SetUp() override { Open(":memory:"); }
  void TearDown() override;
  void Open(const char* uri);

  std::string Outcome(AdbcStatusCode status) const { return Describe(status, error); }

  std::string SetSql(const std::string& sql);
  std::string SetOption(const char* key, const char* value);
  std::string Bind(const BatchPtr& batch);
  std::string BindStream(const std::shared_ptr<arrow::RecordBatchReader>& rows);
  std::string BindStream(const arrow::RecordBatchVector& batches);

  // With and without asking for a result.
  Lines Execute();
  std::string Update();

  Lines Query(const std::string& sql);
  void Run(const std::string& sql);

  // The fields of the schema that a call has filled, or how it failed.
  std::string Fields(AdbcStatusCode status);

  AdbcError error = ADBC_ERROR_INIT;
  AdbcDatabase database = {};
  AdbcConnection connection = {};
  AdbcStatement statement = {};
  ArrowArrayStream stream = {};
  ArrowSchema schema = {};
  int64_t rows_affected = 0;
};

}  // namespace bowstring::adbc
