// Expanding `*` and `t.*` into the columns that they stand for.
#include <arrow/type.h>

#include "binder/advice/cursor_scope.h"
#include "binder/advice/name_index.h"
#include "binder/advice/rewrites.h"
#include "binder/binder.h"
#include "common/collections.h"
#include "common/suggestions.h"

namespace bowstring {
namespace {

// `items` are the star's columns.
Result<syntax::NodeList> ApplyModifiers(const syntax::Node& star, const SQLSchema& columns,
                                        syntax::NodeList items, const Environment& environment) {
  std::vector<bool> changed(items.size());
  const auto find = [&](NameParts name) -> Result<int> {
    ASSIGN_OR_RETURN(const int index, FindColumn(columns, name, environment.notes));
    if (changed[index]) {
      return Error(ErrorCode::kDuplicateColumn, JoinNameParts(name),
                   " is excepted, replaced or renamed twice")
          .At(SpanOf(name))
          .ToStatus();
    }
    changed[index] = true;
    if (NameIndex* names = environment.index())
      names->AddColumn(name, NameUse::Role::kModifier, columns.field(index));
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
  for (const auto& [name, new_name] : star.As<syntax::Star>()->renames) {
    ASSIGN_OR_RETURN(const int index, find(name));
    items[index] = syntax::Make(syntax::Alias{new_name}, {items[index]}, new_name.span);
  }
  std::erase(items, nullptr);
  return items;
}

}  // namespace

Result<syntax::NodeList> Binder::ExpandStar(const syntax::Node& star) {
  NoteScope(this, star.span);
  const Name& qualifier = star.As<syntax::Star>()->qualifier;
  for (const Binder* scope = this; scope != nullptr;
       scope = qualifier.empty() ? nullptr : scope->outer_) {
    ASSIGN_OR_RETURN(const std::vector<SQLField> fields,
                     ColumnsOfRelation(scope->columns_, qualifier));
    if (fields.empty()) continue;
    if (NameIndex* index = environment_.index()) index->AddQualifier(qualifier, fields[0]);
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
