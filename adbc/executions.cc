#include "executions.h"

#include <utility>

#include "bound_rows.h"
#include "errors.h"

namespace bowstring::adbc {
namespace {

class Executions : public arrow::RecordBatchReader {
 public:
  Executions(PreparedStatement statement, ParameterColumns columns, ReaderPtr bound,
             arrow::StopToken stop, RowCount affected)
      : statement_(std::move(statement)),
        columns_(std::move(columns)),
        bound_(std::move(bound), stop),
        stop_(std::move(stop)),
        affected_(std::move(affected)) {}

  // Null before the first execution.
  SchemaPtr schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    *batch = nullptr;
    while (result_ != nullptr) {
      ARROW_RETURN_NOT_OK(result_->ReadNext(batch));
      if (*batch != nullptr) break;
      ARROW_RETURN_NOT_OK(ExecuteNext());
    }
    return arrow::Status::OK();
  }

  arrow::Status ExecuteNext() {
    result_ = nullptr;
    ARROW_RETURN_NOT_OK(CheckNotCancelled(stop_));
    if (values_ == nullptr || row_ == values_->num_rows()) {
      row_ = 0;
      ARROW_RETURN_NOT_OK(bound_.ReadNext(&values_));
      if (values_ == nullptr) return arrow::Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(const Parameters parameters, columns_.Row(*values_, row_++));
    ARROW_ASSIGN_OR_RAISE(result_, RowsOf(statement_.Execute(parameters), affected_));
    return CheckColumns(*result_->schema());
  }

 private:
  // A value can decide a type, or the file that is read.
  arrow::Status CheckColumns(const arrow::Schema& columns) {
    // It can also decide whether a column may be NULL, which must not fail a later row.
    arrow::FieldVector fields;
    for (const auto& field : columns.fields()) fields.push_back(field->WithNullable(true));
    const SchemaPtr nullable = arrow::schema(std::move(fields), columns.metadata());
    if (schema_ == nullptr) schema_ = nullable;
    if (schema_->Equals(*nullable)) return arrow::Status::OK();
    return Failure(ErrorCode::kTypeMismatch,
                   "a bound row gives a result of other columns than the first row's");
  }

  PreparedStatement statement_;
  ParameterColumns columns_;
  BoundRows bound_;
  arrow::StopToken stop_;
  RowCount affected_;
  std::shared_ptr<arrow::RecordBatch> values_;
  int64_t row_ = 0;
  SchemaPtr schema_;
  ReaderPtr result_;
};

}  // namespace

arrow::Result<ReaderPtr> RowsOf(const DataFrame& frame, const RowCount& affected) {
  ARROW_RETURN_NOT_OK(frame.status());
  const std::optional<int64_t> rows = frame.rows_affected();
  *affected = *affected && rows ? std::optional(**affected + *rows) : std::nullopt;
  return frame.has_result() ? frame.Stream() : NoRows();
}

arrow::Result<ReaderPtr> ExecuteForEachRow(PreparedStatement statement, ParameterColumns columns,
                                           ReaderPtr bound, arrow::StopToken stop,
                                           RowCount affected) {
  const auto executions =
      std::make_shared<Executions>(std::move(statement), std::move(columns), std::move(bound),
                                   std::move(stop), std::move(affected));
  ARROW_RETURN_NOT_OK(executions->ExecuteNext());
  return executions->schema() == nullptr ? ReaderPtr() : executions;
}

}  // namespace bowstring::adbc
