// The steps that change some of a frame's columns, and leave the others as they are.
#include <unordered_set>

#include "binder/step_input.h"
#include "common/collections.h"
#include "functions/cast.h"
#include "plan/plan_util.h"
#include "types/collation.h"

namespace bowstring {
namespace {

using syntax::NodeList;
using syntax::NodePtr;

// Selects all columns, with others in place of some, or without some.
class ColumnEditor {
 public:
  explicit ColumnEditor(const StepInput& input)
      : input_(input),
        items_(Map(input.frame.names.fields(), [](auto& f) { return ResolvedColumn(f); })) {
    for (int i = 0; i < input.frame.names.num_fields(); ++i)
      places_.emplace(input.frame.names.field(i).id(), i);
  }

  // The new column keeps the old one's qualifier, and its handles if it is only renamed.
  Status Replace(const SQLField& column, std::string name, NodePtr value) {
    if (!replaced_.insert(column.id()).second) return GivenTwice(column.name());
    return Set(column,
               syntax::Make(syntax::Alias{{std::move(name)}, std::make_shared<SQLField>(column)},
                            {std::move(value)}));
  }

  Status Remove(const SQLField& column) { return Set(column, nullptr); }

  // `item` is an Alias.
  Status Add(NodePtr item) {
    const std::string& name = item->As<syntax::Alias>()->name.text;
    if (!added_.insert(FoldCase(name)).second) return GivenTwice(name);
    items_.push_back(std::move(item));
    return Status::OK();
  }

  Result<Relation> Finish() {
    std::erase(items_, nullptr);
    Result<Relation> edited = input_.builder.Select(input_.frame, {.items = items_});
    if (edited.ok() ? Aggregates(edited->plan)
                    : Diagnostic::From(edited.status()).code == ErrorCode::kUngroupedColumn) {
      return Error(ErrorCode::kUngroupedColumn,
                   "this step keeps every row, so it takes no aggregate")
          .Hint("for the aggregate's value in each row, make it a window with over")
          .ToStatus();
    }
    if (!edited.ok() || !edited->Visible().empty()) return edited;
    return Error(ErrorCode::kInvalidQuery, "no columns are left").ToStatus();
  }

 private:
  static Status GivenTwice(std::string_view name) {
    return Error(ErrorCode::kDuplicateColumn, "column ", Quoted(name), " is given twice")
        .ToStatus();
  }

  bool Aggregates(PlanPtr plan) const {
    while (plan != input_.frame.plan && !plan->Is<plan::Aggregate>()) plan = plan->input(0);
    return plan != input_.frame.plan;
  }

  // A merged USING key and the side that it comes from are one column.
  Status Set(const SQLField& column, const NodePtr& item) {
    bool is_visible = false;
    const auto [begin, end] = places_.equal_range(column.id());
    for (auto place = begin; place != end; ++place) {
      const bool is_hidden = input_.frame.names.field(place->second).reach().needs_qualifier;
      is_visible |= !is_hidden;
      items_[place->second] = is_hidden ? nullptr : item;
    }
    if (is_visible) return Status::OK();
    return Error(ErrorCode::kInvalidQuery, column.QualifiedName(),
                 " has been merged into the key of a join")
        .Hint("name the key without its qualifier")
        .ToStatus();
  }

  const StepInput& input_;
  NodeList items_;
  std::unordered_multimap<ColumnId, int> places_;
  ColumnSet replaced_;
  std::unordered_set<std::string> added_;
};

// What ColumnEditor::Add gives, without binding all the columns of a wide projection again.
// Nothing if the item fails, or needs more than a projection.
std::optional<Relation> Widened(const StepInput& input, const NodePtr& item) {
  constexpr int kFewColumns = 16;
  const Relation& frame = input.frame;
  const auto* last = frame.plan->As<plan::Project>();
  const std::vector<SQLField>& names = frame.names.fields();
  if (last == nullptr || frame.names.num_fields() <= kFewColumns ||
      !std::ranges::equal(names, frame.plan->schema().fields(), {}, &SQLField::id, &SQLField::id))
    return std::nullopt;
  const Result<Relation> pair =
      input.builder.Select(frame, {.items = {ResolvedColumn(names[0]), item}});
  if (!pair.ok() || pair->names.num_fields() != 2 || pair->plan->input(0) != frame.plan)
    return std::nullopt;
  Computed added = pair->plan->As<plan::Project>()->columns.back();
  // A copy of a column must not take its id.
  added.field = added.field.WithId(NewColumnId());
  plan::Project project;
  project.columns.reserve(names.size() + 1);
  for (size_t i = 0; i < names.size(); ++i) {
    const Computed& before = last->columns[i];
    SQLField::Reach reach = names[i].reach();
    if (names[i].qualifier() == nullptr) reach.relation = added.field.reach().relation;
    project.columns.push_back({names[i].WithReach(std::move(reach)),
                               PassesThrough(before) ? before.expr : MakeColumn(names[i])});
  }
  project.columns.push_back(std::move(added));
  return Relation::Of(PlanNode::Make(std::move(project), {frame.plan}));
}

// `item` is an Alias. It replaces the column that `name` refers to, or else is a new one.
Status Put(const StepInput& input, const Name& name, const NodePtr& item, ColumnEditor* editor) {
  ASSIGN_OR_RETURN(const auto match, LookUp(input.frame.names, name));
  if (!match && name.size() == 1) return editor->Add(item);
  ASSIGN_OR_RETURN(const SQLField column, input.Resolve(Expr::Column(Texts(name))));
  return editor->Replace(column, column.name(), item->args[0]);
}

// Each result takes the place of its own column, whatever else has that name.
Status PutInPlace(const StepInput& input, const NodePtr& item, ColumnEditor* editor) {
  ASSIGN_OR_RETURN(const NodePtr selector, input.Scope({"a new column"}).ColumnsIn(item));
  if (selector == nullptr) {
    return Error(ErrorCode::kInvalidArgument, syntax::Label(item), " has no name")
        .Detail("its name says which column it replaces, or what the new one is called")
        .Hint("give it an alias")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const NodeList values, input.Expand(std::array{SelectItem(Expr(item))}));
  ASSIGN_OR_RETURN(const auto columns, input.ResolveAll(std::array{SelectItem(Expr(selector))}));
  for (size_t i = 0; i < columns.size(); ++i)
    RETURN_IF_ERROR(editor->Replace(columns[i], columns[i].name(), WithoutAlias(values[i])));
  return Status::OK();
}

bool AreOfOneKind(const LogicalType& a, const LogicalType& b) {
  const auto is_text = [](const LogicalType& type) {
    return IsText(type) || IsCollated(type) || type.id() == TypeId::kEnum;
  };
  return a.id() == b.id() || (IsNumeric(a) && IsNumeric(b)) || (is_text(a) && is_text(b));
}

// A constant takes the column's type if that holds it exactly, so that 0.0 leaves integers whole.
NodePtr FillerFor(const SQLField& column, const Expr& value, const BindContext& context) {
  const auto* literal = value.node()->As<syntax::Literal>();
  if (literal == nullptr || !AreOfOneKind(literal->value.type(), column.logical_type()))
    return value.node();
  const Value& given = literal->value;
  const Result<Value> cast = CastValue(given, column.logical_type(), context);
  const Result<Value> back = cast.ok() ? CastValue(*cast, given.type(), context) : cast;
  const bool is_near_enough = cast.ok() && IsFloating(cast->type()) && IsFloating(given.type());
  if (is_near_enough || (back.ok() && back->IsIdenticalTo(given)))
    return syntax::Make(syntax::Literal{*cast});
  return value.node();
}

Result<std::vector<SQLField>> ColumnsOfKind(const StepInput& input, const Expr& value) {
  ASSIGN_OR_RETURN(const ExprPtr bound,
                   input.Scope({"a value to fill in", true, true}).Bind(value.node()));
  std::vector<SQLField> columns = input.frame.Visible();
  std::erase_if(columns, [&](const SQLField& column) {
    // As floats, an exact column's own values might change.
    const bool is_rounded = IsExactNumber(column.logical_type()) && IsFloating(bound->type()) &&
                            FillerFor(column, value, input.context) == value.node();
    return is_rounded || !AreOfOneKind(column.logical_type(), bound->type());
  });
  if (!columns.empty()) return columns;
  return Error(ErrorCode::kTypeMismatch, "no column is of a kind with ", bound->type().name())
      .Hint("name the columns to fill")
      .ToStatus();
}

}  // namespace

Result<Relation> BindOver(const StepInput& input, const step::WithColumn& with) {
  ASSIGN_OR_RETURN(const Name name, ParseName(with.name));
  const NodePtr item = with.value.As(name.back().text).node();
  if (const auto* invalid = item->As<syntax::Invalid>()) return invalid->status;
  if (name.size() == 1 && input.frame.names.IndicesNamed(name[0].text).empty()) {
    if (std::optional<Relation> wider = Widened(input, item)) return std::move(*wider);
  }
  ColumnEditor editor(input);
  RETURN_IF_ERROR(Put(input, name, item, &editor));
  return editor.Finish();
}

Result<Relation> BindOver(const StepInput& input, const step::WithColumns& with) {
  ColumnEditor editor(input);
  for (const SelectItem& given : with.items) {
    const NodePtr& item = given.expr.node();
    if (const auto* invalid = item->As<syntax::Invalid>()) return invalid->status;
    if (item->As<syntax::Alias>() != nullptr) {
      ASSIGN_OR_RETURN(const NodeList named, input.Expand(std::array{given}));
      for (const NodePtr& one : named)
        RETURN_IF_ERROR(Put(input, {one->As<syntax::Alias>()->name}, one, &editor));
    } else {
      RETURN_IF_ERROR(PutInPlace(input, item, &editor));
    }
  }
  return editor.Finish();
}

Result<Relation> BindOver(const StepInput& input, const step::Rename& rename) {
  ColumnEditor editor(input);
  for (const auto& [column, new_name] : rename.names) {
    ASSIGN_OR_RETURN(const SQLField field, input.Resolve(column));
    RETURN_IF_ERROR(editor.Replace(field, new_name, column.expr.node()));
  }
  return editor.Finish();
}

Result<Relation> BindOver(const StepInput& input, const step::Drop& drop) {
  ColumnEditor editor(input);
  ASSIGN_OR_RETURN(const auto columns, input.ResolveAll(drop.columns));
  for (const SQLField& column : columns) RETURN_IF_ERROR(editor.Remove(column));
  return editor.Finish();
}

Result<Relation> BindOver(const StepInput& input, const step::Unnest& unnest) {
  ColumnEditor editor(input);
  ASSIGN_OR_RETURN(const auto lists, input.ResolveAll(unnest.columns));
  ColumnSet seen;
  for (const SQLField& list : lists) {
    if (!seen.insert(list.id()).second) continue;
    const Expr element = Call("unnest", {Expr(ResolvedColumn(list))});
    RETURN_IF_ERROR(editor.Replace(list, list.name(), element.node()));
  }
  return editor.Finish();
}

Result<Relation> BindOver(const StepInput& input, const step::FillNull& fill) {
  ColumnEditor editor(input);
  for (const auto& [value, given] : fill.fills) {
    ASSIGN_OR_RETURN(const auto columns,
                     given.empty() ? ColumnsOfKind(input, value) : input.ResolveAll(given));
    for (const SQLField& column : columns) {
      const Expr filled = Call("coalesce", {Expr(ResolvedColumn(column)),
                                            Expr(FillerFor(column, value, input.context))});
      RETURN_IF_ERROR(editor.Replace(column, column.name(), filled.node()));
    }
  }
  return editor.Finish();
}

}  // namespace bowstring
