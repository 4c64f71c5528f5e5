#include "tools/analysis/created_name.h"

#include "binder/builder.h"
#include "sql/recovery.h"
#include "tools/analysis/token_cursor.h"
#include "types/enum.h"

namespace bowstring {
namespace {

// Any number of these, in any order.
bool AcceptEach(TokenCursor* head, TokenCursor::Keys keys) {
  const bool is_there = head->AtAny(keys);
  while (head->AtAny(keys)) head->Skip();
  return is_there;
}

// The keyword, even if it is misspelt.
bool AcceptLike(TokenCursor* head, std::string_view keyword) {
  if (AcceptEach(head, {keyword})) return true;
  if (!Resembles(head->Peek(), keyword)) return false;
  head->Skip();
  return true;
}

}  // namespace

CreatedName CreatedName::In(const std::vector<Token>& tokens) {
  TokenCursor head(tokens);
  CreatedName created;
  if (!AcceptLike(&head, "create")) return created;
  created.replaces = AcceptEach(&head, {"or", "replace"});
  AcceptEach(&head, {"temp", "temporary", "external", "recursive"});
  created.is_view = AcceptLike(&head, "view");
  if (!created.is_view && AcceptEach(&head, {"type"})) created.kinds = {ast::DefinitionKind::kType};
  if (created.kinds.empty() && AcceptEach(&head, {"macro", "function"}))
    created.kinds = {ast::DefinitionKind::kMacro, ast::DefinitionKind::kTableMacro};
  if (!created.is_view && created.kinds.empty() && !AcceptLike(&head, "table")) return created;
  AcceptEach(&head, {"if", "not", "exists"});
  created.name = head.DottedName();
  return created;
}

CreatedName CreatedName::AlteredIn(const std::vector<Token>& tokens) {
  TokenCursor head(tokens);
  if (!AcceptEach(&head, {"alter"}) || !AcceptLike(&head, "table")) return {};
  AcceptEach(&head, {"if", "exists"});
  CreatedName altered{.name = head.DottedName(), .replaces = true};
  if (altered.name.empty() || !AcceptEach(&head, {"rename"}) || !AcceptEach(&head, {"to"}))
    return altered;
  const Name renamed = head.DottedName();
  if (renamed.empty()) return {};
  altered.name.back() = renamed.back();
  return {.name = altered.name};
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
