// Binding names: lambdas' parameters and this scope's columns, then outer scopes', then select
// aliases, and last a relation as its row.
#include <ranges>

#include <arrow/type.h>

#include "binder/advice/cursor_scope.h"
#include "binder/advice/name_index.h"
#include "binder/advice/rewrites.h"
#include "binder/bind_json.h"
#include "binder/binder.h"
#include "binder/column_position.h"
#include "binder/whole_row.h"
#include "common/collections.h"
#include "common/default_names.h"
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

// The name with our default catalog and schema for DuckDB's, if it starts with those.
std::optional<Name> InDefaultSchema(NameParts name) {
  const auto is = [&](size_t i, const char* word) {
    return i + 2 < name.size() && EqualsIgnoreCase(name[i].text, word);
  };
  size_t parts = is(0, kDefaultCatalogAlias) ? 1 : 0;
  if (is(parts, kDefaultSchemaAlias)) ++parts;
  if (parts == 0) return std::nullopt;
  Name own = {{kDefaultCatalog, name[0].span}, {kDefaultSchema, name[parts - 1].span}};
  Extend(&own, name.subspan(parts));
  return own;
}

// `r.range` in `FROM range(3) r`, where the alias has named the column too.
std::optional<Reference> FunctionsColumn(const SQLSchema& scope, NameParts name) {
  const std::string function = FoldCase(name[1].text);
  if (function != "range" && function != "generate_series" && function != "unnest")
    return std::nullopt;
  const NameReading reading = Read(scope, Name{name[0], name[0]});
  if (reading.kind != NameReading::Kind::kColumn || reading.qualifier_size != 1)
    return std::nullopt;
  const SQLField& column = scope.field(reading.matches[0]);
  if (column.qualifier()->hides != function) return std::nullopt;
  return Picked(column.WithField(column.field()->WithName(function)), SpanOf(name));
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
  if (const auto* column = node->As<syntax::Column>())
    return column->position && !IsMacroScope() ? ColumnAt(*column, *this) : BindName(column->name);
  if (const auto* handle = node->As<syntax::Handle>()) return BindHandle(*handle);
  if (const auto* resolved = node->As<syntax::Resolved>()) {
    ASSIGN_OR_RETURN(auto argument, FindMacroArgument(*resolved->field, nullptr));
    if (argument) return std::move(*argument);
    return Reference{MakeColumn(*resolved->field, node->span), *resolved->field};
  }
  if (const auto* field = node->As<syntax::Field>()) {
    const size_t before = stand_ins();
    ASSIGN_OR_RETURN(Reference structure, BindReference(node->args[0]));
    if (CursorScope* cursor = CursorIn(environment_, field->name.span)) {
      cursor->structure = structure.expr->type();
      cursor->is_found = true;
    }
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
  NoteScope(this, SpanOf(name));
  Result<Reference> found = ResolveName(name);
  if (!found.ok() && Diagnostic::From(found.status()).code == ErrorCode::kUnknownTable) {
    const std::optional<Name> own = InDefaultSchema(name);
    if (Result<Reference> again = own ? ResolveName(*own) : found; again.ok())
      found = std::move(again);
  }
  // The elements of an empty list, or of a macro's argument while it is created, have any field.
  for (const Binder* scope = this; scope != nullptr && !found.ok(); scope = scope->outer_) {
    for (const SQLSchema& parameters : scope->lambdas_) {
      const auto named = parameters.IndicesNamed(name[0].text);
      if (!named.empty() && IsNull(parameters.field(named[0]).logical_type()))
        found = Reference{MakeLiteral(Value())};
    }
  }
  if (!found.ok()) return RecoverName(found.status(), name);
  // It may be a subquery's column that stands in for a fault.
  if (stand_ins() > 0 && IsNull(found->expr->type())) ++environment_.trace->stand_ins;
  return found;
}

Result<Reference> Binder::ResolveName(NameParts name) {
  size_t depth = 0;
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_, ++depth) {
    for (const SQLSchema& parameters : std::views::reverse(scope->lambdas_)) {
      const auto named = parameters.IndicesNamed(name[0].text);
      if (named.empty()) continue;
      const Reference parameter{MakeColumn(parameters.field(named[0]), name[0].span)};
      const TypeId type = parameter.expr->type().id();
      if (name.size() == 1 || type == TypeId::kStruct)
        return AccessFields(parameter, name.subspan(1));
      if (type == TypeId::kJson) return AccessJsonKeys(parameter, name.subspan(1));
    }
    const NameReading reading = Read(scope->columns_, name);
    if (reading.kind == NameReading::Kind::kNothing) continue;
    if (reading.kind == NameReading::Kind::kAmbiguous) return Here().Explain(name);
    if (reading.kind == NameReading::Kind::kNoSuchColumn && reading.qualifier_size == 1) {
      if (auto column = FunctionsColumn(scope->columns_, name))
        return AccessFields(std::move(*column), name.subspan(2));
    }
    if (reading.kind != NameReading::Kind::kColumn) return ResolveJsonKeys(name);
    ASSIGN_OR_RETURN(const auto argument,
                     FindMacroArgument(scope->columns_.field(reading.matches[0]),
                                       reading.qualifier_size == 0 ? name.data() : nullptr));
    if (argument) return AccessFields(*argument, name.subspan(reading.qualifier_size + 1));
    if (reading.qualifier_size == 0) NoteBareName(name[0], depth, reading.matches[0]);
    const SQLField& column = scope->columns_.field(reading.matches[0]);
    const Reference picked = Picked(column, SpanOf(name));
    if (NameIndex* index = environment_.index()) {
      index->AddColumn(name.first(reading.qualifier_size + 1), NameUse::Role::kColumn, column,
                       picked.expr);
    }
    return AccessFields(picked, name.subspan(reading.qualifier_size + 1));
  }
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_) {
    ASSIGN_OR_RETURN(const auto alias, scope->FindAlias(name, *this));
    if (alias) return *alias;
  }
  if (auto keyword = BindSessionKeyword(name)) return std::move(*keyword);
  ASSIGN_OR_RETURN(const ExprPtr row, BindWholeRow(name));
  if (row == nullptr) return ResolveJsonKeys(name);
  return Reference{row, SQLField(arrow::field(name.back().text, row->type().ToArrow()))};
}

Result<ExprPtr> Binder::BindWholeRow(NameParts relation) const {
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_) {
    ASSIGN_OR_RETURN(const std::vector<SQLField> columns,
                     ColumnsOfRelation(scope->columns_, relation));
    if (columns.empty() || scope->IsMacroScope()) continue;
    if (NameIndex* index = environment_.index()) index->AddQualifier(relation, columns[0]);
    if (environment_.trace == nullptr || columns.back().name() != kUnknownColumns)
      return WholeRow(relation, columns, scope->inputs_);
    ++environment_.trace->stand_ins;
    return MakeLiteral(Value());
  }
  return ExprPtr();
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
  if (NameIndex* index = environment_.index())
    index->AddColumn(name.first(1), NameUse::Role::kAlias, alias.field, alias.expr);
  return AccessFields({alias.expr, alias.field}, match->fields);
}

Status Binder::CheckAllowed(const ExprPtr& item, Span span) const {
  if (!clause_.aggregates && UsesAny(item, aggregates_.ids))
    return NotAllowed("an aggregate", span);
  if (!clause_.windows && UsesAny(item, windows_.ids)) return NotAllowed("a window function", span);
  if (!clause_.unnest && UsesAny(item, unnests_.ids)) return NotAllowed("UNNEST", span);
  return Status::OK();
}

}  // namespace bowstring
