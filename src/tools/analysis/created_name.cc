#include "tools/analysis/created_name.h"

#include "binder/builder.h"
#include "sql/recovery.h"
#include "types/enum.h"

namespace bowstring {
namespace {

class StatementHead {
 public:
  explicit StatementHead(const std::vector<Token>& tokens) : token_(tokens.begin()) {}

  // Any number of these, in any order.
  bool Skip(std::initializer_list<std::string_view> keys) {
    const auto first = token_;
    while (std::ranges::count(keys, token_->key) > 0) ++token_;
    return token_ != first;
  }

  bool SkipLike(std::string_view keyword) {
    if (Skip({keyword})) return true;
    if (!Resembles(*token_, keyword)) return false;
    ++token_;
    return true;
  }

  Name DottedName() {
    Name name;
    while (token_->kind == Token::Kind::kWord || token_->kind == Token::Kind::kQuotedName) {
      name.push_back({token_->text, token_->span});
      ++token_;
      if (!Skip({"."})) break;
    }
    return name;
  }

 private:
  std::vector<Token>::const_iterator token_;
};

}  // namespace

CreatedName CreatedName::In(const std::vector<Token>& tokens) {
  StatementHead head(tokens);
  CreatedName created;
  if (!head.SkipLike("create")) return created;
  created.replaces = head.Skip({"or", "replace"});
  head.Skip({"temp", "temporary", "external", "recursive"});
  created.is_view = head.SkipLike("view");
  if (!created.is_view && head.Skip({"type"})) created.kinds = {ast::DefinitionKind::kType};
  if (created.kinds.empty() && head.Skip({"macro", "function"}))
    created.kinds = {ast::DefinitionKind::kMacro, ast::DefinitionKind::kTableMacro};
  if (!created.is_view && created.kinds.empty() && !head.SkipLike("table")) return created;
  head.Skip({"if", "not", "exists"});
  created.name = head.DottedName();
  return created;
}

CreatedName CreatedName::AlteredIn(const std::vector<Token>& tokens) {
  StatementHead head(tokens);
  if (!head.Skip({"alter"}) || !head.SkipLike("table")) return {};
  head.Skip({"if", "exists"});
  CreatedName altered{.name = head.DottedName(), .replaces = true};
  if (altered.name.empty() || !head.Skip({"rename"}) || !head.Skip({"to"})) return altered;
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
