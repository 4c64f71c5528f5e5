#include "tools/analysis/created_name.h"

#include "binder/builder.h"
#include "types/enum.h"

namespace bowstring {

CreatedName CreatedName::In(const std::vector<Token>& tokens) {
  auto token = tokens.begin();
  const auto skip = [&](std::initializer_list<std::string_view> keys) {
    const auto first = token;
    while (std::ranges::count(keys, token->key) > 0) ++token;
    return token != first;
  };
  CreatedName created;
  if (!skip({"create"})) return created;
  created.replaces = skip({"or", "replace"});
  skip({"temp", "temporary", "external"});
  created.is_view = skip({"view"});
  if (skip({"type"})) created.kinds = {ast::DefinitionKind::kType};
  if (created.kinds.empty() && skip({"macro", "function"}))
    created.kinds = {ast::DefinitionKind::kMacro, ast::DefinitionKind::kTableMacro};
  if (!created.is_view && created.kinds.empty() && !skip({"table"})) return created;
  skip({"if", "not", "exists"});
  while (token->kind == Token::Kind::kWord || token->kind == Token::Kind::kQuotedName) {
    created.name.push_back({token->text, token->span});
    ++token;
    if (!skip({"."})) break;
  }
  return created;
}

void CreatedName::DeclareUnknown(Catalog* catalog) const {
  const Result<Qualifier> place = name.empty() ? Status::Invalid("") : catalog->Locate(name);
  if (!place.ok()) return;
  const auto on_conflict = replaces ? ast::OnConflict::kReplace : ast::OnConflict::kIgnore;
  for (const ast::DefinitionKind kind : kinds) {
    std::ignore =
        catalog->Define({*place, kind, {}, LogicalType::Enum(EnumLabels::Make({}))}, on_conflict);
  }
  if (!kinds.empty()) return;
  const auto table = std::make_shared<MemoryTable>(UnknownColumns());
  TableEntry entry{*place, table};
  if (is_view) entry.content = BoundQuery{Builder::Scan(table, {})};
  std::ignore = catalog->Add(entry, on_conflict);
}

}  // namespace bowstring
