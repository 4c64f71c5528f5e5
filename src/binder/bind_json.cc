#include "binder/bind_json.h"

#include <algorithm>

#include <arrow/type.h>

#include "functions/json/path.h"

namespace bowstring {
namespace {

bool IsJsonField(const SQLField& field) { return field.logical_type().id() == TypeId::kJson; }

}  // namespace

Result<Reference> AccessJsonKeys(Reference document, NameParts keys) {
  for (const Identifier& key : keys) {
    ASSIGN_OR_RETURN(document, AccessJsonKey(document, key));
  }
  return document;
}

Result<Reference> AccessJsonKey(const Reference& document, const Identifier& key) {
  const ExprPtr path = MakeLiteral(Value::String(json::PathOfKey(key.text)));
  ASSIGN_OR_RETURN(const ExprPtr value,
                   MakeCall("json_extract", {document.expr, path}, {}, key.span));
  return Reference{value, SQLField(arrow::field(key.text, value->type().ToArrow()))};
}

Result<Reference> Binder::ResolveJsonKeys(NameParts name) {
  // A catalog, a schema, a table and the column.
  constexpr size_t kLongestColumn = 4;
  size_t depth = 0;
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_, ++depth) {
    const SQLSchema& columns = scope->columns_;
    for (size_t size = std::min(name.size() - 1, kLongestColumn); size > 0; --size) {
      const NameParts start = name.first(size);
      const NameReading reading = Read(columns, start);
      if (reading.qualifier_size + 1 < size || reading.matches.empty()) continue;
      // Any other column hides a JSON column that a shorter or an outer reading would reach.
      if (std::ranges::none_of(reading.matches,
                               [&](int index) { return IsJsonField(columns.field(index)); }))
        return Here().Explain(name);
      if (reading.kind == NameReading::Kind::kAmbiguous)
        return Here().Ambiguous(depth, reading.matches, start);
      ASSIGN_OR_RETURN(const Reference document, ResolveName(start));
      return AccessJsonKeys(document, name.subspan(size));
    }
    // A qualifier that matches an inner relation never reaches further.
    if (Read(columns, name).kind != NameReading::Kind::kNothing) return Here().Explain(name);
  }
  for (const Binder* scope = this; scope != nullptr && name.size() > 1; scope = scope->outer_) {
    const auto aliases = scope->aliases_.find(FoldCase(name[0].text));
    if (aliases == scope->aliases_.end()) continue;
    if (std::ranges::none_of(aliases->second, IsJsonField, &SelectAlias::field)) break;
    ASSIGN_OR_RETURN(const auto alias, scope->FindAlias(name.first(1), *this));
    if (!alias || alias->expr->type().id() != TypeId::kJson) break;
    return AccessJsonKeys(*alias, name.subspan(1));
  }
  return Here().Explain(name);
}

Result<Relation> JsonRows(const Builder& builder, const syntax::NodePtr& call,
                          const std::string& name, bool with_ordinality) {
  ASSIGN_OR_RETURN(const Relation structs, builder.Unnest({call}, name, with_ordinality));
  const SQLField& element = structs.names.field(0);
  const LogicalType type = element.logical_type();
  syntax::Select select;
  for (const LogicalType::Field& field : type.fields())
    select.items.push_back(syntax::Make(syntax::Field{{field.name}}, {ResolvedColumn(element)}));
  if (with_ordinality) select.items.push_back(ResolvedColumn(structs.names.field(1)));
  // In check mode, a faulty call has become a NULL.
  if (type.num_fields() == 0)
    return Error(ErrorCode::kInvalidQuery, name, " needs a document").ToStatus();
  ASSIGN_OR_RETURN(const Relation rows, builder.Select(structs, select));
  return Builder::Alias(rows, {.table = name});
}

}  // namespace bowstring
