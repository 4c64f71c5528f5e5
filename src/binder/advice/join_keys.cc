#include "binder/advice/join_keys.h"

#include <algorithm>

#include "binder/advice/lookup_context.h"
#include "binder/advice/rewrites.h"
#include "common/suggestions.h"

namespace bowstring {
namespace {

// The keys as a condition. Where a side has a key twice, it is taken from `relation` if it can be.
std::optional<std::string> Condition(const JoinKeyLookup& join, uint64_t relation) {
  const LookupContext both{{{join.left.Concat(join.right)}}};
  const auto spell = [&](const SQLSchema& side, int first, const Identifier& name) {
    const std::vector<int> matches = Read(side, {&name, 1}).matches;
    if (matches.empty()) return std::optional<std::string>();
    const auto own =
        std::ranges::find(matches, relation, [&](int i) { return side.field(i).reach().relation; });
    return both.Spell({0, first + (own != matches.end() ? *own : matches[0])}, true);
  };
  std::vector<std::string> terms;
  for (const Identifier& name : join.names) {
    const auto left = spell(join.left, 0, name);
    const auto right = spell(join.right, join.left.num_fields(), name);
    if (!left || !right) return std::nullopt;
    if (const std::string term = *left + " = " + *right; std::ranges::count(terms, term) == 0)
      terms.push_back(term);
  }
  return "ON " + JoinTexts(terms, " AND ");
}

std::vector<Fix> AsConditions(const JoinKeyLookup& join, const SQLSchema& side,
                              const Identifier& name) {
  std::vector<Fix> fixes;
  std::vector<int> matches = Read(side, {&name, 1}).matches;
  matches.resize(std::min(matches.size(), kMostFixes));
  for (const int index : matches) {
    const auto condition = Condition(join, side.field(index).reach().relation);
    if (!condition) continue;
    const bool is_natural = !join.text.natural.empty();
    std::vector<Fix> edits = {{join.text.keys, (is_natural ? " " : "") + *condition}};
    if (is_natural) edits.push_back({join.text.natural, ""});
    fixes.push_back(Merged(*join.notes->source, edits, "join " + *condition));
  }
  return fixes;
}

}  // namespace

Result<int> JoinKeyLookup::Find(const Identifier& name, bool on_left) const {
  const SQLSchema& side = on_left ? left : right;
  const Result<int> index = FindColumn(side, {&name, 1}, notes);
  if (index.ok()) return *index;
  Diagnostic failure = Diagnostic::From(index.status());
  failure.message += Concat(" on the ", on_left ? "left" : "right", " side of the join");
  // A key is a bare name that both sides have.
  std::erase_if(failure.fixes, [&](const Fix& fix) {
    const Result<Name> key = ParseName(fix.replacement);
    return fix.span == name.span && (!key.ok() || key->size() > 1 || !FindColumn(left, *key).ok() ||
                                     !FindColumn(right, *key).ok());
  });
  if (failure.code == ErrorCode::kAmbiguousColumn && notes != nullptr && notes->source != nullptr)
    Extend(&failure.fixes, AsConditions(*this, side, name));
  failure.hint = failure.fixes.empty() ? "join with a condition on qualified names"
                                       : HintFor(failure.code, failure.fixes);
  return failure.ToStatus();
}

}  // namespace bowstring
