// What runs a frame, or gives it a name.
#include <iostream>

#include <arrow/table.h>

#include "api/frame_state.h"
#include "formats/write/grid.h"
#include "binder/builder.h"
#include "catalog/sources.h"
#include "common/collections.h"
#include "execution/executor.h"
#include "plan/graphviz.h"
#include "runtime/cancellation.h"
#include "statements/lineage.h"
#include "tools/to_sql.h"
#include "statements/statements.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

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
  ASSIGN_OR_RETURN(const SchemaPtr schema, session.OutputOf(relation));
  return session.options().lineage_metadata ? WithLineage(*schema, session, relation) : schema;
}

Result<ReaderPtr> StreamOf(const Session& session, const Relation& relation,
                           std::shared_ptr<const std::string> source) {
  ASSIGN_OR_RETURN(const SchemaPtr schema, SchemaOf(session, relation));
  ASSIGN_OR_RETURN(const Session::Prepared prepared, session.Prepare(relation));
  return StreamPlan(prepared.plan, schema, prepared.query, std::move(source));
}

// The same columns and names, over rows in memory.
Result<Relation> Materialize(const Session& session, const Relation& relation) {
  std::vector<SQLField> names = relation.names.fields(), columns;
  ColumnSet seen;
  for (SQLField& field : names) {
    field = field.WithField(field.field()->WithType(OutputType(field.type())));
    if (seen.insert(field.id()).second) columns.push_back(field.WithReach({}));
  }
  const SQLSchema stored(columns);
  ASSIGN_OR_RETURN(const auto rows,
                   session.Collect({relation.plan, stored}, stored.ToArrow()).Map(OwnedRows));
  ASSIGN_OR_RETURN(const auto table, MemoryTable::Make(rows));
  plan::Scan scan = *ScanOf(table, {.cached_from = TraceSources(session, relation.plan, columns)})
                         .plan->As<plan::Scan>();
  scan.fields = std::move(columns);
  return Relation{PlanNode::Make(std::move(scan)),
                  SQLSchema(std::move(names), relation.names.metadata())};
}

ast::OnConflict ToConflict(IfExists choice) {
  if (choice == IfExists::kFail) return ast::OnConflict::kFail;
  return choice == IfExists::kReplace ? ast::OnConflict::kReplace : ast::OnConflict::kIgnore;
}

Status CheckHasResult(const DataFrame& frame) {
  RETURN_IF_ERROR(frame.status());
  if (frame.has_result()) return Status::OK();
  return Error(ErrorCode::kInvalidArgument, "the statement has no result to write").ToStatus();
}

// `make` gives the statement that stores a query under a name.
template <typename Make>
Status Store(const Session& session, const DataFrame& frame, std::string_view name, Make make) {
  return Guarded([&] {
    RETURN_IF_ERROR(CheckHasResult(frame));
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    return RunStatement(session, {make(parts, FrameFactory::AsQuery(frame))}, nullptr, {}).status();
  });
}

Status WriteTo(const Session& session, const DataFrame& frame, const std::string& path,
               std::optional<FileFormat> format, const FileOptions& options) {
  return Guarded([&] {
    return FrameFactory::Write(
        frame, FileWriter::Make(path, format, options, FileAccess(session.options())));
  });
}

}  // namespace

// Any failure is made to point into the frame's SQL.
template <typename Body>
auto DataFrame::Run(Body body) const {
  using Outcome = decltype(body(*impl_->session, std::declval<Relation>()));
  SessionPtr session;
  Outcome outcome = WithWiderTypes(
      [&](bool plans_anew) {
        return Guarded([&]() -> Outcome {
          if (session == nullptr) session = impl_->session->ForOneRun();
          const auto work = session->StartTask();
          const CurrentQuery current(work.get());
          ASSIGN_OR_RETURN(const Relation relation,
                           plans_anew ? impl_->replan(*work) : RelationOf(builder()));
          return body(*session, relation);
        });
      },
      impl_->replan != nullptr);
  if (!outcome.ok()) outcome = WithSource(arrow::ToStatus(outcome), impl_->source);
  return outcome;
}

Result<std::shared_ptr<arrow::Table>> DataFrame::Collect() const {
  return Run([&](const Session& session,
                 const Relation& relation) -> Result<std::shared_ptr<arrow::Table>> {
    ASSIGN_OR_RETURN(const SchemaPtr schema, SchemaOf(session, relation));
    return session.Collect(relation, schema);
  });
}

DataFrame DataFrame::Cache() const {
  if (!has_result()) return *this;
  return FrameFactory::From(impl_->session, [&] {
    return Run(Materialize).Map([](const Relation& rows) { return Planned{rows}; });
  });
}

Result<int64_t> DataFrame::Count() const {
  return Run([](const Session& session, const Relation& relation) -> Result<int64_t> {
    // Not the session's count, which may be another.
    const LogicalPlanBuilder rows{LogicalPlan(relation)};
    ASSIGN_OR_RETURN(const Relation counted, RelationOf(rows.Aggregate({}, {bowstring::Count()})));
    ASSIGN_OR_RETURN(const auto table, session.Collect(counted, counted.names.ToArrow()));
    ASSIGN_OR_RETURN(const auto count, table->column(0)->GetScalar(0));
    return static_cast<const arrow::Int64Scalar&>(*count).value;
  });
}

Status DataFrame::Show(int64_t max_rows) const { return Show(std::cout, max_rows); }

Status DataFrame::Show(std::ostream& out, int64_t max_rows) const {
  if (max_rows < 0)
    return Error(ErrorCode::kInvalidArgument, "max_rows cannot be negative").ToStatus();
  if (!has_result()) return Status::OK();
  const DataFrame first = Limit(std::min(max_rows, INT64_MAX - 1) + 1);
  return first.Run([&](const Session& session, const Relation& relation) {
    ASSIGN_OR_RETURN(const SchemaPtr schema,
                     OutputSchema(relation, DuplicateOutputNames::kQualify));
    ASSIGN_OR_RETURN(const auto table, session.Collect(relation, schema));
    arrow::TableBatchReader shown(table->Slice(0, max_rows));
    ASSIGN_OR_RETURN(Grid grid, Grid::Read(&shown, SIZE_MAX, ""));
    grid.has_more = table->num_rows() > max_rows;
    if (out << grid.Boxed({}) << std::flush) return Status::OK();
    return Error(ErrorCode::kIoError, "cannot write to the stream").ToStatus();
  });
}

Result<ReaderPtr> DataFrame::Stream() const {
  return Run([&](const Session& session, const Relation& relation) -> Result<ReaderPtr> {
    ASSIGN_OR_RETURN(ReaderPtr rows, StreamOf(session, relation, impl_->source));
    return impl_->replan ? StartedReader::Start(std::move(rows)) : rows;
  });
}

Status DataFrame::ReadWith(const std::function<Status(arrow::RecordBatchReader*)>& read) const {
  return Run([&](const Session& session, const Relation& relation) {
    ASSIGN_OR_RETURN(const ReaderPtr rows, StreamOf(session, relation, impl_->source));
    return read(rows.get());
  });
}

Status FrameFactory::Run(const DataFrame& frame,
                         const std::function<Status(const Runnable&)>& run) {
  return frame.Run([&](const Session& session, const Relation& relation) {
    ASSIGN_OR_RETURN(Session::Prepared prepared, session.Prepare(relation));
    return run({std::move(prepared), SchemaOf(session, relation), frame.impl_->source});
  });
}

Status FrameFactory::Write(const DataFrame& frame, const Result<FileWriter>& writer) {
  RETURN_IF_ERROR(CheckHasResult(frame));
  RETURN_IF_ERROR(writer);
  const auto work = frame.impl_->session->StartTask();
  const CurrentQuery current(work.get());
  if (!writer->is_direct())
    return frame.ReadWith([&](arrow::RecordBatchReader* rows) { return writer->Write(rows); });
  ASSIGN_OR_RETURN(const ReaderPtr rows, frame.Stream());
  return writer->Write(rows.get());
}

Status DataFrame::WriteFile(const std::string& path, const FileOptions& options) const {
  return WriteTo(*impl_->session, *this, path, std::nullopt, options);
}
Status DataFrame::WriteParquet(const std::string& path, const FileOptions& options) const {
  return WriteTo(*impl_->session, *this, path, FileFormat::kParquet, options);
}
Status DataFrame::WriteCsv(const std::string& path, const FileOptions& options) const {
  return WriteTo(*impl_->session, *this, path, FileFormat::kCsv, options);
}
Status DataFrame::WriteJson(const std::string& path, const FileOptions& options) const {
  return WriteTo(*impl_->session, *this, path, FileFormat::kJsonLines, options);
}
Status DataFrame::WriteIpc(const std::string& path, const FileOptions& options) const {
  return WriteTo(*impl_->session, *this, path, FileFormat::kIpcFile, options);
}

Result<std::string> DataFrame::Explain() const {
  return Run([&](const Session& session, const Relation& relation) {
    return session.Explain(relation, false);
  });
}

Result<std::string> DataFrame::ExplainAnalyze() const {
  return Run([&](const Session& session, const Relation& relation) {
    return session.Explain(relation, true);
  });
}

Result<std::string> DataFrame::ExplainGraphviz() const { return Run(DrawOptimized); }

Result<std::vector<ColumnLineage>> DataFrame::Lineage() const { return Run(LineageOf); }

Result<std::string> DataFrame::LineageGraphviz() const { return Lineage().Map(DrawLineage); }

Result<std::string> DataFrame::ToSql() const {
  RETURN_IF_ERROR(CheckHasResult(*this));
  return Run([&](const Session& session, const Relation& relation) {
    return SqlOf(session, relation, impl_->surroundings->MakeEnvironment().context.time_zone);
  });
}

Status DataFrame::CreateTable(std::string_view name, IfExists if_exists) const {
  return Store(*impl_->session, *this, name, [&](const Name& table, ast::QueryPtr rows) {
    return ast::CreateTable{table, ToConflict(if_exists), {}, {}, {}, std::move(rows)};
  });
}

Status SessionContext::CreateTable(std::string_view name, const std::shared_ptr<arrow::Table>& rows,
                                   IfExists if_exists) const {
  return Store(*session_, FromArrow(rows), name, [&](const Name& table, ast::QueryPtr query) {
    const auto columns = Map(rows->fields(), [](const auto& field) {
      return ast::ColumnDefinition{{field->name()}, field->type(), !field->nullable()};
    });
    return ast::CreateTable{table, ToConflict(if_exists), {}, columns, {}, std::move(query)};
  });
}

Status DataFrame::InsertInto(std::string_view name) const {
  return Store(*impl_->session, *this, name, [](const Name& table, ast::QueryPtr rows) {
    return ast::Insert{.table = table, .by_name = true, .query = std::move(rows)};
  });
}

Status DataFrame::CreateOrReplaceTempView(std::string_view name) const {
  return CreateTempView(name, IfExists::kReplace);
}

Status DataFrame::CreateTempView(std::string_view name, IfExists if_exists) const {
  RETURN_IF_ERROR(CheckHasResult(*this));
  return Guarded([&] {
    Catalog& catalog = impl_->session->catalog();
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    ASSIGN_OR_RETURN(const Qualifier place, catalog.Locate(parts));
    return catalog.Add({place, Planned{builder().Build()->relation(), impl_->replan}},
                       ToConflict(if_exists));
  });
}

}  // namespace bowstring
