#include "tools/refactor/choices.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <span>

#include "binder/advice/rewrites.h"
#include "common/collections.h"
#include "tools/edits.h"

namespace bowstring {
namespace {

std::string CommentsWithin(Span span, const std::string& text, const std::vector<Token>& tokens) {
  std::string comments;
  auto token = std::ranges::upper_bound(tokens, span.begin, {},
                                        [](const Token& own) { return own.span.begin; });
  for (; token != tokens.end() && token != tokens.begin() && token->span.begin < span.end;
       ++token) {
    const std::string gap = TextAt(text, {std::prev(token)->span.end, token->span.begin});
    if (gap.find_first_not_of(" \t\r\n") != std::string::npos) comments += gap;
  }
  return comments;
}

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || (c & 0x80) != 0 || c == '_' ||
         c == '"' || c == '`' || c == '\'';
}

// As in `SELECT"x"FROM t`, where the new word would run into its neighbours.
void KeepApart(const std::string& text, Fix* edit) {
  std::string& words = edit->replacement;
  if (words.empty()) return;
  const auto [begin, end] = edit->span;
  if (begin > 0 && IsWordCharacter(text[begin - 1]) && IsWordCharacter(words.front()))
    words.insert(0, " ");
  if (end < text.size() && IsWordCharacter(text[end]) && IsWordCharacter(words.back()))
    words += ' ';
}

// Delta debugging: a whole range is made mild at once, and is halved only if that fails.
class Softener {
 public:
  Softener(size_t trials, const std::function<bool()>& works) : trials_(trials), works_(works) {}

  // Whether any became milder.
  bool Soften(std::span<Choice* const> range) {
    if (range.empty()) return false;
    if (SoftenTogether(range)) return true;
    if (range.size() == 1 || trials_ == 0) return false;
    const bool first = Soften(range.first(range.size() / 2));
    return Soften(range.subspan(range.size() / 2)) || first;
  }

  bool SoftenTogether(std::span<Choice* const> range) {
    const std::vector<size_t> before = Map(range, [](const Choice* own) { return own->taken; });
    for (size_t option = 0; option < (range.size() == 1 ? before[0] : 1) && trials_ > 0; ++option) {
      for (Choice* choice : range) choice->taken = option;
      --trials_;
      if (works_()) return true;
    }
    for (size_t i = 0; i < range.size(); ++i) range[i]->taken = before[i];
    return false;
  }

 private:
  size_t trials_;
  const std::function<bool()>& works_;
};

// Those that write the same words, which are mostly all needed or all needless. Largest first.
std::vector<std::vector<Choice*>> GroupsOf(std::vector<Choice>* choices) {
  std::map<std::string, std::vector<Choice*>> by_words;
  for (Choice& choice : *choices) {
    if (choice.taken == 0) continue;
    const Fix& edit = choice.options.back().front();
    by_words[edit.span.empty() ? "" : edit.replacement].push_back(&choice);
  }
  std::vector<std::vector<Choice*>> groups;
  groups.reserve(by_words.size());
  for (auto& [words, group] : by_words) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &std::vector<Choice*>::size);
  return groups;
}

}  // namespace

std::vector<Fix> EditsOf(const std::vector<Choice>& choices, const std::string& text,
                         const std::vector<Token>& tokens) {
  std::vector<Fix> all;
  // Of two insertions at one place, that of the later choice comes first.
  for (const Choice& choice : std::views::reverse(choices))
    Extend(&all, choice.options[choice.taken]);
  std::ranges::stable_sort(all, {}, [](const Fix& edit) {
    return std::tuple(edit.span.begin, !edit.span.empty(), -int64_t{edit.span.end});
  });
  std::vector<Fix> edits;
  for (Fix& edit : all) {
    if (!edits.empty() && edit.span.begin < edits.back().span.end) continue;
    edit.replacement += CommentsWithin(edit.span, text, tokens);
    if (edits.empty() || edit.span.begin > edits.back().span.end) {
      edits.push_back(std::move(edit));
    } else {
      edits.back().replacement += edit.replacement;
      edits.back().span.end = edit.span.end;
    }
  }
  for (Fix& edit : edits) KeepApart(text, &edit);
  return edits;
}

std::string EditedText(const std::string& text, Span span, const std::vector<Fix>& edits) {
  std::vector<Fix> within;
  for (const Fix& edit : edits) {
    if (edit.span.begin < span.begin || edit.span.end > span.end) continue;
    within.push_back(
        {{edit.span.begin - span.begin, edit.span.end - span.begin}, edit.replacement});
  }
  return ApplyEdits(TextAt(text, span), within);
}

bool TakeMildest(std::vector<Choice>* choices, size_t most_trials,
                 const std::function<bool()>& works) {
  for (Choice& choice : *choices) choice.taken = 0;
  if (works()) return true;
  for (Choice& choice : *choices) choice.taken = choice.options.size() - 1;
  if (!works()) return false;
  Softener softener(most_trials, works);
  // Halving takes two trials for each edit that has to stay, and may not get to the last.
  if (choices->size() * 2 > most_trials) {
    for (const std::vector<Choice*>& group : GroupsOf(choices)) softener.SoftenTogether(group);
  }
  // One edit may have been needed only because of another that has gone since.
  for (bool has_changed = true; has_changed;) {
    std::vector<Choice*> strong;
    for (Choice& choice : *choices) {
      if (choice.taken > 0) strong.push_back(&choice);
    }
    has_changed = softener.Soften(strong);
  }
  return true;
}

}  // namespace bowstring
