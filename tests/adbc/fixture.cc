#include "fixture.h"

#include <cstdlib>

#include <arrow-adbc/adbc_driver_manager.h>
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/json/from_string.h>
#include <arrow/scalar.h>

namespace bowstring::adbc {
namespace {

void AddRows(const arrow::RecordBatch& batch, Lines* lines) {
  EXPECT_TRUE(batch.ValidateFull().ok());
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    std::string line;
    for (const auto& column : batch.columns())
      line += (line.empty() ? "" : " ") + column->GetScalar(row).ValueOrDie()->ToString();
    lines->push_back(line);
  }
}

}  // namespace

const char* DriverPath() {
  const char* path = std::getenv("BOWSTRING_DRIVER");
  return path != nullptr ? path : "libadbc_driver_bowstring.so";
}

BatchPtr MakeBatch(const arrow::FieldVector& fields, const std::string& rows) {
  const auto array = arrow::json::ArrayFromJSONString(arrow::struct_(fields), rows).ValueOrDie();
  return arrow::RecordBatch::FromStructArray(array).ValueOrDie();
}

std::string Describe(AdbcStatusCode status, const AdbcError& error) {
  if (status == ADBC_STATUS_OK) return "ok";
  std::string text = AdbcStatusCodeMessage(status);
  text = text.substr(0, text.find(' ')) + " " + std::string(error.sqlstate, 5);
  for (int i = 0; i < AdbcErrorGetDetailCount(&error); ++i) {
    const AdbcErrorDetail detail = AdbcErrorGetDetail(&error, i);
    if (detail.key == std::string("bowstring.code"))
      text += " " + std::string(detail.value, detail.value + detail.value_length);
  }
  return text;
}

Lines Read(ArrowArrayStream* stream) {
  ArrowSchema exported = {};
  EXPECT_EQ(stream->get_schema(stream, &exported), 0);
  const auto schema = arrow::ImportSchema(&exported).ValueOrDie();
  Lines lines = {""};
  for (const std::string& name : schema->field_names())
    lines[0] += (lines[0].empty() ? "" : " ") + name;
  ArrowArray batch = {};
  int failure = 0;
  while ((failure = stream->get_next(stream, &batch)) == 0 && batch.release != nullptr)
    AddRows(*arrow::ImportRecordBatch(&batch, schema).ValueOrDie(), &lines);
  if (failure != 0) {
    EXPECT_EQ(stream->get_next(stream, &batch), failure) << "a failed stream must stay failed";
    AdbcStatusCode status = ADBC_STATUS_OK;
    const AdbcError* error = AdbcErrorFromArrayStream(stream, &status);
    lines = {error == nullptr ? "no error" : Describe(status, *error)};
  }
  stream->release(stream);
  return lines;
}

void AdbcTest::Open(const char* uri) {
  ASSERT_EQ(Outcome(AdbcDatabaseNew(&database, &error)), "ok");
  ASSERT_EQ(Outcome(AdbcDatabaseSetOption(&database, "driver", DriverPath(), &error)), "ok");
  ASSERT_EQ(Outcome(AdbcDatabaseSetOption(&database, "threads", "2", &error)), "ok");
  ASSERT_EQ(Outcome(AdbcDatabaseSetOption(&database, "uri", uri, &error)), "ok");
  ASSERT_EQ(Outcome(AdbcDatabaseInit(&database, &error)), "ok") << error.message;
  ASSERT_EQ(Outcome(AdbcConnectionNew(&connection, &error)), "ok");
  ASSERT_EQ(Outcome(AdbcConnectionInit(&connection, &database, &error)), "ok");
  ASSERT_EQ(Outcome(AdbcStatementNew(&connection, &statement, &error)), "ok");
}

void AdbcTest::TearDown() {
  if (stream.release != nullptr) stream.release(&stream);
  EXPECT_EQ(Outcome(AdbcStatementRelease(&statement, &error)), "ok");
  EXPECT_EQ(Outcome(AdbcConnectionRelease(&connection, &error)), "ok");
  EXPECT_EQ(Outcome(AdbcDatabaseRelease(&database, &error)), "ok");
  if (error.release != nullptr) error.release(&error);
}

std::string AdbcTest::SetSql(const std::string& sql) {
  return Outcome(AdbcStatementSetSqlQuery(&statement, sql.c_str(), &error));
}

std::string AdbcTest::SetOption(const char* key, const char* value) {
  return Outcome(AdbcStatementSetOption(&statement, key, value, &error));
}

std::string AdbcTest::Bind(const BatchPtr& batch) {
  ArrowArray values = {};
  EXPECT_TRUE(arrow::ExportRecordBatch(*batch, &values, &schema).ok());
  return Outcome(AdbcStatementBind(&statement, &values, &schema, &error));
}

std::string AdbcTest::BindStream(const std::shared_ptr<arrow::RecordBatchReader>& rows) {
  ArrowArrayStream values = {};
  EXPECT_TRUE(arrow::ExportRecordBatchReader(rows, &values).ok());
  return Outcome(AdbcStatementBindStream(&statement, &values, &error));
}

std::string AdbcTest::BindStream(const arrow::RecordBatchVector& batches) {
  return BindStream(arrow::RecordBatchReader::Make(batches).ValueOrDie());
}

Lines AdbcTest::Execute() {
  const std::string outcome =
      Outcome(AdbcStatementExecuteQuery(&statement, &stream, &rows_affected, &error));
  return outcome == "ok" ? Read(&stream) : Lines{outcome};
}

std::string AdbcTest::Update() {
  return Outcome(AdbcStatementExecuteQuery(&statement, nullptr, &rows_affected, &error));
}

Lines AdbcTest::Query(const std::string& sql) {
  EXPECT_EQ(SetSql(sql), "ok");
  return Execute();
}

void AdbcTest::Run(const std::string& sql) {
  ASSERT_EQ(SetSql(sql), "ok");
  ASSERT_EQ(Update(), "ok") << error.message;
}

std::string AdbcTest::Fields(AdbcStatusCode status) {
  if (status != ADBC_STATUS_OK) return Outcome(status);
  const auto imported = arrow::ImportSchema(&schema).ValueOrDie();
  std::string text;
  for (const auto& field : imported->fields())
    text += (text.empty() ? "" : ", ") + field->name() + ": " + field->type()->ToString();
  return text;
}

}  // namespace bowstring::adbc
