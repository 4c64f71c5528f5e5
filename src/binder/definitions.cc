#include "binder/definitions.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/type.h>

#include "binder/binder.h"
#include "common/default_names.h"
#include "common/suggestions.h"
#include "functions/session_state.h"
#include "types/type_name.h"

namespace bowstring {
namespace {

Definitions::Key DefinitionKey(ast::DefinitionKind kind, const Qualifier& name) {
  return {{FoldCase(name.catalog), FoldCase(name.schema), FoldCase(name.table)}, kind};
}

bool HoldsTypeName(const LogicalType& type) {
  return (type.id() == TypeId::kOpaque && NameToResolve(*type.ToArrow()) != nullptr) ||
         std::ranges::any_of(type.fields(), HoldsTypeName, &LogicalType::Field::type);
}

Result<LogicalType> WithNamesResolved(const LogicalType& type, const BindContext& context) {
  if (!HoldsTypeName(type)) return LogicalType(type);
  if (type.id() == TypeId::kOpaque) {
    const Name name = *NameToResolve(*type.ToArrow());
    if (const Definition* found = FindDefinition(ast::DefinitionKind::kType, name, context))
      return LogicalType(found->type);
    return UnknownDefinition(ast::DefinitionKind::kType, name, context.session().definitions.get());
  }
  std::vector<LogicalType::Field> fields(type.fields().begin(), type.fields().end());
  for (LogicalType::Field& field : fields) {
    ASSIGN_OR_RETURN(field.type, WithNamesResolved(field.type, context));
  }
  if (type.id() == TypeId::kStruct) return LogicalType::Struct(std::move(fields));
  if (type.id() == TypeId::kList) return LogicalType::Array(fields[0].type, type.array_size());
  return type.WithElement(fields[0].type);
}

}  // namespace

const Definition* Definitions::Find(ast::DefinitionKind kind, const Qualifier& name) const {
  const Key key = DefinitionKey(kind, name);
  for (const auto& level : std::views::reverse(levels_)) {
    if (const auto found = level->find(key); found != level->end()) return found->second.get();
  }
  return nullptr;
}

const Definition* Definitions::Find(ast::DefinitionKind kind,
                                    std::span<const Identifier> name) const {
  if (levels_.empty() || name.size() > 3) return nullptr;
  const std::string& own = name.back().text;
  if (name.size() == 1) return Find(kind, Qualifier{kDefaultCatalog, kDefaultSchema, own});
  if (name.size() == 3) return Find(kind, Qualifier{name[0].text, name[1].text, own});
  const Definition* found = Find(kind, Qualifier{kDefaultCatalog, name[0].text, own});
  return found != nullptr ? found : Find(kind, Qualifier{name[0].text, kDefaultSchema, own});
}

void Definitions::Add(Definition definition) {
  const Key key = DefinitionKey(definition.kind, definition.name);
  Put(key, std::make_shared<const Definition>(std::move(definition)));
}

void Definitions::Put(const Key& key, std::shared_ptr<const Definition> definition) {
  ByKey level = {{key, std::move(definition)}};
  for (; !levels_.empty() && levels_.back()->size() <= 2 * level.size(); levels_.pop_back())
    level.insert(levels_.back()->begin(), levels_.back()->end());
  levels_.push_back(std::make_shared<const ByKey>(std::move(level)));
}

Definitions::ByKey Definitions::all() const {
  ByKey all;
  for (const auto& level : std::views::reverse(levels_)) all.insert(level->begin(), level->end());
  std::erase_if(all, [](const auto& entry) { return entry.second == nullptr; });
  return all;
}

void Definitions::Remove(const Definition& definition) {
  Put(DefinitionKey(definition.kind, definition.name), nullptr);
}

const Definition* FindDefinition(ast::DefinitionKind kind, std::span<const Identifier> name,
                                 const BindContext& context) {
  const auto& definitions = context.session().definitions;
  return definitions != nullptr ? definitions->Find(kind, name) : nullptr;
}

Result<LogicalType> ResolveTypeNames(const LogicalType& written, const BindContext& context) {
  RETURN_IF_ERROR(CheckTypeSize(written));
  ASSIGN_OR_RETURN(LogicalType type, WithNamesResolved(written, context));
  RETURN_IF_ERROR(CheckTypeSize(type));
  return type;
}

Result<LogicalType> ResolveType(const LogicalType& written, const BindContext& context) {
  ASSIGN_OR_RETURN(const LogicalType type, ResolveTypeNames(written, context));
  return InSessionZone(type, context);
}

Status UnknownDefinition(ast::DefinitionKind kind, const Name& name, const Definitions* known) {
  const bool is_type = kind == ast::DefinitionKind::kType;
  Error error(is_type ? ErrorCode::kUnknownType : ErrorCode::kUnknownFunction,
              is_type ? "no type is named " : "no macro is named ",
              name.size() == 1 ? Quoted(name[0].text) : JoinNameParts(name));
  std::vector<std::string> others;
  if (known != nullptr) {
    for (const auto& [key, definition] : known->all()) {
      if (definition->kind != kind) continue;
      const Qualifier& own = definition->name;
      const bool is_bare = own.catalog == kDefaultCatalog && own.schema == kDefaultSchema;
      others.push_back(is_bare ? QuoteIfNeeded(own.table)
                               : JoinNameParts(std::vector{own.schema, own.table}));
    }
  }
  return Suggest(&error, SpanOf(name), NearestNames(JoinNameParts(name), others))
      .At(SpanOf(name))
      .ToStatus();
}

}  // namespace bowstring
