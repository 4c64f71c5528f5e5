#include "tools/to_sql.h"

#include <arrow/record_batch.h>

#include "catalog/sources.h"
#include "common/collections.h"
#include "plan/plan_util.h"
#include "sql/parse.h"
#include "sql/planner.h"
#include "sql/printer/printer.h"
#include "statements/retry.h"
#include "statements/run_query.h"
#include "vector/from_arrow.h"

namespace bowstring {
namespace {

using printer::Refuse;
using printer::TableSql;

std::string OptionText(const FileOption& option) {
  std::vector<std::string> items = Map(option.values, QuoteString);
  for (size_t i = 0; i < option.names.size(); ++i)
    items[i].insert(0, QuoteString(option.names[i]) + ": ");
  if (!option.names.empty()) return "{" + JoinTexts(items) + "}";
  return items.size() == 1 ? items[0] : "[" + JoinTexts(items) + "]";
}

// The options, and with them the columns that CREATE EXTERNAL TABLE declared.
FileOptions OptionsOf(const FileSource& files) {
  FileOptions options = files.options();
  const auto gives_columns = [](const auto& option) {
    return EqualsIgnoreCase(option.first, "columns");
  };
  if (files.declared().is_complete && std::ranges::none_of(options, gives_columns)) {
    options["columns"] = FileOption::ByName(Map(files.declared().fields, [](const auto& field) {
      return std::pair(field->name(), LogicalType::Of(field->type()).name());
    }));
  }
  return options;
}

std::string ReaderName(const FileSource& files) {
  if (files.table_format())
    return files.table_format() == TableFormat::kDelta ? "read_delta" : "read_iceberg";
  const std::optional<FileFormat> format = files.given_format();
  if (!format) return "read_file";
  switch (*format) {
    case FileFormat::kCsv:
    case FileFormat::kTsv:
      return "read_csv";
    case FileFormat::kJson:
    case FileFormat::kJsonLines:
      return "read_json";
    case FileFormat::kParquet:
      return "read_parquet";
    case FileFormat::kXlsx:
      return "read_xlsx";
    case FileFormat::kIpcFile:
    case FileFormat::kIpcStream:
      break;
  }
  return "read_arrow";
}

// Null unless the rows are in memory, and few.
PlanPtr AsValues(const plan::Scan& scan) {
  constexpr double kMostCells = 10'000;
  const auto batches = scan.table->BatchesInMemory();
  if (!batches || scan.fields.empty() ||
      scan.table->EstimateRows() * static_cast<double>(scan.fields.size()) > kMostCells)
    return nullptr;
  plan::Values values{scan.fields};
  for (const auto& batch : *batches) {
    const size_t first = values.rows.size();
    values.rows.resize(first + batch->num_rows());
    for (size_t i = 0; i < scan.fields.size(); ++i) {
      const auto cells =
          ArrowReader(scan.fields[i].logical_type())
              .Read(batch->column_data(scan.columns[i].column), 0, batch->num_rows());
      if (!cells.ok()) throw Failure(cells.status());
      const LogicalType type = scan.fields[i].logical_type();
      for (size_t row = 0; row < cells->size(); ++row)
        values.rows[first + row].push_back(MakeLiteral(Value::FromRow(type, *cells, row)));
    }
  }
  if (!values.rows.empty()) return PlanNode::Make(std::move(values));
  values.rows = {Map(scan.fields, [](const SQLField& field) {
    return MakeLiteral(Value::Null(field.logical_type()));
  })};
  return PlanNode::Make(plan::Limit{0}, {PlanNode::Make(std::move(values))});
}

class SessionTables : public printer::Tables {
 public:
  SessionTables(const Session& session, const BindContext& context)
      : catalog_(session.catalog()), functions_(session.table_functions()), context_(context) {}

  std::variant<TableSql, PlanPtr> Find(const plan::Scan& scan) const override {
    const TableSource& source = *scan.source;
    if (source.is_call) return Call(scan);
    if (const auto found = FindName(catalog_, scan))
      return TableSql{found->name, "", found->columns};
    if (source.files) return Files(scan);
    if (PlanPtr values = AsValues(scan)) return values;
    Refuse(source.is_in_catalog() ? "table " + JoinNameParts(ShortestName(source.name))
                                  : "data without a name",
           source.is_in_catalog() ? "that name no longer stands for the frame's data"
                                  : "only up to 10,000 values in memory are written out",
           "register the data, or make a view of it, and build the frame on that name");
  }

  bool HasView(const TableSource& view) const override { return IsCurrentView(catalog_, view); }

  bool HidesTableFunction(const std::string& name) const override {
    return functions_->contains(name) ||
           FindDefinition(ast::DefinitionKind::kTableMacro, Name{{name}}, context_) != nullptr;
  }

 private:
  // `function` is null for one that is built in.
  std::string CallText(const std::string& name, const void* function,
                       const std::vector<std::string>& arguments) const {
    const auto own = functions_->find(name);
    if (function == nullptr ? HidesTableFunction(name)
                            : own == functions_->end() || own->second.get() != function)
      Refuse("the call of " + Quoted(name),
             "that name does not mean the same table function in the session");
    return QuoteIfNeeded(name) + "(" + JoinTexts(arguments) + ")";
  }

  TableSql Call(const plan::Scan& scan) const {
    const TableSource& call = *scan.source;
    const auto print = [&](const Value& value) { return printer::PrintValue(value, context_); };
    std::vector<std::string> arguments = Map(call.arguments, print);
    for (const auto& [name, value] : call.options)
      arguments.push_back(QuoteIfNeeded(name) + " := " + print(value));
    TableSql sql{call.name, CallText(call.name.table, call.content.get(), arguments)};
    if (call.content) sql.columns = scan.table->schema()->field_names();
    return sql;
  }

  TableSql Files(const plan::Scan& scan) const {
    const FileSource& files = *scan.source->files;
    if (std::ranges::any_of(files.patterns(), &PathPattern::is_pipe)) {
      Refuse("the pipe " + PathsText(files), "it has been read already",
             "register it as a table, and build the frame on that name");
    }
    std::vector<std::string> arguments = {PathsText(files)};
    for (const auto& [name, option] : OptionsOf(files))
      arguments.push_back(QuoteIfNeeded(name) + " := " + OptionText(option));
    const bool is_bare = arguments.size() == 1 && files.patterns().size() == 1 &&
                         !files.given_format() && !files.table_format();
    return {{.table = files.Alias()},
            is_bare ? arguments[0] : CallText(ReaderName(files), nullptr, arguments),
            scan.table->schema()->field_names()};
  }

  const Catalog& catalog_;
  std::shared_ptr<const TableFunctions> functions_;
  const BindContext& context_;
};

bool HoldsTimeZone(const LogicalType& type) {
  return HasTimeZone(type) ||
         std::ranges::any_of(type.fields(), [](const auto& f) { return HoldsTimeZone(f.type); });
}

bool ComputesWithTimeZones(const PlanPtr& plan) {
  bool found = false;
  VisitEverything(plan, [&](const PlanNode& node) {
    ForEachExpr(node, [&](const ExprPtr& root) {
      VisitExpr(root, [&](const ExprPtr& e) {
        found |= !root->Is<expr::Column>() && HoldsTimeZone(e->type());
        return !found;
      });
    });
  });
  return found;
}

// Names that clash are left to clash, so that the query fails as the frame would.
Result<std::vector<std::string>> OutputNames(const Session& session, const Relation& relation) {
  const DuplicateOutputNames mode = session.options().duplicate_output_names;
  if (mode == DuplicateOutputNames::kError)
    return Map(relation.Visible(), std::mem_fn(&SQLField::name));
  return OutputSchema(relation, mode).Map([](const auto& schema) { return schema->field_names(); });
}

// Plans the text, which finds a file that has changed, a name that SQL cannot spell, and a query
// that is too deep to be read.
Status CheckReadsBack(const Session& session, const std::string& sql, const Relation& relation,
                      const std::vector<std::string>& names) {
  const auto read = [&]() -> Result<Relation> {
    size_t position = 0;
    ASSIGN_OR_RETURN(const ast::Statement statement, ParseStatement(LexStatement(sql, &position)));
    const auto task = session.StartTask();
    const Environment environment = session.MakeEnvironment();
    CatalogResolver resolver = session.MakeResolver(environment.context, *task);
    return SqlPlanner(&resolver, environment)
        .Plan(*std::get<ast::QueryStatement>(statement.node).query);
  };
  const Result<Relation> again = read();
  if (!again.ok()) {
    const Diagnostic cause = Diagnostic::From(again.status());
    return Error(cause.code == ErrorCode::kSyntaxError ? ErrorCode::kNotSupported : cause.code,
                 "the frame cannot be written as SQL")
        .Detail(cause.message)
        .ToStatus();
  }
  const auto type_of = [](const SQLField& field) { return field.logical_type().name(); };
  if (Map(again->Visible(), std::mem_fn(&SQLField::name)) == names &&
      (TypesMayChange(relation.plan) ||
       Map(again->Visible(), type_of) == Map(relation.Visible(), type_of)))
    return Status::OK();
  return Error(ErrorCode::kNotSupported, "the frame cannot be written as SQL")
      .Detail("the query would have other columns, as it would if a file has changed")
      .ToStatus();
}

}  // namespace

Result<std::string> SqlOf(const Session& session, const Relation& relation,
                          const std::string& time_zone) {
  RETURN_IF_ERROR(CheckUncorrelated(relation.plan));
  const BindContext context = session.MakeEnvironment().context;
  if (time_zone != context.time_zone && ComputesWithTimeZones(relation.plan)) {
    Refuse("the frame", "it computes in another time zone than the session now has",
           "set time_zone to " + QuoteString(time_zone));
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> names, OutputNames(session, relation));
  std::string sql =
      printer::PrintQuery(relation.VisiblePlan(), names, SessionTables(session, context), context);
  RETURN_IF_ERROR(CheckReadsBack(session, sql, relation, names));
  return sql;
}

}  // namespace bowstring
