// What runs a frame, or gives it a name.
#include <iostream>

#include <arrow/table.h>

#include "api/frame_state.h"
#include "binder/frame_steps.h"
#include "binder/keep_order.h"
#include "catalog/sources.h"
#include "common/collections.h"
#include "formats/write/grid.h"
#include "plan/graphviz.h"
#include "statements/lineage.h"
#include "statements/run_query.h"
#include "statements/statements.h"
#include "tables/file_writer.h"
#include "tools/to_sql.h"
#include "types/arrow_import.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

// The same columns and names, over rows in memory.
Result<BoundQuery> Materialize(Attempt* attempt, const Relation& relation) {
  std::vector<SQLField> names = relation.names.fields(), columns;
  ColumnSet seen;
  for (SQLField& field : names) {
    field = field.WithField(ImportField(OutputField(field.field())));
    if (seen.insert(field.id()).second) columns.push_back(field.WithReach({}));
  }
  const SQLSchema stored(columns);
  const auto schema = arrow::schema(Map(stored.ToArrow()->fields(), OutputField));
  ASSIGN_OR_RETURN(const auto rows,
                   CollectQuery(attempt, {relation.plan, stored}, schema).Map(OwnedRows));
  ASSIGN_OR_RETURN(const auto table, MemoryTable::Make(rows, /*is_own=*/true));
  plan::Scan scan =
      *ScanOf(table, {.cached_from = TraceSources(attempt->session(), relation.plan, columns),
                      .is_sorted = IsSorted(relation.plan)})
           .plan->As<plan::Scan>();
  scan.fields = std::move(columns);
  return BoundQuery{
      {PlanNode::Make(std::move(scan)), SQLSchema(std::move(names), relation.names.metadata())}};
}

ast::OnConflict ToConflict(IfExists choice) {
  if (choice == IfExists::kFail) return ast::OnConflict::kFail;
  return choice == IfExists::kReplace ? ast::OnConflict::kReplace : ast::OnConflict::kIgnore;
}

// `make` gives the statement that stores a query under a name.
template <typename Make>
Status Store(const DataFrame& frame, std::string_view name, Make make) {
  const FrameState& state = PrivateAccess::StateOf(frame);
  return Guarded([&] {
    RETURN_IF_ERROR(state.CheckHasResult());
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    return RunStatement(*state.session, {make(parts, AsSubquery(state.query))}, nullptr, {})
        .status();
  });
}

Status WriteTo(const FrameState& frame, const std::string& path, std::optional<FileFormat> format,
               const FileOptions& options) {
  return Guarded([&] {
    RETURN_IF_ERROR(frame.CheckHasResult());
    ASSIGN_OR_RETURN(const FileWriter writer,
                     FileWriter::Make(path, format, options, FileAccess(frame.session->options())));
    return frame.Run(
        [&](Attempt* attempt, const Relation& rows) { return WriteQuery(attempt, rows, writer); });
  });
}

Result<std::string> ExplainFrame(const FrameState& frame, ExplainAs form) {
  return frame.Run(
      [&](Attempt* attempt, const Relation& rows) { return ExplainQuery(attempt, rows, form); });
}

}  // namespace

Result<std::shared_ptr<arrow::Table>> DataFrame::Collect() const {
  return state_->Run(
      [](Attempt* attempt, const Relation& relation) -> Result<std::shared_ptr<arrow::Table>> {
        ASSIGN_OR_RETURN(const auto schema, ResultSchema(attempt->session(), relation));
        return CollectQuery(attempt, relation, schema);
      });
}

std::optional<int64_t> DataFrame::rows_affected() const { return state_->rows_affected; }

DataFrame DataFrame::Cache() const {
  if (!has_result()) return *this;
  return MakeFrameFrom(state_->session, [&] { return state_->Run(Materialize); });
}

Result<int64_t> DataFrame::Count() const {
  return state_->Run([](Attempt* attempt, const Relation& relation) -> Result<int64_t> {
    // The session may have a function of its own that is named count.
    ASSIGN_OR_RETURN(const Relation counted, BindStep({step::Aggregate{{}, {bowstring::Count()}}},
                                                      EnvironmentWithoutSession(), relation));
    ASSIGN_OR_RETURN(const auto table, CollectQuery(attempt, counted, counted.names.ToArrow()));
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
  return first.state_->Run([&](Attempt* attempt, const Relation& relation) {
    ASSIGN_OR_RETURN(const auto schema, OutputSchema(relation, DuplicateOutputNames::kQualify));
    ASSIGN_OR_RETURN(const auto table, CollectQuery(attempt, relation, schema));
    arrow::TableBatchReader shown(table->Slice(0, max_rows));
    ASSIGN_OR_RETURN(Grid grid, Grid::Read(&shown, SIZE_MAX, ""));
    grid.has_more = table->num_rows() > max_rows;
    if (out << grid.Boxed({}) << std::flush) return Status::OK();
    return Error(ErrorCode::kIoError, "cannot write to the stream").ToStatus();
  });
}

Result<ReaderPtr> DataFrame::Stream() const {
  return state_->Run([&](Attempt* attempt, const Relation& relation) -> Result<ReaderPtr> {
    ASSIGN_OR_RETURN(ReaderPtr rows, StreamQuery(attempt, relation, state_->source));
    return attempt->Commit(std::move(rows));
  });
}

Status DataFrame::ReadWith(const std::function<Status(arrow::RecordBatchReader*)>& read) const {
  return state_->Run([&](Attempt* attempt, const Relation& relation) {
    ASSIGN_OR_RETURN(const ReaderPtr rows, StreamQuery(attempt, relation, state_->source));
    return read(rows.get());
  });
}

Status DataFrame::WriteFile(const std::string& path, const FileOptions& options) const {
  return WriteTo(*state_, path, std::nullopt, options);
}
Status DataFrame::WriteParquet(const std::string& path, const FileOptions& options) const {
  return WriteTo(*state_, path, FileFormat::kParquet, options);
}
Status DataFrame::WriteCsv(const std::string& path, const FileOptions& options) const {
  return WriteTo(*state_, path, FileFormat::kCsv, options);
}
Status DataFrame::WriteJson(const std::string& path, const FileOptions& options) const {
  return WriteTo(*state_, path, FileFormat::kJsonLines, options);
}
Status DataFrame::WriteIpc(const std::string& path, const FileOptions& options) const {
  return WriteTo(*state_, path, FileFormat::kIpcFile, options);
}

Result<std::string> DataFrame::Explain() const { return ExplainFrame(*state_, ExplainAs::kText); }
Result<std::string> DataFrame::ExplainAnalyze() const {
  return ExplainFrame(*state_, ExplainAs::kAnalyzed);
}
Result<std::string> DataFrame::ExplainGraphviz() const {
  return ExplainFrame(*state_, ExplainAs::kGraphviz);
}

Result<std::vector<ColumnLineage>> DataFrame::Lineage() const {
  return state_->Run(
      [](Attempt* attempt, const Relation& rows) { return LineageOf(attempt->session(), rows); });
}

Result<std::string> DataFrame::LineageGraphviz() const { return Lineage().Map(DrawLineage); }

Result<std::string> DataFrame::ToSql() const {
  RETURN_IF_ERROR(state_->CheckHasResult());
  return state_->Run([&](Attempt* attempt, const Relation& relation) {
    return SqlOf(attempt->session(), relation, state_->time_zone);
  });
}

Status DataFrame::CreateTable(std::string_view name, IfExists if_exists) const {
  return Store(*this, name, [&](const Name& table, ast::QueryPtr rows) {
    return ast::CreateTable{table, ToConflict(if_exists), {}, {}, {}, std::move(rows)};
  });
}

Status SessionContext::CreateTable(std::string_view name, const std::shared_ptr<arrow::Table>& rows,
                                   IfExists if_exists) const {
  return Store(FromArrow(rows), name, [&](const Name& table, ast::QueryPtr query) {
    const auto columns = Map(rows->fields(), [](const auto& field) {
      return ast::ColumnDefinition{{field->name()}, field->type(), !field->nullable()};
    });
    return ast::CreateTable{table, ToConflict(if_exists), {}, columns, {}, std::move(query)};
  });
}

Status DataFrame::InsertInto(std::string_view name) const {
  return Store(*this, name, [](const Name& table, ast::QueryPtr rows) {
    return ast::Insert{.table = table, .by_name = true, .query = std::move(rows)};
  });
}

Status DataFrame::CreateOrReplaceTempView(std::string_view name) const {
  return CreateTempView(name, IfExists::kReplace);
}

Status DataFrame::CreateTempView(std::string_view name, IfExists if_exists) const {
  RETURN_IF_ERROR(state_->CheckHasResult());
  return Guarded([&] {
    Catalog& catalog = state_->session->catalog();
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    ASSIGN_OR_RETURN(const Qualifier place, catalog.Locate(parts));
    return catalog.Add({place, state_->query}, ToConflict(if_exists));
  });
}

}  // namespace bowstring
