// Expanding COLUMNS(...). An expression that holds it is written out once for each column, before
// it is bound, and *COLUMNS(...) puts all of those in one list of arguments.
#include <algorithm>
#include <unordered_set>

#include <arrow/type.h>

#include "binder/binder.h"
#include "common/collections.h"
#include "common/limits.h"
#include "runtime/recursion.h"
#include "runtime/steps.h"

namespace bowstring {
namespace {

using syntax::NodeList;
using syntax::NodePtr;

// `item` is one of a star's.
const std::string& NameOfItem(const NodePtr& item) {
  if (const auto* alias = item->As<syntax::Alias>()) return alias->name.text;
  if (const auto* field = item->As<syntax::Field>()) return field->name.text;
  return item->As<syntax::Resolved>()->name;
}

NodePtr ValueOfItem(const NodePtr& item) {
  return item->As<syntax::Alias>() ? item->args[0] : item;
}

// Whether the star of `columns` starts with the name of one of the lambda's parameters.
bool IsHiddenBy(const syntax::Lambda& lambda, const syntax::Node& columns) {
  const Name& qualifier = columns.args[0]->As<syntax::Star>()->qualifier;
  return !qualifier.empty() && std::ranges::any_of(lambda.parameters, [&](const Identifier& name) {
    return EqualsIgnoreCase(name.text, qualifier[0].text);
  });
}

// The one COLUMNS of an expression, which may stand in it several times.
Status FindColumns(const NodePtr& node, NodePtr* found) {
  if (!node->has_columns) return Status::OK();
  CheckStackDepth();
  if (node->As<syntax::Columns>() == nullptr) {
    Status status;
    syntax::MapParts(node, [&](const NodePtr& part) {
      status &= FindColumns(part, found);
      return part;
    });
    const auto* lambda = node->As<syntax::Lambda>();
    if (lambda == nullptr || *found == nullptr || !IsHiddenBy(*lambda, **found)) return status;
    return Error(ErrorCode::kInvalidQuery, "COLUMNS cannot use the parameter of a lambda around it")
        .At((*found)->span)
        .ToStatus();
  }
  if (*found == nullptr) *found = node;
  if (syntax::Label(*found) == syntax::Label(node)) return Status::OK();
  return Error(ErrorCode::kInvalidQuery, "an expression cannot hold two different COLUMNS")
      .At(node->span)
      .AlsoAt((*found)->span, "the other is here")
      .ToStatus();
}

NodePtr WithColumn(const NodePtr& node, const NodePtr& column) {
  if (!node->has_columns) return node;
  if (node->As<syntax::Columns>() != nullptr) return column;
  CheckStackDepth();
  return syntax::MapParts(node, [&](const NodePtr& part) { return WithColumn(part, column); });
}

// A built-in function of constants.
Result<Value> Computing(std::string_view function, const std::vector<Value>& arguments, Span span) {
  const auto literals = Map(arguments, [](const Value& value) { return MakeLiteral(value); });
  ASSIGN_OR_RETURN(const ExprPtr call, MakeCall(function, literals, {}, span));
  return EvaluateConstant(call);
}

// The alias with \0 replaced by the column's name, and \1 to \9 by the pattern's groups in it.
Result<std::string> FillIn(const Identifier& alias, const std::string& column,
                           const std::optional<Value>& pattern) {
  std::string name;
  for (size_t i = 0; i < alias.text.size(); ++i) {
    const int group = alias.text[i] == '\\' ? alias.text[i + 1] - '0' : -1;
    if (group < 0 || group > 9) {
      name += alias.text[i];
      continue;
    }
    ++i;
    if (group == 0) {
      name += column;
      continue;
    }
    if (!pattern) {
      return Error(ErrorCode::kInvalidQuery, "only a regular expression has a group \\", group)
          .At(alias.span)
          .ToStatus();
    }
    ASSIGN_OR_RETURN(const Value part,
                     Computing("regexp_extract",
                               {Value::String(column), *pattern, Value::Int32(group)}, alias.span));
    name += part.text();
  }
  return std::string(name.empty() ? column : name);
}

std::vector<std::string> TextsOf(const Value& list) {
  std::vector<std::string> texts;
  const ListRef elements = list.is_null() ? ListRef{} : list.As<ListRef>();
  for (uint32_t i = 0; i < elements.size; ++i) {
    texts.push_back(ValueText(
        Value::FromRow(list.type().element(), list.vector().children()[0], elements.offset + i)));
  }
  return texts;
}

// `items` are those of a plain star.
Result<NodeList> ChosenBy(const syntax::ColumnChooser& chooser, const NodeList& items,
                          const BindContext& context) {
  const SQLSchema columns(
      Map(items, [](const NodePtr& item) { return *item->As<syntax::Resolved>()->field; }));
  ASSIGN_OR_RETURN(const std::vector<bool> is_chosen, chooser.choose(columns, context));
  NodeList chosen;
  for (size_t i = 0; i < items.size(); ++i) {
    if (is_chosen[i]) chosen.push_back(items[i]);
  }
  if (!chosen.empty()) return chosen;
  return Error(ErrorCode::kUnknownColumn, "no column matches ", chooser.text).ToStatus();
}

}  // namespace

Result<Binder::ChosenColumns> Binder::ChooseColumns(const syntax::Node& columns) {
  ChosenColumns chosen;
  ASSIGN_OR_RETURN(chosen.items, ExpandStar(*columns.args[0]));
  if (const auto& chooser = columns.As<syntax::Columns>()->chooser) {
    ASSIGN_OR_RETURN(chosen.items, ChosenBy(*chooser, chosen.items, context()));
  }
  if (columns.args.size() == 1) return chosen;
  const NodePtr& selector = columns.args[1];
  const std::vector<std::string> names = Map(chosen.items, NameOfItem);
  std::unordered_set<std::string> kept;
  if (selector->As<syntax::Lambda>() != nullptr) {
    const NodeList texts = Map(names, [](const std::string& name) {
      return syntax::Make(syntax::Literal{Value::String(name)});
    });
    const NodePtr all = syntax::Make(syntax::Call{{"list_value"}}, texts);
    ASSIGN_OR_RETURN(
        const Value passed,
        BindConstant(syntax::Make(syntax::Call{{"list_filter"}}, {all, selector}, selector->span)));
    for (const std::string& name : TextsOf(passed)) kept.insert(name);
  } else {
    ASSIGN_OR_RETURN(const Value given, BindConstant(selector));
    if (given.type().id() == TypeId::kList && IsText(given.type().element())) {
      for (const std::string& name : TextsOf(given)) {
        ASSIGN_OR_RETURN(const int index,
                         WithSpan(FindColumn(columns_, ToName({name})), selector->span));
        kept.insert(columns_.field(index).name());
      }
    } else if (IsText(given.type()) && !given.is_null()) {
      chosen.pattern = given;
      for (const std::string& name : names) {
        ASSIGN_OR_RETURN(const Value matches,
                         Computing("regexp_matches", {Value::String(name), given}, selector->span));
        if (matches.AsInteger() == 1) kept.insert(name);
      }
    } else {
      return Error(ErrorCode::kTypeMismatch,
                   "COLUMNS takes a star, a regular expression, a list of names or a lambda")
          .At(selector->span)
          .ToStatus();
    }
  }
  std::erase_if(chosen.items,
                [&](const NodePtr& item) { return !kept.contains(NameOfItem(item)); });
  if (!chosen.items.empty()) return chosen;
  return Error(ErrorCode::kUnknownColumn, "no column matches").At(columns.span).ToStatus();
}

Result<NodePtr> Binder::SpliceUnpacked(const NodePtr& node) {
  if (!node->has_columns || node->As<syntax::Columns>() != nullptr) return NodePtr(node);
  CheckStackDepth();
  if (node->As<syntax::Unpack>() != nullptr) {
    return Error(ErrorCode::kInvalidQuery,
                 "*COLUMNS can only stand among the arguments of a function or in a list")
        .At(node->span)
        .ToStatus();
  }
  NodePtr spliced = node;
  const auto* call = node->As<syntax::Call>();
  const bool takes_any_number =
      call != nullptr ? call->argument_names.empty() && !IsOperatorName(call->name.text)
                      : node->Is(syntax::Operator::kIn) || node->Is(syntax::Operator::kRow);
  if (takes_any_number) {
    NodeList args;
    for (const NodePtr& arg : node->args) {
      const bool is_tested = node->Is(syntax::Operator::kIn) && args.empty();
      if (arg->As<syntax::Unpack>() == nullptr || is_tested) {
        args.push_back(arg);
        continue;
      }
      ASSIGN_OR_RETURN(const NodeList values, ExpandColumns(arg->args[0]));
      Extend(&args, values);
    }
    spliced = syntax::Make(node->payload, std::move(args), node->span);
  }
  Status status;
  spliced = syntax::MapParts(spliced, [&](const NodePtr& part) {
    const Result<NodePtr> done = SpliceUnpacked(part);
    status &= done.status();
    return done.ValueOr(part);
  });
  RETURN_IF_ERROR(status);
  return spliced;
}

Result<NodePtr> Binder::ColumnsIn(const NodePtr& node) {
  ASSIGN_OR_RETURN(const NodePtr whole, SpliceUnpacked(node));
  NodePtr columns;
  RETURN_IF_ERROR(FindColumns(whole, &columns));
  return columns;
}

Result<NodeList> Binder::Expand(const NodePtr& node, bool is_item) {
  ASSIGN_OR_RETURN(const NodePtr whole, SpliceUnpacked(node));
  NodePtr columns;
  RETURN_IF_ERROR(FindColumns(whole, &columns));
  if (columns == nullptr) return NodeList{whole};
  ASSIGN_OR_RETURN(const ChosenColumns chosen, ChooseColumns(*columns));
  RETURN_IF_ERROR(limits::kExpressionNodes.Check(whole->size * chosen.items.size(), node->span));
  const auto* alias = whole->As<syntax::Alias>();
  return TryMap(chosen.items, [&](const NodePtr& item) -> Result<NodePtr> {
    CountStep(whole->size);
    if (is_item && whole == columns) return NodePtr(item);
    NodePtr value = WithColumn(alias != nullptr ? whole->args[0] : whole, ValueOfItem(item));
    if (!is_item) return value;
    Identifier name{NameOfItem(item), columns->span};
    if (alias != nullptr) {
      ASSIGN_OR_RETURN(name.text, FillIn(alias->name, name.text, chosen.pattern));
    }
    return syntax::Make(syntax::Alias{name}, {value}, whole->span);
  });
}

Result<NodeList> Binder::ExpandColumns(const NodePtr& node) {
  if (!node->has_columns) return NodeList{node};
  const size_t before = stand_ins();
  Result<NodeList> expanded = Expand(node, false);
  if (expanded.ok()) return expanded;
  // The columns of an unknown table may have any names.
  if (environment_.trace != nullptr && environment_.trace->has_unknown_table)
    ++environment_.trace->stand_ins;
  RETURN_IF_ERROR(Recover(expanded.status(), before));
  return NodeList{syntax::Make(syntax::Literal{})};
}

Result<NodeList> Binder::ExpandItem(const NodePtr& item) {
  if (item->As<syntax::Star>() != nullptr) return ExpandStar(*item);
  return item->has_columns ? Expand(item, true) : NodeList{item};
}

}  // namespace bowstring
