// Binding UNNEST in a select list. Of a list it makes rows, and of a struct columns.
#include <arrow/type.h>

#include "binder/binder.h"
#include "common/collections.h"
#include "common/limits.h"

namespace bowstring {
namespace {

// The fields of a struct, and down to `depth` levels those of the structs in it.
void AddFields(const ExprPtr& structure, int64_t depth, const std::optional<std::string>& prefix,
               std::vector<Reference>* columns) {
  const LogicalType& type = structure->type();
  for (int i = 0; i < type.num_fields(); ++i) {
    const std::string& own = type.field(i).name;
    const std::string name = prefix.value_or("") + (own.empty() ? Concat("element", i + 1) : own);
    const ExprPtr field = MakeFieldAccess(structure, i);
    if (depth > 1 && field->type().id() == TypeId::kStruct) {
      AddFields(field, depth - 1, prefix ? std::optional(name + ".") : std::nullopt, columns);
    } else {
      columns->push_back({field, SQLField(arrow::field(name, field->type().ToArrow()))});
    }
  }
}

}  // namespace

Result<Binder::UnnestOptions> Binder::BindUnnestOptions(const syntax::Node& call) {
  const Name& names = call.As<syntax::Call>()->argument_names;
  bool is_recursive = false;
  std::optional<int64_t> depth;
  UnnestOptions options;
  for (size_t i = 1; i < call.args.size(); ++i) {
    const std::string name = names.empty() ? "" : FoldCase(names[i].text);
    if (name != "recursive" && name != "max_depth" && name != "keep_parent_names") {
      return Error(ErrorCode::kTypeMismatch,
                   "UNNEST takes one value, and then recursive, max_depth or keep_parent_names, "
                   "as in recursive := true")
          .At(call.args[i]->span)
          .ToStatus();
    }
    ASSIGN_OR_RETURN(const Value value,
                     BindConstant(call.args[i], name == "max_depth" ? LogicalType::BigInt()
                                                                    : LogicalType::Boolean()));
    const auto number = static_cast<int64_t>(value.AsInteger().value_or(-1));
    if (number < (name == "max_depth" ? 1 : 0)) {
      return Error(ErrorCode::kInvalidArgument, name, " cannot be ", LiteralText(value))
          .At(call.args[i]->span)
          .ToStatus();
    }
    if (name == "max_depth") depth = number;
    if (name == "recursive") is_recursive = number != 0;
    if (name == "keep_parent_names") options.keeps_parent_names = number != 0;
  }
  options.depth = depth.value_or(is_recursive ? INT64_MAX : 1);
  return options;
}

Result<ExprPtr> Binder::AddUnnest(const ExprPtr& list, size_t levels, Span span) {
  if (!clause_.unnest) return NotAllowed("UNNEST", span);
  if (UsesAny(list, unnests_.ids)) {
    return Error(ErrorCode::kInvalidQuery, "UNNEST cannot be nested")
        .At(span)
        .Hint("write unnest(l, recursive := true) for a list of lists")
        .ToStatus();
  }
  if (earlier_unnests_.size() + 1 < levels) earlier_unnests_.resize(levels - 1);
  ExprPtr value = list;
  for (size_t level = levels; level-- > 0;) {
    value =
        (level == 0 ? unnests_ : earlier_unnests_[level - 1]).Add(value, value->type().element());
    unnests_.ids.insert(value->As<expr::Column>()->id);
  }
  return value;
}

std::vector<std::vector<Computed>> Binder::UnnestLevels() const {
  std::vector<std::vector<Computed>> levels;
  if (!unnests_.columns.empty()) levels.push_back(unnests_.columns);
  for (const PendingCalls& level : earlier_unnests_) levels.insert(levels.begin(), level.columns);
  return levels;
}

Result<std::vector<Reference>> Binder::BindUnnestColumns(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const UnnestOptions options, BindUnnestOptions(call));
  ASSIGN_OR_RETURN(const Args args, BindArguments({call.args[0]}));
  ExprPtr value = args[0];
  if (IsNull(value->type())) {
    ASSIGN_OR_RETURN(value, MakeCast(value, LogicalType::List(LogicalType()), context()));
  }
  int64_t levels = 0;
  for (LogicalType type = value->type(); levels < options.depth && type.id() == TypeId::kList;
       ++levels)
    type = LogicalType(type.element());
  if (levels > 0) {
    ASSIGN_OR_RETURN(value, AddUnnest(value, levels, call.span));
  } else if (value->type().id() != TypeId::kStruct) {
    return Error(ErrorCode::kTypeMismatch, "UNNEST takes a list or a struct, not ",
                 value->type().name())
        .ToStatus();
  }
  std::vector<Reference> columns;
  if (levels == options.depth || value->type().id() != TypeId::kStruct) {
    columns.push_back({value, std::nullopt});
  } else {
    AddFields(value, options.depth - levels,
              options.keeps_parent_names ? std::optional<std::string>("") : std::nullopt, &columns);
  }
  return columns;
}

Result<ExprPtr> Binder::BindUnnest(const syntax::Node& call) {
  ASSIGN_OR_RETURN(std::vector<Reference> columns, BindUnnestColumns(call));
  if (columns.size() == 1 && !columns[0].field) return std::move(columns[0].expr);
  return Error(ErrorCode::kInvalidQuery,
               "UNNEST of a struct makes columns, so it can only be a whole item of a select list")
      .ToStatus();
}

Result<std::vector<Reference>> Binder::BindColumns(const syntax::NodePtr& item) {
  const auto* call = item->As<syntax::Call>();
  const bool is_unnest = call != nullptr && !item->args.empty() && !call->has_modifiers() &&
                         EqualsIgnoreCase(call->name.text, "unnest") &&
                         !context().FindUserFunction("unnest");
  std::vector<Reference> columns;
  if (!is_unnest) {
    ASSIGN_OR_RETURN(columns.emplace_back(), BindReference(item));
    return columns;
  }
  const size_t before = stand_ins();
  Result<std::vector<Reference>> made = BindUnnestColumns(*item);
  if (made.ok() && stand_ins() == before) return made;
  // With a trace, nobody knows which columns a faulty one was to make.
  RETURN_IF_ERROR(
      Checked(made.ok() ? Result(MakeLiteral(Value())) : made.status(), item->span, before));
  columns.push_back({MakeLiteral(Value()), SQLField(UnknownColumns()->field(0))});
  return columns;
}

Result<ExprPtr> Binder::BindGenerateSubscripts(const syntax::Node& call) {
  ASSIGN_OR_RETURN(Args args, BindArguments(call.args));
  const BindContext built_in{context().time_zone};
  ASSIGN_OR_RETURN(const ExprPtr length, MakeCall("array_length", args, built_in, call.span));
  ASSIGN_OR_RETURN(const ExprPtr positions,
                   MakeCall("generate_series", {MakeLiteral(Value::Int64(1)), length}, built_in));
  return AddUnnest(positions, 1, call.span);
}

Result<ExprPtr> Binder::BindSplitToTable(const syntax::Node& call) {
  ASSIGN_OR_RETURN(Args args, BindArguments(call.args));
  ASSIGN_OR_RETURN(const ExprPtr parts,
                   MakeCall("regexp_split_to_array", args, {context().time_zone}, call.span));
  return AddUnnest(parts, 1, call.span);
}

}  // namespace bowstring
