#include "tools/refactor/meaning.h"

#include <ranges>

#include <arrow/type.h>

#include "common/collections.h"
#include "eval/evaluator.h"
#include "plan/plan_util.h"
#include "tools/refactor/file_columns.h"

namespace bowstring {
namespace {

class MeaningReader {
 public:
  MeaningReader(const AnalyzedStatement& statement, const Session& session, ProjectVersion* version)
      : statement_(statement), session_(session), version_(*version), numbering_(version) {}

  Meaning Read() && {
    if (const Relation* result = statement_.result()) {
      parts_.push_back(numbering_.RowsOf(result->plan));
      AddResult(*result);
    } else {
      for (const Relation& body : statement_.trace.definitions) {
        parts_.push_back(numbering_.RowsOf(body.plan));
        AddResult(body);
      }
    }
    if (const auto& bound = statement_.prepared ? statement_.prepared : statement_.bound)
      std::visit([&](const auto& own) { Add(own); }, *bound);
    if (const auto* view =
            statement_.syntax ? std::get_if<ast::CreateView>(&statement_.syntax->node) : nullptr) {
      for (size_t i = 0; i < std::min(view->column_aliases.size(), meaning_.result.size()); ++i)
        meaning_.result[i].name = view->column_aliases[i].text;
    }
    for (const Relation& pivot : statement_.trace.open_pivots) AddPivot(pivot);
    AddMasked();
    for (const ExprPtr& cast : numbering_.failing_casts()) {
      const Status outcome = WithSpan(EvaluateConstant(cast).status(), cast->span());
      if (!outcome.ok()) meaning_.certain_failures.push_back(Diagnostic::From(outcome));
    }
    meaning_.rows = version_.numbers().Of("statement", parts_);
    return std::move(meaning_);
  }

 private:
  void AddResult(const Relation& rows) {
    // A setting may name the columns that clash by their qualifiers.
    const auto output =
        OutputSchema({rows.plan, rows.names}, session_.options().duplicate_output_names);
    int position = 0;
    for (const SQLField& column : rows.Visible()) {
      meaning_.result.push_back({output.ok() ? (*output)->field(position++)->name() : column.name(),
                                 column.logical_type(), numbering_.ValueOf(column)});
    }
  }

  void Add(const BoundChange& statement) {
    const ChangePlan& change = statement.change;
    const SQLSchema& columns = change.rows.names;
    if (const auto* copy = std::get_if<ast::CopyFrom>(&statement_.syntax->node)) {
      VisitEverything(change.rows.plan, [&](const PlanNode& node) {
        if (const auto* scan = node.As<plan::Scan>()) {
          numbering_.set_file_columns(FileColumns(session_, copy->path, copy->options,
                                                  scan->table->schema()->field_names()));
        }
      });
    }
    parts_.push_back(numbering_.RowsOf(change.rows.plan));
    for (const int position : {change.row_id, change.is_deleted}) {
      if (position >= 0) parts_.push_back(numbering_.ValueOf(columns.field(position)));
    }
    for (int i = 0; i < std::ssize(change.columns); ++i) {
      if (!change.inserts && !std::ranges::binary_search(change.updated, change.columns[i]))
        continue;
      const arrow::Field& field = *statement.table->schema()->field(change.columns[i]);
      const Number value = numbering_.ValueOf(columns.field(i));
      meaning_.stored.push_back({version_.OriginalName(change.target, field.name()),
                                 LogicalType::Of(field.type()), value});
      if (field.nullable() || value != numbering_.ValueOf(MakeLiteral(Value()))) continue;
      meaning_.certain_failures.push_back(
          {ErrorCode::kNotNullViolation,
           Concat("column ", Quoted(field.name()), " is NOT NULL, and is given no value")});
    }
    if (change.has_returning()) AddResult(change.Returned());
  }

  // The columns that an external table declares choose those of its files.
  void Add(const BoundCreateEntry& entry) {
    const auto* create = std::get_if<ast::CreateExternalTable>(&statement_.syntax->node);
    if (create == nullptr || create->columns.empty()) return;
    const auto names = Map(create->columns, [](auto& column) { return column.name.text; });
    const auto read = FileColumns(session_, create->location, create->options, names);
    for (size_t i = 0; i < names.size(); ++i) {
      meaning_.stored.push_back({version_.OriginalName(entry.target.name, names[i]), LogicalType(),
                                 version_.numbers().Of("column " + read[i])});
    }
  }

  void Add(const BoundSetVariable& set) {
    if (set.value != nullptr) parts_.push_back(numbering_.ValueOf(set.value));
  }

  void Add(const BoundDefine& define) {
    if (!define.labels) return;
    parts_.push_back(numbering_.RowsOf(define.labels->plan));
    parts_.push_back(numbering_.ValueOf(define.labels->names.field(0)));
  }

  void Add(const auto& /*other*/) {}

  void AddPivot(const Relation& outline) {
    parts_.push_back(numbering_.RowsOf(outline.plan));
    for (const SQLField& column : outline.names.fields())
      parts_.push_back(
          version_.numbers().Of("pivot " + column.name(), {numbering_.ValueOf(column)}));
  }

  // The plan lacks the expressions that hold a parameter, so their names are compared one by one.
  void AddMasked() {
    const NameIndex& index = *statement_.index;
    // A subquery has to be numbered before what uses its columns.
    std::map<uint32_t, int> edges;
    for (const NameIndex::Masked& masked : std::views::reverse(index.masked)) {
      if (masked.value != nullptr) parts_.push_back(numbering_.ValueOf(masked.value));
      ++edges[masked.span.begin];
      --edges[masked.span.end];
    }
    int open = 0;
    for (auto& [position, count] : edges) count = open += count;
    for (const NameUse& use : index.uses) {
      const auto next = edges.upper_bound(use.span.begin);
      if (use.value == nullptr || next == edges.begin() || std::prev(next)->second == 0) continue;
      const auto* column = use.value->As<expr::Column>();
      parts_.push_back(column == nullptr || numbering_.Knows(column->id)
                           ? numbering_.ValueOf(use.value)
                           : NumberByName(use.symbol));
    }
  }

  Number NumberByName(const Symbol& column) const {
    return version_.numbers().Of(Concat("named ", version_.OriginalName(column.owner), " ",
                                        version_.OriginalName(column.owner, column.name)));
  }

  const AnalyzedStatement& statement_;
  const Session& session_;
  ProjectVersion& version_;
  ValueNumbering numbering_;
  Meaning meaning_;
  std::vector<Number> parts_;
};

}  // namespace

Meaning MeaningOf(const AnalyzedStatement& statement, const Session& session,
                  ProjectVersion* version) {
  return MeaningReader(statement, session, version).Read();
}

const Diagnostic* PlanningErrorOf(const AnalyzedStatement& statement) {
  for (const Diagnostic& error : statement.trace.errors) {
    if (error.code != ErrorCode::kDuplicateOutput) return &error;
  }
  return nullptr;
}

}  // namespace bowstring
