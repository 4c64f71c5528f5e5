// Binding names: this scope's columns, then outer scopes', and only then select aliases.
#include <arrow/type.h>

#include "binder/advice/rewrites.h"
#include "binder/bind_json.h"
#include "binder/binder.h"
#include "common/collections.h"
#include "common/suggestions.h"
#include "runtime/recursion.h"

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
                                        syntax::NodeList items, const Environment& environment) {
  std::vector<bool> changed(items.size());
  const auto find = [&](NameParts name) -> Result<int> {
    ASSIGN_OR_RETURN(const int index, FindColumn(columns, name, environment.notes));
    if (changed[index]) {
      return Error(ErrorCode::kDuplicateColumn, JoinNameParts(name),
                   " is excepted or replaced twice")
          .At(SpanOf(name))
          .ToStatus();
    }
    changed[index] = true;
    return index;
  };
  ASSIGN_OR_RETURN(const auto excepted,
                   FindEach(star.As<syntax::Star>()->except, environment.trace, find));
  for (const int index : excepted) items[index] = nullptr;
  for (const syntax::NodePtr& replacement : star.args) {
    const Identifier& name = replacement->As<syntax::Alias>()->name;
    const Result<int> target = find({&name, 1});
    if (Diagnostic failure = Diagnostic::From(target.status());
        failure.code == ErrorCode::kAmbiguousColumn) {
      // REPLACE takes no qualifier.
      std::erase_if(failure.fixes, [&](const Fix& fix) { return fix.span == name.span; });
      failure.hint = "REPLACE takes a bare name, so put it on one relation's star, as in t.*";
      if (environment.source != nullptr)
        Extend(&failure.fixes,
               ReplacementsByExcept(*environment.source, star, replacement, columns));
      return WithFixes(failure.ToStatus(), failure.fixes);
    }
    ASSIGN_OR_RETURN(const int index, target);
    items[index] = syntax::Make(syntax::Alias{{columns.field(index).name(), name.span},
                                              std::make_shared<SQLField>(columns.field(index))},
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
  const LogicalType& type = structure.expr->type();
  if (type.id() == TypeId::kJson) return AccessJsonKey(structure, name);
  ASSIGN_OR_RETURN(
      const int index,
      FindStructField(type, name,
                      structure.field ? structure.field->QualifiedName() : "the value"));
  const bool declared = structure.field && structure.field->type()->id() == arrow::Type::STRUCT;
  return Reference{
      MakeFieldAccess(structure.expr, index, name.span),
      SQLField(declared ? structure.field->type()->field(index)->WithNullable(true)
                        : arrow::field(type.field(index).name, type.field(index).type.ToArrow()))};
}

Result<Reference> Binder::BindReference(const syntax::NodePtr& node) {
  CheckStackDepth();
  if (const auto* column = node->As<syntax::Column>()) return BindName(column->name);
  if (const auto* handle = node->As<syntax::Handle>()) return BindHandle(*handle);
  if (const auto* resolved = node->As<syntax::Resolved>()) {
    return Reference{MakeColumn(*resolved->field, node->span), *resolved->field};
  }
  if (const auto* field = node->As<syntax::Field>()) {
    const size_t before = stand_ins();
    ASSIGN_OR_RETURN(Reference structure, BindReference(node->args[0]));
    if (stand_ins() > before) return structure;
    if (structure.expr->type().id() == TypeId::kMap) {
      // m['key'] is written as a struct's field is.
      const ExprPtr key = MakeLiteral(Value::String(field->name.text));
      ASSIGN_OR_RETURN(ExprPtr value, MakeCall("map_extract_value", {structure.expr, key},
                                               {context().time_zone}, node->span));
      return Reference{std::move(value), std::nullopt};
    }
    Result<Reference> part = AccessField(structure, field->name);
    return part.ok() ? part : RecoverName(part.status(), Name{{}, field->name});
  }
  ASSIGN_OR_RETURN(ExprPtr bound, Bind(node));
  return Reference{std::move(bound), std::nullopt};
}

Result<Reference> Binder::BindName(NameParts name) {
  if (term_) ++term_->columns;
  Result<Reference> found = ResolveName(name);
  if (!found.ok()) return RecoverName(found.status(), name);
  // It may be a subquery's column that stands in for a fault.
  if (stand_ins() > 0 && IsNull(found->expr->type())) ++environment_.trace->stand_ins;
  return found;
}

Result<Reference> Binder::ResolveName(NameParts name) {
  size_t depth = 0;
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_, ++depth) {
    const NameReading reading = Read(scope->columns_, name);
    if (reading.kind == NameReading::Kind::kNothing) continue;
    if (reading.kind == NameReading::Kind::kAmbiguous) return Here().Explain(name);
    if (reading.kind != NameReading::Kind::kColumn) return ResolveJsonKeys(name);
    if (reading.qualifier_size == 0) NoteBareName(name[0], depth, reading.matches[0]);
    return AccessFields(Picked(scope->columns_.field(reading.matches[0]), SpanOf(name)),
                        name.subspan(reading.qualifier_size + 1));
  }
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_) {
    ASSIGN_OR_RETURN(const auto alias, scope->FindAlias(name, *this));
    if (alias) return *alias;
  }
  return ResolveJsonKeys(name);
}

Status Binder::CheckNotAColumn(const Identifier& keyword) const {
  // In `current_date AS current_date`, both readings are the same.
  ASSIGN_OR_RETURN(const ExprPtr call, MakeCall(keyword.text, {}, context()));
  const auto is_other_value = [&](const SelectAlias& alias) { return !alias.expr->Equals(*call); };
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto aliases = scope->aliases_.find(keyword.text);
    if (Read(scope->columns_, {&keyword, 1}).matches.empty() &&
        (aliases == scope->aliases_.end() || std::ranges::none_of(aliases->second, is_other_value)))
      continue;
    return Error(ErrorCode::kAmbiguousColumn, keyword.text, " is both a column and a function")
        .At(keyword.span)
        .Hint("write ", Quoted(keyword.text), " for the column, or ", keyword.text,
              "() for the function")
        .Offer(keyword.span, Quoted(keyword.text))
        .Offer(keyword.span, keyword.text + "()")
        .ToStatus();
  }
  return Status::OK();
}

void Binder::DefineAlias(const SQLField& field, ExprPtr expression, Span span) {
  aliases_[FoldCase(field.name())].push_back({{field, std::move(expression)}, span});
}

Result<std::optional<Reference>> Binder::FindAlias(NameParts name, const Binder& user) const {
  const auto found = aliases_.find(FoldCase(name[0].text));
  if (found == aliases_.end()) return std::nullopt;
  const SQLSchema candidates(Map(found->second, [](const Computed& alias) { return alias.field; }));
  const auto looked_up = LookUp(candidates, name);
  if (environment_.source != nullptr &&
      Diagnostic::From(looked_up.status()).code == ErrorCode::kAmbiguousColumn) {
    const Name written = Map(found->second, [](const SelectAlias& alias) {
      return Identifier{alias.field.name(), alias.span};
    });
    return WithFixes(looked_up.status(), AliasRenamings(*environment_.source, written, columns_));
  }
  ASSIGN_OR_RETURN(const auto match, looked_up);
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
    const auto select = [&](const SQLField& field) { return ResolvedColumn(field, star.span); };
    return ApplyModifiers(star, SQLSchema(fields), Map(fields, select), environment_);
  }
  if (qualifier.empty())
    return Error(ErrorCode::kInvalidQuery, "a star needs a FROM clause").At(star.span).ToStatus();
  return ExpandStruct(star);
}

Result<syntax::NodeList> Binder::ExpandStruct(const syntax::Node& star) {
  const Name& qualifier = star.As<syntax::Star>()->qualifier;
  const syntax::NodePtr column = syntax::Make(syntax::Column{qualifier}, {}, star.span);
  const Result<ExprPtr> structure =
      ResolveName(qualifier).Map([](const Reference& r) { return r.expr; });
  if (Diagnostic::From(structure.status()).code == ErrorCode::kAmbiguousColumn)
    return structure.status();
  if (!structure.ok() || (*structure)->type().id() != TypeId::kStruct)
    return Here().UnknownRelation(qualifier);
  const arrow::Schema fields((*structure)->type().ToArrow()->fields());
  const auto select = [&](const auto& field) {
    return syntax::Make(syntax::Field{{field->name(), star.span}}, {column}, star.span);
  };
  return ApplyModifiers(star, SQLSchema::FromArrow(fields), Map(fields.fields(), select),
                        environment_);
}

}  // namespace bowstring
