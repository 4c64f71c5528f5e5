#include "tools/refactor/spelling.h"

#include "runtime/recursion.h"

namespace bowstring {
namespace {

const ColumnOrigin* OriginOf(const SQLField& column) { return column.reach().origin.get(); }

// The select list that names the query's columns, or null.
const syntax::Select* NamingList(const ast::Query& query) {
  CheckStackDepth();
  if (const auto* operation = query.As<ast::SetOperation>())
    return NamingList(*operation->inputs[0]);
  if (const auto* nested = query.As<ast::NestedQuery>()) return NamingList(*nested->query);
  const auto* select = query.As<ast::Select>();
  return select != nullptr ? &select->clauses : nullptr;
}

}  // namespace

Spelling::Spelling(const AnalyzedStatement& statement, const RenameTarget& target, bool hides_table)
    : statement_(statement),
      index_(*statement.index),
      target_(target),
      alias_maker_(statement.tokens) {
  for (const NameIndex::Table& table : index_.tables) {
    if (!hides_table || table.is_target) continue;
    for (const SQLField& column : table.columns.fields()) kept_.insert(OriginOf(column));
  }
  FindRenamedOutputs();
  FindJoinsThatNeedConditions();
}

void Spelling::FindRenamedOutputs() {
  for (const NameIndex::CreatedColumn& created : index_.created) {
    if (created.symbol == target_.symbol) renamed_.insert(OriginOf(created.output));
  }
  if (const Relation* result = statement_.result()) {
    for (const SQLField& column : result->names.fields()) {
      if (OriginOf(column) != nullptr && OriginOf(column)->parent) kept_.insert(OriginOf(column));
    }
  }
  const auto* insert = std::get_if<ast::Insert>(&statement_.syntax->node);
  if (insert == nullptr || !insert->by_name || index_.tables.empty() ||
      target_.symbol.kind != Symbol::Kind::kColumn ||
      !IsSameTable(index_.tables[0].name, target_.symbol.owner))
    return;
  const syntax::Select* list = NamingList(*insert->query);
  for (const NameIndex::SelectItem& item : index_.items) {
    if (list == nullptr || std::ranges::count(list->items, item.node) == 0) continue;
    for (const SQLField& output : item.outputs) {
      if (EqualsIgnoreCase(output.name(), target_.old_name())) renamed_.insert(OriginOf(output));
    }
  }
}

// A join comes after those that are its sides.
void Spelling::FindJoinsThatNeedConditions() {
  for (const NameIndex::JoinOnNames& join : index_.joins) {
    for (const NameIndex::MergedKey& key : join.keys) {
      const bool is_left = IsRenamed(key.left), is_right = IsRenamed(key.right);
      const bool may_clash = !is_left && EqualsIgnoreCase(key.left.name(), target_.new_name);
      if (is_left != is_right || may_clash || IsDissolved(key.left) || IsDissolved(key.right))
        on_.insert(&join);
      if (!key.merged) continue;
      keys_.emplace(OriginOf(*key.merged), JoinKey{&join, &key});
      (is_left && is_right ? renamed_ : kept_).insert(OriginOf(*key.merged));
    }
    // Its other keys come to be in scope twice, which a later join on them would not take.
    const auto is_doubled = [&](const NameIndex::MergedKey& key) {
      return std::ranges::any_of(on_, [&](const NameIndex::JoinOnNames* earlier) {
        return std::ranges::any_of(earlier->keys, [&](const NameIndex::MergedKey& other) {
          return EqualsIgnoreCase(other.left.name(), key.left.name());
        });
      });
    };
    if (std::ranges::any_of(join.keys, is_doubled)) on_.insert(&join);
  }
}

bool Spelling::IsRenamed(const SQLField& column) const {
  const Origin origin = OriginOf(column);
  if (renamed_.contains(origin)) return true;
  if (SymbolOf(column) == nullptr || kept_.contains(origin)) return false;
  return *origin->symbol == target_.symbol && (!origin->parent || target_.symbol.is_local());
}

bool Spelling::IsRenamed(const NameUse& use) const {
  const bool has_origin = use.column && SymbolOf(*use.column) != nullptr;
  return has_origin ? IsRenamed(*use.column) : use.symbol == target_.symbol;
}

const Spelling::JoinKey* Spelling::KeyOf(const SQLField& column) const {
  const auto found = keys_.find(OriginOf(column));
  // Under the alias of a whole join it is a column like any other.
  return found != keys_.end() && !column.qualifier() ? &found->second : nullptr;
}

bool Spelling::IsDissolved(const SQLField& column) const {
  const JoinKey* key = KeyOf(column);
  return key != nullptr && NeedsCondition(*key->first);
}

std::optional<std::string> Spelling::QualifierOf(const SQLField& column) {
  if (const auto& own = column.qualifier()) {
    const bool has_namesake =
        std::ranges::any_of(index_.tables, [&](const NameIndex::Table& other) {
          return !other.has_alias && !own->schema.empty() &&
                 EqualsIgnoreCase(other.name.table, own->table) && !IsSameTable(other.name, *own);
        });
    return has_namesake ? JoinNameParts(FullName(*own)) : QuoteIfNeeded(own->table);
  }
  const auto relation = index_.relations.find(column.reach().relation);
  if (relation == index_.relations.end() || relation->second.unnamed.empty()) return std::nullopt;
  std::string& alias = aliases_[relation->second.unnamed.end];
  if (alias.empty()) alias = alias_maker_.Next();
  return alias;
}

std::optional<std::string> Spelling::Qualified(const SQLField& column) {
  CheckStackDepth();
  const JoinKey* merged = KeyOf(column);
  if (merged == nullptr) {
    const auto qualifier = QualifierOf(column);
    return qualifier ? std::optional(*qualifier + "." + QuoteIfNeeded(NameOf(column)))
                     : std::nullopt;
  }
  const auto& [join, key] = *merged;
  if (join->type == JoinType::kFull) {
    const auto left = Qualified(key->left), right = Qualified(key->right);
    if (!left || !right) return std::nullopt;
    return Concat("coalesce(", *left, ", ", *right, ")");
  }
  const bool is_right = join->type == JoinType::kRight || column.id() == key->right.id();
  const SQLField& side = is_right ? key->right : key->left;
  std::optional<std::string> value = Qualified(side);
  if (!value || side.logical_type() == column.logical_type()) return value;
  return Concat("CAST(", *value, " AS ", column.logical_type().name(), ")");
}

std::vector<Fix> Spelling::NewAliases() const {
  std::vector<Fix> insertions;
  insertions.reserve(aliases_.size());
  for (const auto& [end, alias] : aliases_) insertions.push_back({{end, end}, " AS " + alias});
  return insertions;
}

}  // namespace bowstring
