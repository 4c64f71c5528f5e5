#include "bowstring/session_context.h"

#include <arrow/c/bridge.h>
#include <arrow/table.h>

#include "api/frame_state.h"
#include "binder/builder.h"
#include "catalog/sources.h"
#include "functions/user_functions.h"
#include "runtime/cancellation.h"
#include "statements/query_definition.h"
#include "tools/completion.h"

namespace bowstring {
namespace {

using ArrowTablePtr = std::shared_ptr<arrow::Table>;

Result<BoundQuery> ScanTable(const Result<TablePtr>& table) {
  RETURN_IF_ERROR(table);
  return BoundQuery{Builder::Scan(*table, {})};
}

// A name of one part, which SQL can call.
Result<std::string> PlainName(std::string_view name) {
  ASSIGN_OR_RETURN(const Name parts, ParseName(name));
  if (parts.size() == 1 && !parts[0].text.empty() && !IsOperatorName(parts[0].text))
    return std::string(parts[0].text);
  return Error(ErrorCode::kInvalidArgument, Quoted(name), " is not a name of one part").ToStatus();
}

template <typename Function>
Status AddFunction(Session* session, std::string_view name, std::vector<Function> overloads) {
  return Guarded([&] {
    ASSIGN_OR_RETURN(const std::string plain, PlainName(name));
    ASSIGN_OR_RETURN(const Overloads bound, AdaptFunction(FoldCase(plain), std::move(overloads)));
    session->AddFunction(bound);
    return Status::OK();
  });
}

template <typename Content>
Status Register(Session* session, std::string_view name, Content content) {
  return Guarded([&] {
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    ASSIGN_OR_RETURN(const Qualifier place, session->catalog().Locate(parts));
    ASSIGN_OR_RETURN(auto made, content());
    return session->catalog().Add({place, std::move(made)}, ast::OnConflict::kReplace);
  });
}

using QueryBody = decltype(QueryDefinition::body);

// `make_body` may list files, so it runs in the task.
template <typename MakeBody>
DataFrame OpenFrame(const SessionPtr& session, const MakeBody& make_body) {
  return MakeFrameFrom(session, [&]() -> Result<BoundQuery> {
    const auto task = session->StartTask();
    const CurrentQuery current(task.get());
    const Environment environment = session->MakeEnvironment();
    ASSIGN_OR_RETURN(QueryBody body, make_body());
    CatalogResolver resolver = session->MakeResolver(environment.context, *task);
    return BindQuery({std::move(body), environment}, &resolver);
  });
}

Result<SourcePtr> SourceOf(const Session& session, const std::vector<std::string>& paths,
                           std::optional<FileFormat> format, const FileOptions& options) {
  return MakeFileSource(paths, format, options, FileAccess(session.options()),
                        session.MakeEnvironment().context);
}

DataFrame Read(const SessionPtr& session, const std::vector<std::string>& paths,
               std::optional<FileFormat> format, const FileOptions& options) {
  return OpenFrame(session, [&] { return SourceOf(*session, paths, format, options); });
}

Status RegisterPath(Session* session, std::string_view name, const std::string& path,
                    std::optional<FileFormat> format, const FileOptions& options) {
  return Register(session, name, [&] {
    // Listing a remote folder can take long enough to be cancelled.
    const auto task = session->StartTask();
    const CurrentQuery current(task.get());
    return SourceOf(*session, {path}, format, options);
  });
}

}  // namespace

SessionContext::SessionContext() : SessionContext(SessionOptions()) {}
SessionContext::SessionContext(SessionOptions options)
    : session_(std::make_shared<Session>(std::move(options))) {}
SessionContext::SessionContext(SessionPtr session) : session_(std::move(session)) {}

SessionContext SessionContext::WithStopToken(arrow::StopToken stop) const {
  return SessionContext(session_->WithStop(std::move(stop)));
}

SessionContext SessionContext::NewConnection() const {
  return SessionContext(session_->NewConnection());
}

int64_t SessionContext::change_count() const { return session_->change_count(); }

SessionOptions SessionContext::options() const { return session_->options(); }
Status SessionContext::Set(std::string_view name, std::string_view value) {
  return Guarded([&] { return session_->Set(name, value, Setter::kHost); });
}

DataFrame SessionContext::Table(std::string_view name, Caller caller) const {
  const DataFrame table = OpenFrame(session_, [&] { return ParseName(name); });
  return table.status().ok() ? table : MakeFrame(session_, InStep(table.status(), "table", caller));
}

DataFrame SessionContext::FromPlan(const LogicalPlan& plan) const {
  return MakeFrameFrom(session_, [&] { return BoundQuery{plan.relation()}; });
}

DataFrame SessionContext::FromArrow(const ArrowTablePtr& table) const {
  return MakeFrameFrom(session_, [&] { return ScanTable(MemoryTable::Make(table)); });
}

DataFrame SessionContext::FromArrow(const std::shared_ptr<arrow::RecordBatch>& batch) const {
  return MakeFrameFrom(session_, [&] {
    const Result<ArrowTablePtr> table =
        batch ? arrow::Table::FromRecordBatches({batch}) : ArrowTablePtr();
    return ScanTable(table.Map([](const auto& rows) { return MemoryTable::Make(rows); }));
  });
}

DataFrame SessionContext::FromArrow(const std::shared_ptr<arrow::RecordBatchReader>& reader) const {
  return MakeFrameFrom(session_, [&] { return ScanTable(OpenStream(reader, "")); });
}

DataFrame SessionContext::FromArrow(ArrowArrayStream* stream) const {
  const Result<ReaderPtr> reader = stream ? arrow::ImportRecordBatchReader(stream) : ReaderPtr();
  return reader.ok() ? FromArrow(*reader) : MakeFrame(session_, reader.status());
}

DataFrame SessionContext::FromProvider(ProviderPtr provider) const {
  return MakeFrameFrom(session_, [&]() -> Result<BoundQuery> {
    ASSIGN_OR_RETURN(const TablePtr table, OpenProvider(provider, ""));
    return BoundQuery{ScanOf(table, {.content = std::move(provider)})};
  });
}

DataFrame SessionContext::ReadFiles(const std::vector<std::string>& paths,
                                    const FileOptions& options) const {
  return Read(session_, paths, std::nullopt, options);
}
DataFrame SessionContext::ReadFile(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, std::nullopt, options);
}
DataFrame SessionContext::ReadParquet(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kParquet, options);
}
DataFrame SessionContext::ReadCsv(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kCsv, options);
}
DataFrame SessionContext::ReadJson(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kJson, options);
}
DataFrame SessionContext::ReadIpc(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kIpcFile, options);
}
DataFrame SessionContext::ReadXlsx(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kXlsx, options);
}

Status SessionContext::RegisterTable(std::string_view name, const ArrowTablePtr& table) {
  return Register(session_.get(), name, [&] { return MemoryTable::Make(table); });
}

Status SessionContext::RegisterTable(std::string_view name,
                                     const std::shared_ptr<arrow::RecordBatchReader>& reader) {
  return Register(session_.get(), name, [&] { return OpenStream(reader, name); });
}

Status SessionContext::RegisterTable(std::string_view name, ProviderPtr provider) {
  return Register(session_.get(), name, [&]() -> Result<ProviderPtr> {
    RETURN_IF_ERROR(OpenProvider(provider, name));
    return std::move(provider);
  });
}

Status SessionContext::RegisterFile(std::string_view name, const std::string& path,
                                    const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, std::nullopt, options);
}
Status SessionContext::RegisterParquet(std::string_view name, const std::string& path,
                                       const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kParquet, options);
}
Status SessionContext::RegisterCsv(std::string_view name, const std::string& path,
                                   const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kCsv, options);
}
Status SessionContext::RegisterJson(std::string_view name, const std::string& path,
                                    const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kJson, options);
}
Status SessionContext::RegisterIpc(std::string_view name, const std::string& path,
                                   const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kIpcFile, options);
}
Status SessionContext::RegisterXlsx(std::string_view name, const std::string& path,
                                    const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kXlsx, options);
}

Status SessionContext::RegisterCatalog(std::string_view name,
                                       std::shared_ptr<CatalogProvider> catalog) {
  if (!catalog) return Error(ErrorCode::kInvalidArgument, "the catalog is null").ToStatus();
  ASSIGN_OR_RETURN(std::string plain, PlainName(name));
  return session_->catalog().AddCatalog({std::move(plain), std::move(catalog)});
}

Status SessionContext::Attach(const std::string& path, std::string_view name, bool read_only) {
  return Guarded([&] {
    const auto task = session_->StartTask();
    const CurrentQuery current(task.get());
    ASSIGN_OR_RETURN(const std::string plain, PlainName(name.empty() ? kDefaultCatalog : name));
    ASSIGN_OR_RETURN(const SessionOptions options, session_->CheckedOptions());
    ASSIGN_OR_RETURN(auto database, delta::Database::Open(path, FileAccess(options), read_only));
    return session_->catalog().Attach({plain}, std::move(database), false);
  });
}

Status SessionContext::RegisterFunction(std::string_view name, ScalarFunction function) {
  return RegisterFunctionOverloads(name, {std::move(function)});
}

Status SessionContext::RegisterAggregate(std::string_view name, AggregateFunction function) {
  return RegisterAggregateOverloads(name, {std::move(function)});
}

Status SessionContext::RegisterFunctionOverloads(std::string_view name,
                                                 std::vector<ScalarFunction> overloads) {
  return AddFunction(session_.get(), name, std::move(overloads));
}

Status SessionContext::RegisterAggregateOverloads(std::string_view name,
                                                  std::vector<AggregateFunction> overloads) {
  return AddFunction(session_.get(), name, std::move(overloads));
}

Status SessionContext::RegisterTableFunction(std::string_view name, TableFunction function) {
  if (!function) return Error(ErrorCode::kInvalidArgument, "the function is null").ToStatus();
  ASSIGN_OR_RETURN(const std::string plain, PlainName(name));
  session_->AddTableFunction(plain, std::move(function));
  return Status::OK();
}

Status SessionContext::Deregister(std::string_view name) {
  ASSIGN_OR_RETURN(const Name parts, ParseName(name));
  ASSIGN_OR_RETURN(const TableEntry entry, session_->catalog().Find(parts));
  if (entry.stored() != nullptr) {
    return Error(ErrorCode::kNotSupported, JoinNameParts(parts), " is stored, and not registered")
        .Hint("DROP TABLE removes it with its files")
        .ToStatus();
  }
  return session_->catalog().Drop(
      ast::Drop{entry.is_view() ? ast::ObjectKind::kView : ast::ObjectKind::kTable, {parts}});
}

void SessionContext::Interrupt() const { ++session_->monitor().interrupts; }

double SessionContext::Progress() const {
  const QueryMonitor& monitor = session_->monitor();
  const auto expected = static_cast<double>(std::max<int64_t>(monitor.rows_expected, 1));
  return std::min(static_cast<double>(monitor.rows_scanned) / expected, 1.0);
}

Completion SessionContext::Complete(std::string_view sql, size_t cursor) const {
  return CompleteSql(*session_, sql, cursor);
}

}  // namespace bowstring
