#include "tools/refactor/differences.h"

#include <deque>
#include <map>

#include "binder/advice/rewrites.h"
#include "common/collections.h"
#include "plan/table_source.h"

namespace bowstring {
namespace {

using MeaningColumn = Meaning::Column;

// Gives each pair that lacks its second column the first of `unpaired` that has the same key.
template <typename KeyOf>
void PairBy(KeyOf key_of, std::vector<ColumnPair>* pairs,
            std::vector<const MeaningColumn*>* unpaired) {
  std::map<std::invoke_result_t<KeyOf, const MeaningColumn&>, std::deque<const MeaningColumn**>>
      candidates;
  for (const MeaningColumn*& column : *unpaired) candidates[key_of(*column)].push_back(&column);
  for (auto& [before, after] : *pairs) {
    auto& same = candidates[key_of(*before)];
    if (after != nullptr || same.empty()) continue;
    after = std::exchange(*same.front(), nullptr);
    same.pop_front();
  }
  std::erase(*unpaired, nullptr);
}

std::string DescribeColumn(const NameUse& use, const NameIndex& index) {
  const std::string name = QuoteIfNeeded(use.column->name());
  if (use.role == NameUse::Role::kAlias) return "the select alias " + name;
  if (use.role == NameUse::Role::kOutput && !use.column->qualifier())
    return "the result's column " + name;
  if (use.column->qualifier()) return use.column->QualifiedName();
  for (const NameIndex::JoinOnNames& join : index.joins) {
    for (const NameIndex::MergedKey& key : join.keys) {
      if (key.merged && key.merged->reach().origin == use.column->reach().origin)
        return "the join's key " + name;
    }
  }
  return "a subquery's column " + name;
}

std::vector<Diagnostic> CapturedNames(const AnalyzedStatement& before,
                                      const AnalyzedStatement& after) {
  std::map<uint32_t, const NameUse*> earlier;
  for (const NameUse& use : before.index->uses) {
    if (use.value != nullptr) earlier.emplace(use.whole.begin, &use);
  }
  std::vector<Diagnostic> found;
  for (const NameUse& use : after.index->uses) {
    if (use.value == nullptr) continue;
    const auto old = earlier.find(use.whole.begin);
    const std::string now = DescribeColumn(use, *after.index);
    const std::string then =
        old != earlier.end() ? DescribeColumn(*old->second, *before.index) : "";
    if (now == then) continue;
    Diagnostic& finding = found.emplace_back(
        Diagnostic{.code = ErrorCode::kChangedMeaning,
                   .message = Concat(Quoted(TextAt(*after.text, use.whole)), " would mean ", now,
                                     then.empty() ? "" : ", not ", then),
                   .span = use.whole});
    if (!then.empty() && old->second->column->qualifier())
      finding.hint = Concat("to keep its meaning, write ", then);
  }
  return found;
}

std::vector<Diagnostic> ChangedKeys(const NameIndex& before, const NameIndex& after) {
  const auto keys_of = [](const NameIndex::JoinOnNames& join) {
    return JoinTexts(Map(join.keys, [](auto& key) { return QuoteIfNeeded(key.left.name()); }));
  };
  std::map<uint32_t, std::string> earlier;
  for (const NameIndex::JoinOnNames& join : before.joins)
    earlier.emplace(join.text.natural.begin, keys_of(join));
  std::vector<Diagnostic> found;
  for (const NameIndex::JoinOnNames& join : after.joins) {
    const Span word = join.text.natural;
    const std::string now = keys_of(join), then = earlier[word.begin];
    if (word.empty() || now == then) continue;
    const auto listed = [](const std::string& keys) {
      return keys.empty() ? "no column" : "(" + keys + ")";
    };
    found.push_back(
        {.code = ErrorCode::kChangedMeaning,
         .message = Concat("this join would match on ", listed(now), ", not ", listed(then)),
         .hint = then.empty() ? "" : "to keep its meaning, write USING " + listed(then),
         .span = {word.begin, word.begin + uint32_t{sizeof("natural") - 1}}});
  }
  return found;
}

// Empty if there is no difference.
std::string DescribeDifference(const Meaning& before, const Meaning& after) {
  if (before.rows != after.rows) return "it would choose, group or order its rows differently";
  for (const auto& [old, now] : PairColumns(before.result, after.result)) {
    if (old != nullptr && now != nullptr && old->value != now->value)
      return Concat("its column ", Quoted(old->name), " would have other values");
  }
  for (const auto& [old, now] : PairColumns(before.stored, after.stored)) {
    // A column of another type is meant to get other values.
    if (old != nullptr && now != nullptr && old->name == now->name && old->type == now->type &&
        old->value != now->value)
      return Concat("it would store other values in ", Quoted(old->name));
  }
  return "";
}

}  // namespace

std::vector<ColumnPair> PairColumns(const std::vector<Meaning::Column>& before,
                                    const std::vector<Meaning::Column>& after) {
  auto pairs =
      Map(before, [](const MeaningColumn& column) { return ColumnPair{&column, nullptr}; });
  auto unpaired = Map(after, [](const MeaningColumn& column) { return &column; });
  PairBy([](auto& column) { return std::pair(column.name, column.value); }, &pairs, &unpaired);
  PairBy([](auto& column) { return column.name; }, &pairs, &unpaired);
  PairBy([](auto& column) { return column.value; }, &pairs, &unpaired);
  for (const MeaningColumn* gained : unpaired) pairs.emplace_back(nullptr, gained);
  return pairs;
}

std::optional<Diagnostic> ChangedResult(const StatementVersion& before,
                                        const StatementVersion& after) {
  std::vector<std::string> changes;
  const MeaningColumn* previous = nullptr;
  bool is_reordered = false;
  for (const auto& [old, now] : PairColumns(before.meaning.result, after.meaning.result)) {
    if (old == nullptr || now == nullptr) {
      changes.push_back(old != nullptr ? "lose " + Quoted(old->name) : "gain " + Quoted(now->name));
      continue;
    }
    if (old->name != now->name)
      changes.push_back(Concat("have ", Quoted(now->name), " for ", Quoted(old->name)));
    if (old->type != now->type) {
      changes.push_back(Concat("have ", Quoted(now->name), " as ", now->type.name(), " instead of ",
                               old->type.name()));
    }
    is_reordered |= previous != nullptr && now < previous;
    previous = now;
  }
  if (is_reordered) changes.emplace_back("have its columns in another order");
  if (changes.empty()) return std::nullopt;
  return Diagnostic{ErrorCode::kChangedResult, "the result would " + JoinTexts(changes, ", and ")};
}

std::vector<Diagnostic> ChangedMeaning(const StatementVersion& before,
                                       const StatementVersion& after,
                                       const std::function<bool(const Symbol&)>& has_changed) {
  const std::string difference = DescribeDifference(before.meaning, after.meaning);
  if (difference.empty()) return {};
  std::vector<Diagnostic> found = ChangedKeys(*before.statement.index, *after.statement.index);
  if (found.empty()) found = CapturedNames(before.statement, after.statement);
  for (const NameUse& use : after.statement.index->uses) {
    if (!found.empty() || use.role != NameUse::Role::kName || !has_changed(use.symbol)) continue;
    found.push_back({.code = ErrorCode::kChangedMeaning,
                     .message = JoinNameParts(ShortestName(use.symbol.owner)) +
                                " would mean something else, and so would this statement",
                     .span = use.whole});
  }
  if (found.empty())
    found.push_back({ErrorCode::kChangedMeaning, "this statement would mean something else"});
  for (Diagnostic& finding : found) finding.detail = difference;
  return found;
}

}  // namespace bowstring
