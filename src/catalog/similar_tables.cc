#include "catalog/similar_tables.h"

#include "common/collections.h"

namespace bowstring {
namespace {

using TableKey = TablesByKey::key_type;

// Searches one schema. The sorted names serve as a trie.
class SimilarNames {
 public:
  SimilarNames(const TablesByKey& tables, TableKey schema, std::map<TableKey, Qualifier>* found)
      : tables_(tables), key_(std::move(schema)), found_(*found) {}

  void AddNeighbours(const std::string& name) {
    constexpr int kEachSide = 16;
    auto before = From(name), after = before;
    for (int i = 0; i < kEachSide; ++i) {
      if (before != tables_.begin()) Add(--before);
      if (after != tables_.end()) Add(after++);
    }
  }

  void AddOneEditAway(const std::string& name) {
    for (size_t at = 0; at <= name.size(); ++at) {
      const std::string head = name.substr(0, at), tail = name.substr(at);
      const std::string next = NextCharacters(head);
      const std::string rest = tail.empty() ? "" : tail.substr(1);
      AddIfThere(head + rest);
      if (!rest.empty()) AddIfThere(Concat(head, rest[0], tail[0], rest.substr(1)));
      for (const char character : next) {
        AddIfThere(Concat(head, character, tail));
        AddIfThere(Concat(head, character, rest));
      }
      if (next.empty()) break;
    }
  }

 private:
  TablesByKey::const_iterator From(std::string name) {
    key_[2] = std::move(name);
    return tables_.lower_bound(key_);
  }

  // Those that follow `head` in any name.
  std::string NextCharacters(const std::string& head) {
    std::string characters;
    for (auto at = From(head + '\0'); at != tables_.end();) {
      const auto& [catalog, schema, name] = at->first;
      if (catalog != key_[0] || schema != key_[1] || !name.starts_with(head)) break;
      characters += name[head.size()];
      if (characters.back() == '\xFF') break;
      at = From(head + static_cast<char>(characters.back() + 1));
    }
    return characters;
  }

  void AddIfThere(std::string name) {
    const auto table = From(std::move(name));
    if (table != tables_.end() && table->first == key_) Add(table);
  }

  void Add(TablesByKey::const_iterator table) { found_.emplace(table->first, table->second.name); }

  const TablesByKey& tables_;
  TableKey key_;
  std::map<TableKey, Qualifier>& found_;
};

}  // namespace

std::vector<Qualifier> SimilarTables(const TablesByKey& tables,
                                     std::span<const std::string> written) {
  constexpr size_t kMostCompared = 500;
  constexpr size_t kLongestEdited = 64;
  if (tables.size() <= kMostCompared)
    return Map(tables, [](const auto& table) { return table.second.name; });
  std::map<TableKey, Qualifier> found;
  for (auto first = tables.begin(); first != tables.end();
       first = tables.lower_bound({first->first[0], first->first[1] + '\0', ""})) {
    SimilarNames names(tables, first->first, &found);
    for (const std::string& name : written) {
      names.AddNeighbours(FoldCase(name));
      if (name.size() <= kLongestEdited) names.AddOneEditAway(FoldCase(name));
    }
  }
  return Map(found, [](const auto& table) { return table.second; });
}

}  // namespace bowstring
