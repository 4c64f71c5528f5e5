#include "results.h"

#include <cerrno>
#include <utility>

#include <arrow/c/bridge.h>

#include "errors.h"

namespace bowstring::adbc {
namespace {

int ErrorNumber(AdbcStatusCode status) {
  switch (status) {
    case ADBC_STATUS_OK:
      return 0;
    case ADBC_STATUS_CANCELLED:
      return ECANCELED;
    case ADBC_STATUS_TIMEOUT:
      return ETIMEDOUT;
    case ADBC_STATUS_NOT_IMPLEMENTED:
      return ENOSYS;
    case ADBC_STATUS_IO:
    case ADBC_STATUS_INTERNAL:
    case ADBC_STATUS_UNKNOWN:
      return EIO;
    default:
      return EINVAL;
  }
}

struct Stream {
  ReaderPtr rows;
  Operation operation;  // Null after the last batch.
  AdbcStatusCode status = ADBC_STATUS_OK;
  AdbcError error = ADBC_ERROR_INIT;
};

Stream& StateOf(ArrowArrayStream* stream) { return *static_cast<Stream*>(stream->private_data); }

// A failed stream stays failed, so that it is never taken for one that has ended.
template <typename Body>
int Step(ArrowArrayStream* stream, const void* out, const Body& body) {
  Stream& state = StateOf(stream);
  if (state.status == ADBC_STATUS_OK) {
    state.status = Guard(&state.error, [&] {
      ARROW_RETURN_NOT_OK(NotNull(out, "output"));
      return body(state);
    });
  }
  return ErrorNumber(state.status);
}

int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
  return Step(stream, out,
              [&](Stream& state) { return arrow::ExportSchema(*state.rows->schema(), out); });
}

int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
  return Step(stream, out, [&](Stream& state) {
    *out = {};
    if (state.operation == nullptr) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(CheckNotCancelled(state.operation->token()));
    ARROW_ASSIGN_OR_RAISE(const auto batch, state.rows->Next());
    if (batch != nullptr) return arrow::ExportRecordBatch(*batch, out);
    state.operation = nullptr;
    return arrow::Status::OK();
  });
}

const char* GetLastError(ArrowArrayStream* stream) { return StateOf(stream).error.message; }

void ReleaseStream(ArrowArrayStream* stream) {
  const std::unique_ptr<Stream> state(&StateOf(stream));
  if (state->error.release != nullptr) state->error.release(&state->error);
  *stream = {};
}

}  // namespace

arrow::Result<ReaderPtr> NoRows(SchemaPtr schema) {
  return arrow::RecordBatchReader::Make({}, std::move(schema));
}

arrow::Result<SchemaPtr> ResultSchema(const DataFrame& frame) {
  ARROW_ASSIGN_OR_RAISE(const ReaderPtr rows, frame.Limit(0).Stream());
  return rows->schema();
}

void ExportStream(ReaderPtr rows, Operation operation, ArrowArrayStream* out) {
  *out = {GetSchema, GetNext, GetLastError, ReleaseStream,
          new Stream{std::move(rows), std::move(operation)}};
}

const AdbcError* ErrorFromStream(ArrowArrayStream* stream, AdbcStatusCode* status) noexcept {
  if (stream == nullptr || stream->release != ReleaseStream) return nullptr;
  const Stream& state = StateOf(stream);
  if (status != nullptr) *status = state.status;
  return state.status == ADBC_STATUS_OK ? nullptr : &state.error;
}

}  // namespace bowstring::adbc
