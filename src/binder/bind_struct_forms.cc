// Binding the calls whose arguments name the fields of a struct.
#include <string>
#include <unordered_set>
#include <vector>

#include "binder/binder.h"

namespace bowstring {

// The struct of the arguments from `first` on. One without `name :=` is named after its column.
Result<ExprPtr> Binder::BindFieldArguments(const syntax::Node& call, size_t first) {
  const syntax::Call& written = *call.As<syntax::Call>();
  std::vector<std::string> names;
  std::unordered_set<std::string> seen;
  Args values;
  for (size_t i = first; i < call.args.size(); ++i) {
    const syntax::NodePtr& node = call.args[i];
    Identifier name = written.argument_names.empty() ? Identifier() : written.argument_names[i];
    if (!name.text.empty()) {
      ASSIGN_OR_RETURN(values.emplace_back(), Bind(node));
    } else {
      ASSIGN_OR_RETURN(const Reference column, BindReference(node));
      values.push_back(column.expr);
      if (const auto* path = node->As<syntax::Column>()) name = path->name.back();
      if (column.field) name = {column.field->name(), node->span};
    }
    if (name.text.empty()) {
      return Error(ErrorCode::kInvalidQuery, FoldCase(written.name.text),
                   " takes columns, or arguments such as a := 1")
          .At(node->span)
          .ToStatus();
    }
    if (!seen.insert(name.text).second) {
      return Error(ErrorCode::kDuplicateColumn, "field ", Quoted(name.text), " is given twice")
          .At(name.span)
          .ToStatus();
    }
    names.push_back(name.text);
  }
  return MakeStructOf(names, std::move(values));
}

// struct_insert and struct_update, whose functions take the new fields as one struct.
Result<ExprPtr> Binder::BindStructChange(const syntax::Node& call) {
  const syntax::Call& written = *call.As<syntax::Call>();
  if (!written.argument_names.empty() && !written.argument_names[0].text.empty()) {
    return Error(ErrorCode::kInvalidQuery, "the struct comes first, without a name")
        .At(written.argument_names[0].span)
        .ToStatus();
  }
  const bool is_packed = call.args.size() == 2 && written.argument_names.empty() &&
                         call.args[1]->As<syntax::Struct>() != nullptr;
  ASSIGN_OR_RETURN(const ExprPtr structure, Bind(call.args[0]));
  ASSIGN_OR_RETURN(const ExprPtr fields,
                   is_packed ? Bind(call.args[1]) : BindFieldArguments(call, 1));
  return MakeCall(written.name.text, {structure, fields}, context(), call.span);
}

Result<ExprPtr> Binder::BindStructExtract(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  if (IsNull(args[0]->type()) || !IsTextual(args[1]->type()))
    return MakeCall("struct_extract", args, context(), call.span);
  const Span span = call.args[1]->span;
  ASSIGN_OR_RETURN(const Value name, AsConstant(args[1], LogicalType::Varchar(), span));
  if (name.is_null()) return MakeLiteral(Value(), call.span);
  ASSIGN_OR_RETURN(Reference field, AccessField({args[0]}, {std::string(name.text()), span}));
  return std::move(field.expr);
}

Result<ExprPtr> Binder::BindStructPack(const syntax::Node& call) {
  return BindFieldArguments(call, 0);
}

}  // namespace bowstring
