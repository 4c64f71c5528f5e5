// The rows that a caller has bound, as parameters or to be ingested.
#pragma once

#include <memory>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/util/cancel.h>

#include "errors.h"
#include "operation.h"
#include "results.h"

namespace bowstring::adbc {

// Gives only batches that are valid and have rows, and stops when its statement is cancelled.
class BoundRows : public arrow::RecordBatchReader {
 public:
  BoundRows(ReaderPtr source, arrow::StopToken stop)
      : source_(std::move(source)), stop_(std::move(stop)) {}

  SchemaPtr schema() const override { return source_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    do {
      ARROW_RETURN_NOT_OK(CheckNotCancelled(stop_));
      ARROW_RETURN_NOT_OK(Blame(ErrorCode::kIoError, source_->ReadNext(batch)));
      if (*batch == nullptr) return arrow::Status::OK();
    } while ((*batch)->num_rows() == 0);
    return Blame(ErrorCode::kInvalidArgument, (*batch)->ValidateFull());
  }

  // Says that a failure comes from the caller's data, not from the engine.
  static arrow::Status Blame(ErrorCode code, const arrow::Status& status) {
    return status.ok() ? status : Failure(code, "cannot read the bound rows: " + status.message());
  }

 private:
  ReaderPtr source_;
  arrow::StopToken stop_;
};

}  // namespace bowstring::adbc
