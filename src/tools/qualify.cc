#include "tools/qualify.h"

#include <map>

namespace bowstring {

std::vector<Fix> Qualifications(const NameTrace& trace, const std::vector<Token>& tokens,
                                DuplicateOutputNames output_names) {
  // Where clashing columns are named by their qualifiers, a column must not gain one.
  const bool may_add_qualifiers = output_names != DuplicateOutputNames::kQualify;
  // By position. Only one thing ends, and one starts, at each.
  std::map<uint32_t, std::string> suffixes, prefixes;
  std::map<uint32_t, std::string> aliases;
  AliasMaker maker(tokens);
  for (const NameTrace::BareName& use : trace.bare_names) {
    std::optional<std::string> qualifier = use.qualifier;
    if (!use.unnamed_table.empty() && may_add_qualifiers) {
      std::string& alias = aliases[use.unnamed_table.end];
      if (alias.empty()) alias = maker.Next();
      suffixes[use.unnamed_table.end] = " AS " + alias;
      qualifier = alias;
    }
    if (qualifier && (may_add_qualifiers || !use.is_merged_key))
      prefixes[use.name.span.begin] = *qualifier + ".";
  }
  for (const NameTrace::LabelledItem& item : trace.labelled_items) {
    const auto edit = prefixes.lower_bound(item.span.begin);
    if (edit != prefixes.end() && edit->first < item.span.end)
      suffixes[item.span.end] = " AS " + QuoteIfNeeded(item.label);
  }

  // As in `(x)FROM t` and `SELECT"x"`, where the new word would run into the old.
  for (size_t i = 1; i < tokens.size(); ++i) {
    const uint32_t at = tokens[i].span.begin;
    const auto is_wordy = [](const Token& token) {
      return token.kind != Token::Kind::kSymbol && token.kind != Token::Kind::kEnd;
    };
    if (tokens[i - 1].span.end != at) continue;
    if (is_wordy(tokens[i]) && suffixes.contains(at)) suffixes[at] += ' ';
    if (is_wordy(tokens[i - 1]) && prefixes.contains(at)) prefixes[at].insert(0, " ");
  }
  for (const auto& [at, prefix] : prefixes) suffixes[at] += prefix;
  std::vector<Fix> insertions;
  insertions.reserve(suffixes.size());
  for (auto& [at, text] : suffixes) insertions.push_back({{at, at}, std::move(text)});
  return insertions;
}

}  // namespace bowstring
