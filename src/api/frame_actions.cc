// What runs a frame, or gives it a name.
#include <arrow/table.h>

#include "api/frame_factory.h"
#include "execution/executor.h"
#include "formats/io/staged_output.h"

namespace bowstring {
namespace {

using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;

// A reader whose first batch is fetched at once.
class StartedReader : public arrow::RecordBatchReader {
 public:
  static Result<ReaderPtr> Start(ReaderPtr rows) {
    auto first = rows->Next();
    if (!first.ok() && Diagnostic::From(first.status()).code == ErrorCode::kWrongGuess)
      return first.status();
    return std::make_shared<StartedReader>(std::move(rows), std::move(first));
  }

  StartedReader(ReaderPtr rows, Result<std::shared_ptr<arrow::RecordBatch>> first)
      : rows_(std::move(rows)), first_(std::move(first)) {}

  SchemaPtr schema() const override { return rows_->schema(); }
  Status Close() override { return rows_->Close(); }
  Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    return first_ ? (*std::exchange(first_, std::nullopt)).Value(batch) : rows_->ReadNext(batch);
  }

 private:
  ReaderPtr rows_;
  std::optional<Result<std::shared_ptr<arrow::RecordBatch>>> first_;
};

Result<SchemaPtr> SchemaOf(const Session& session, const Relation& relation) {
  return OutputSchema(relation, session.options().duplicate_output_names);
}

Result<ReaderPtr> StreamOf(const Session& session, const Relation& relation,
                           std::shared_ptr<const std::string> source) {
  ASSIGN_OR_RETURN(const SchemaPtr schema, SchemaOf(session, relation));
  ASSIGN_OR_RETURN(const Session::Prepared prepared, session.Prepare(relation));
  return StreamPlan(prepared.plan, schema, prepared.query, std::move(source));
}

}  // namespace

// Any failure is made to point into the frame's SQL.
template <typename Body>
auto DataFrame::Run(Body body) const {
  using Outcome = decltype(body(std::declval<Relation>()));
  Outcome outcome = WithWiderTypes(
      [&](bool plans_anew) {
        return Guarded([&]() -> Outcome {
          const LogicalPlanBuilder plan =
              plans_anew && impl_->replan ? impl_->replan(*impl_->session->StartWork()) : builder();
          RETURN_IF_ERROR(plan.Build());
          return body(plan.Build()->relation());
        });
      },
      impl_->replan != nullptr);
  return outcome.ok() ? outcome : WithSource(arrow::ToStatus(outcome), impl_->source);
}

Result<std::shared_ptr<arrow::Table>> DataFrame::Collect() const {
  return Run([&](const Relation& relation) -> Result<std::shared_ptr<arrow::Table>> {
    ASSIGN_OR_RETURN(const SchemaPtr schema, SchemaOf(*impl_->session, relation));
    return impl_->session->Collect(relation, schema);
  });
}

Result<ReaderPtr> DataFrame::Stream() const {
  return Run([&](const Relation& relation) -> Result<ReaderPtr> {
    ASSIGN_OR_RETURN(ReaderPtr rows, StreamOf(*impl_->session, relation, impl_->source));
    return impl_->replan ? StartedReader::Start(std::move(rows)) : rows;
  });
}

Status DataFrame::ReadWith(const std::function<Status(arrow::RecordBatchReader*)>& read) const {
  return Run([&](const Relation& relation) {
    ASSIGN_OR_RETURN(const ReaderPtr rows, StreamOf(*impl_->session, relation, impl_->source));
    return read(rows.get());
  });
}

Status FrameFactory::Write(const DataFrame& frame, const Result<FileWriter>& writer) {
  RETURN_IF_ERROR(frame.status());
  RETURN_IF_ERROR(writer);
  if (!frame.has_result())
    return Error(ErrorCode::kInvalidArgument, "the statement has no result to write").ToStatus();
  if (!IsWrittenDirectly(writer->path()))
    return frame.ReadWith([&](arrow::RecordBatchReader* rows) { return writer->Write(rows); });
  ASSIGN_OR_RETURN(const ReaderPtr rows, frame.Stream());
  return writer->Write(rows.get());
}

Status DataFrame::WriteFile(const std::string& path, const FileOptions& options) const {
  return FrameFactory::Write(*this, FileWriter::Make(path, std::nullopt, options));
}
Status DataFrame::WriteParquet(const std::string& path, const FileOptions& options) const {
  return FrameFactory::Write(*this, FileWriter::Make(path, FileFormat::kParquet, options));
}
Status DataFrame::WriteCsv(const std::string& path, const FileOptions& options) const {
  return FrameFactory::Write(*this, FileWriter::Make(path, FileFormat::kCsv, options));
}
Status DataFrame::WriteJson(const std::string& path, const FileOptions& options) const {
  return FrameFactory::Write(*this, FileWriter::Make(path, FileFormat::kJsonLines, options));
}
Status DataFrame::WriteIpc(const std::string& path, const FileOptions& options) const {
  return FrameFactory::Write(*this, FileWriter::Make(path, FileFormat::kIpcFile, options));
}

Result<std::string> DataFrame::Explain() const {
  return Run([&](const Relation& relation) { return impl_->session->Explain(relation, false); });
}

Result<std::string> DataFrame::ExplainAnalyze() const {
  return Run([&](const Relation& relation) { return impl_->session->Explain(relation, true); });
}

Status DataFrame::CreateOrReplaceTempView(std::string_view name) const {
  RETURN_IF_ERROR(status());
  return Guarded([&] {
    Directory& directory = impl_->session->directory();
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    ASSIGN_OR_RETURN(const Qualifier place, directory.Locate(parts));
    return directory.Add({place, Planned{builder().Build()->relation(), impl_->replan}},
                         ast::OnConflict::kReplace);
  });
}

}  // namespace bowstring
