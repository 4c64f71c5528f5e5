// Binding names: this scope's columns, then outer scopes', and only then select aliases.
#include <arrow/type.h>

#include "common/collections.h"
#include "functions/nested.h"
#include "logical/builder/binder.h"

namespace bowstring {
namespace {

Result<Reference> AccessFields(Reference reference, NameParts fields) {
  for (const Identifier& name : fields) {
    ASSIGN_OR_RETURN(reference, AccessField(reference, name));
  }
  return reference;
}

// `items` are the star's columns.
Result<syntax::NodeList> ApplyModifiers(const syntax::Node& star, const SQLSchema& columns,
                                        syntax::NodeList items) {
  std::vector<bool> changed(items.size());
  const auto find = [&](NameParts name) -> Result<int> {
    ASSIGN_OR_RETURN(const int index, FindColumn(columns, name));
    if (changed[index]) {
      return Error(ErrorCode::kDuplicateColumn, JoinNameParts(name),
                   " is excepted or replaced twice")
          .At(SpanOf(name))
          .ToStatus();
    }
    changed[index] = true;
    return index;
  };
  for (const Name& name : star.As<syntax::Star>()->except) {
    ASSIGN_OR_RETURN(const int index, find(name));
    items[index] = nullptr;
  }
  for (const syntax::NodePtr& replacement : star.args) {
    const Identifier& name = replacement->As<syntax::Alias>()->name;
    ASSIGN_OR_RETURN(const int index, find({&name, 1}));
    items[index] =
        syntax::Make(syntax::Alias{{columns.field(index).name(), name.span}, columns.field(index)},
                     replacement->args);
  }
  std::erase(items, nullptr);
  return items;
}

}  // namespace

Reference Picked(const SQLField& field, Span span) {
  return {MakeColumn(field, span),
          field.WithReach({field.reach().relation, false, field.reach().origin})};
}

Result<Reference> AccessField(const Reference& structure, const Identifier& name) {
  const TypePtr& type = structure.expr->type();
  ASSIGN_OR_RETURN(const int index, FindStructField(*type, name));
  const bool declared = structure.field && structure.field->type()->id() == arrow::Type::STRUCT;
  return Reference{
      MakeCall(BindFieldAccess(type, index), {structure.expr}, name.span),
      SQLField((declared ? structure.field->type() : type)->field(index)->WithNullable(true))};
}

std::vector<SQLSchema> Binder::Scopes() const {
  std::vector<SQLSchema> scopes;
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_)
    scopes.push_back(scope->columns_);
  return scopes;
}

Result<Reference> Binder::BindReference(const syntax::NodePtr& node) {
  if (const auto* column = node->As<syntax::Column>()) return BindName(column->name);
  if (const auto* handle = node->As<syntax::Handle>()) return BindHandle(*handle);
  if (const auto* resolved = node->As<syntax::Resolved>()) {
    return Reference{MakeColumn(resolved->field, node->span), resolved->field};
  }
  if (const auto* field = node->As<syntax::Field>()) {
    ASSIGN_OR_RETURN(const Reference structure, BindReference(node->args[0]));
    return AccessField(structure, field->name);
  }
  ASSIGN_OR_RETURN(ExprPtr bound, Bind(node));
  return Reference{std::move(bound), std::nullopt};
}

Result<Reference> Binder::BindName(NameParts name) {
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_) {
    ASSIGN_OR_RETURN(const auto match, LookUp(scope->columns_, name));
    if (match)
      return AccessFields(Picked(scope->columns_.field(match->index), SpanOf(name)), match->fields);
  }
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_) {
    ASSIGN_OR_RETURN(const auto alias, scope->FindAlias(name, *this));
    if (alias) return *alias;
  }
  return NotFound(Scopes(), name);
}

void Binder::DefineAlias(const SQLField& field, ExprPtr expression) {
  aliases_[FoldCase(field.name())].push_back({field, std::move(expression)});
}

Result<std::optional<Reference>> Binder::FindAlias(NameParts name, const Binder& user) const {
  const auto found = aliases_.find(FoldCase(name[0].text));
  if (found == aliases_.end()) return std::nullopt;
  const SQLSchema candidates(Map(found->second, [](const Computed& alias) { return alias.field; }));
  ASSIGN_OR_RETURN(const auto match, LookUp(candidates, name));
  if (!match) return std::nullopt;
  const Computed& alias = found->second[match->index];
  RETURN_IF_ERROR(CheckAllowed(alias.expr, SpanOf(name)));
  if (alias.expr->is_volatile()) {
    return Error(ErrorCode::kInvalidQuery, "alias ", Quoted(name[0].text),
                 " would have another value here")
        .At(SpanOf(name))
        .Hint("compute it in a subquery in FROM")
        .ToStatus();
  }
  if (&user != this && (UsesAny(alias.expr, windows_.ids) || UsesAny(alias.expr, unnests_.ids))) {
    return Error(ErrorCode::kInvalidQuery,
                 "a subquery cannot use the alias of a window function or UNNEST")
        .At(SpanOf(name))
        .ToStatus();
  }
  return AccessFields({alias.expr, alias.field}, match->fields);
}

Status Binder::CheckAllowed(const ExprPtr& item, Span span) const {
  if (!clause_.aggregates && UsesAny(item, aggregates_.ids))
    return NotAllowed("an aggregate", span);
  if (!clause_.windows && UsesAny(item, windows_.ids)) return NotAllowed("a window function", span);
  if (!clause_.unnest && UsesAny(item, unnests_.ids)) return NotAllowed("UNNEST", span);
  return Status::OK();
}

Result<syntax::NodeList> Binder::ExpandStar(const syntax::Node& star) {
  const Name& qualifier = star.As<syntax::Star>()->qualifier;
  for (const Binder* scope = this; scope != nullptr;
       scope = qualifier.empty() ? nullptr : scope->outer_) {
    ASSIGN_OR_RETURN(const std::vector<SQLField> fields,
                     ColumnsOfRelation(scope->columns_, qualifier));
    if (fields.empty()) continue;
    const auto select = [&](const SQLField& field) {
      return syntax::Make(syntax::Resolved{field}, {}, star.span);
    };
    return ApplyModifiers(star, SQLSchema(fields), Map(fields, select));
  }
  if (qualifier.empty())
    return Error(ErrorCode::kInvalidQuery, "a star needs a FROM clause").At(star.span).ToStatus();

  const syntax::NodePtr column = syntax::Make(syntax::Column{qualifier}, {}, star.span);
  const Result<ExprPtr> structure = Bind(column);
  if (Diagnostic::From(structure.status()).code == ErrorCode::kAmbiguousColumn)
    return structure.status();
  if (!structure.ok() || (*structure)->type()->id() != arrow::Type::STRUCT)
    return UnknownRelation(Scopes(), qualifier);
  const arrow::Schema fields((*structure)->type()->fields());
  const auto select = [&](const auto& field) {
    return syntax::Make(syntax::Field{{field->name(), star.span}}, {column}, star.span);
  };
  return ApplyModifiers(star, SQLSchema::FromArrow(fields), Map(fields.fields(), select));
}

}  // namespace bowstring
