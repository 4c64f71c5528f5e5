// LIKE and regular expressions.
#include <memory>

#include <re2/re2.h>

#include "common/identifier.h"
#include "functions/registry.h"
#include "functions/text/text_search.h"
#include "functions/text/utf8.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

using Regex = std::shared_ptr<const RE2>;

Result<Regex> Compile(Text pattern, Text flags) {
  RE2::Options options(RE2::Quiet);
  for (const char flag : flags) {
    if (flag == 'i' || flag == 'c') {
      options.set_case_sensitive(flag == 'c');
    } else if (flag == 's') {
      options.set_dot_nl(true);
    } else if (flag != 'g') {
      return Error(ErrorCode::kInvalidArgument, QuoteString(flags),
                   " are not flags of a regular expression")
          .Detail("the flags are c, i, s and g")
          .ToStatus();
    }
  }
  auto regex = std::make_shared<const RE2>(pattern, options);
  if (regex->ok()) return regex;
  return Error(ErrorCode::kInvalidArgument, QuoteString(pattern), " is not a regular expression")
      .Detail(regex->error())
      .ToStatus();
}

// Each thread keeps its own recent expressions, as threads that share one contend for its lock.
Result<const RE2*> Compiled(Text pattern, Text flags = "") {
  constexpr size_t kKept = 16;
  thread_local std::deque<std::pair<std::string, Regex>> recent;
  for (const auto& [kept_flags, regex] : recent) {
    if (regex->pattern() == pattern && kept_flags == flags) return regex.get();
  }
  CheckCancelled();
  ASSIGN_OR_RETURN(Regex regex, Compile(pattern, flags));
  if (recent.size() == kKept) recent.pop_back();
  return recent.emplace_front(flags, std::move(regex)).second.get();
}

class LikePattern {
 public:
  static Result<LikePattern> Parse(Text pattern, Text escape, bool ignore_case) {
    if (CharacterCount(escape) > 1) {
      return Error(ErrorCode::kInvalidArgument, "ESCAPE takes a single character").ToStatus();
    }
    LikePattern like;
    like.needs_regex_ = ignore_case;
    like.regex_ = ignore_case ? "(?is)" : "(?s)";
    while (!pattern.empty()) {
      Text character = PopCharacter(&pattern);
      if (character == escape) {
        if (pattern.empty()) {
          return Error(ErrorCode::kInvalidArgument,
                       "a LIKE pattern cannot end in its escape character")
              .ToStatus();
        }
        character = PopCharacter(&pattern);
      } else if (character == "%") {
        like.pieces_.emplace_back();
        like.regex_ += ".*";
        continue;
      } else if (character == "_") {
        like.needs_regex_ = true;
        like.regex_ += '.';
        continue;
      }
      like.pieces_.back() += character;
      like.regex_ += RE2::QuoteMeta(character);
    }
    return like;
  }

  Result<bool> Matches(Text text) const {
    if (!needs_regex_) return MatchesPieces(text);
    ASSIGN_OR_RETURN(const RE2* regex, Compiled(regex_));
    return RE2::FullMatch(text, *regex);
  }

 private:
  bool MatchesPieces(Text text) const {
    if (pieces_.size() == 1) return text == pieces_[0];
    if (!text.starts_with(pieces_.front())) return false;
    text.remove_prefix(pieces_.front().size());
    if (!text.ends_with(pieces_.back())) return false;
    text.remove_suffix(pieces_.back().size());
    for (const std::string& piece : std::span(pieces_).subspan(1, pieces_.size() - 2)) {
      if (piece.empty()) continue;
      const size_t at = FindText(text, piece);
      if (at == Text::npos) return false;
      text.remove_prefix(at + piece.size());
    }
    return true;
  }

  // The text between the percent signs.
  std::vector<std::string> pieces_{1};
  std::string regex_;
  bool needs_regex_ = false;
};

bool IsConstantText(const Argument& argument) {
  return argument.literal && IsText(argument.type) && !argument.literal->is_null();
}

template <bool kIgnoreCase>
Result<BoundFunction> BindLike(const CallSite& call) {
  static constexpr Text kDefaultEscape = "\\";
  const auto match = [](Text text, Text pattern, Text escape) -> Result<bool> {
    ASSIGN_OR_RETURN(const LikePattern like, LikePattern::Parse(pattern, escape, kIgnoreCase));
    return like.Matches(text);
  };
  ASSIGN_OR_RETURN(BoundFunction general,
                   call.Choose(std::array{Vectorize(match), Vectorize([=](Text text, Text pattern) {
                                            return match(text, pattern, kDefaultEscape);
                                          })}));
  if (!std::ranges::all_of(call.arguments.subspan(1), IsConstantText)) return general;
  const Text escape = call.size() > 2 ? call.arguments[2].literal->text() : kDefaultEscape;
  ASSIGN_OR_RETURN(const LikePattern like,
                   LikePattern::Parse(call.arguments[1].literal->text(), escape, kIgnoreCase));
  return Vectorize([like](Text text) { return like.Matches(text); })
      .Typed(general.argument_types, LogicalType::Boolean())
      .RarelyFailing();
}

template <bool kWhole>
Result<bool> Matches(Text text, Text pattern, Text flags) {
  ASSIGN_OR_RETURN(const RE2* regex, Compiled(pattern, flags));
  return kWhole ? RE2::FullMatch(text, *regex) : RE2::PartialMatch(text, *regex);
}

template <bool kWhole>
std::vector<BoundFunction> Matchers() {
  return {Vectorize([](Text text, Text pattern) {
            return Matches<kWhole>(text, pattern, "");
          }).RarelyFailing(),
          Vectorize(Matches<kWhole>).RarelyFailing()};
}

// Calls `found` with one group of each match in turn, while it returns true.
template <typename Found>
Status ForEachMatch(Text text, Text pattern, int64_t group, Found found) {
  ASSIGN_OR_RETURN(const RE2* regex, Compiled(pattern));
  if (group < 0 || group > regex->NumberOfCapturingGroups()) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(pattern), " has no group ", group)
        .ToStatus();
  }
  thread_local std::vector<absl::string_view> groups;
  groups.resize(group + 1);
  for (size_t at = 0; at <= text.size();) {
    if (!regex->Match(text, at, text.size(), RE2::UNANCHORED, groups.data(),
                      static_cast<int>(group) + 1))
      break;
    if (!found(Text(groups[group]))) break;
    CountStep(text.size() - at);
    at = groups[0].empty() && text.empty() ? 0 : groups[0].data() + groups[0].size() - text.data();
    if (groups[0].empty()) at += std::max<size_t>(1, PrefixSize(text.substr(at), 1));
  }
  return Status::OK();
}

Result<Text> Extract(Text text, Text pattern, int64_t group) {
  Text first;
  RETURN_IF_ERROR(ForEachMatch(text, pattern, group, [&](Text match) {
    first = match;
    return false;
  }));
  return first;
}

Result<std::vector<Text>> ExtractAll(Text text, Text pattern, int64_t group) {
  std::vector<Text> all;
  RETURN_IF_ERROR(ForEachMatch(text, pattern, group, [&](Text match) {
    CheckGrowth(all, 1);
    all.push_back(match);
    return true;
  }));
  return all;
}

Result<std::vector<Text>> SplitAt(Text text, Text pattern) {
  ASSIGN_OR_RETURN(const std::vector<Text> separators, ExtractAll(text, pattern, 0));
  std::vector<Text> parts;
  const char* start = text.data();
  for (const Text separator : separators) {
    if (separator.empty() &&
        (separator.data() == start || separator.data() == text.data() + text.size()))
      continue;
    parts.emplace_back(start, separator.data());
    start = separator.data() + separator.size();
  }
  parts.emplace_back(start, text.data() + text.size());
  return parts;
}

Result<std::string> ReplaceMatches(Text text, Text pattern, Text replacement, Text flags) {
  ASSIGN_OR_RETURN(const RE2* regex, Compiled(pattern, flags));
  std::string problem;
  if (!regex->CheckRewriteString(replacement, &problem)) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(replacement),
                 " is not a replacement for this pattern")
        .Detail(problem)
        .ToStatus();
  }
  // RE2::GlobalReplace does the same, but can be neither stopped nor kept within the memory limit.
  std::array<absl::string_view, 10> groups;
  const int count = 1 + RE2::MaxSubmatch(replacement);
  const size_t references = std::ranges::count(replacement, '\\');
  const bool replaces_all = flags.find('g') != Text::npos;
  std::string replaced;
  size_t copied = 0;
  bool has_replaced = false;
  for (size_t at = 0; at <= text.size() && (replaces_all || !has_replaced);) {
    if (!regex->Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), count)) break;
    CountStep(text.size() - at);
    const size_t start = text.empty() ? 0 : groups[0].data() - text.data();
    // An empty match right after another one does not count.
    if (has_replaced && start == copied && groups[0].empty()) {
      at += std::max<size_t>(1, PrefixSize(text.substr(at), 1));
      continue;
    }
    CheckGrowth(replaced, start - copied + replacement.size() + (references * groups[0].size()));
    replaced += text.substr(copied, start - copied);
    regex->Rewrite(&replaced, replacement, groups.data(), count);
    at = copied = start + groups[0].size();
    has_replaced = true;
  }
  replaced += text.substr(copied);
  return replaced;
}

}  // namespace

void RegisterPatterns(FunctionRegistry* r) {
  r->BeginCategory("Patterns");
  r->Add({"like", "s LIKE pattern [ESCAPE c]",
          "`%` matches any text and `_` one character. The default escape is the backslash.",
          "'50%' LIKE '_0\\%'", "true"},
         BindLike<false>, FunctionId::kLike);
  r->Add({"ilike", "s ILIKE pattern [ESCAPE c]", "The same in any case.", "'ÉLAN' ILIKE 'él%'",
          "true"},
         BindLike<true>);
  r->Add({"regexp_matches regexp_like rlike", "regexp_matches(s, pattern[, flags]); s ~ pattern",
          "Whether an RE2 pattern matches anywhere. Flags: `i` ignores case, `s` lets a dot match "
          "a line break.",
          "'a12' ~ '[0-9]+'", "true"},
         Matchers<false>());
  r->Add({"regexp_full_match", "regexp_full_match(s, pattern[, flags])",
          "Whether it matches the whole.", "regexp_full_match('a12', '[0-9]+')", "false"},
         Matchers<true>());
  r->Add(
      {"regexp_extract", "regexp_extract(s, pattern[, group])",
       "The first match or one of its groups, or ''.", "regexp_extract('k=12', '(.)=(.*)', 2)",
       "12"},
      {Vectorize([](Text s, Text pattern) { return Extract(s, pattern, 0); }), Vectorize(Extract)});
  r->Add({"regexp_extract_all", "regexp_extract_all(s, pattern[, group])",
          "The same for every match, as a list.", "regexp_extract_all('1, 22', '[0-9]+')",
          "['1', '22']"},
         {Vectorize([](Text s, Text pattern) { return ExtractAll(s, pattern, 0); }),
          Vectorize(ExtractAll)});
  r->Add(
      {"regexp_replace", "regexp_replace(s, pattern, to[, flags])",
       "Replaces the first match, or with flag `g` all. `\\1` stands for a group.",
       "regexp_replace('a1b2', '[0-9]', '#', 'g')", "a#b#"},
      {Vectorize([](Text s, Text pattern, Text to) { return ReplaceMatches(s, pattern, to, ""); }),
       Vectorize(ReplaceMatches)});
  r->Add(
      {"regexp_split_to_array string_split_regex", "regexp_split_to_array(s, pattern)",
       "The text between matches, as a list.", "regexp_split_to_array('a  b', ' +')", "['a', 'b']"},
      {Vectorize(SplitAt)});
}

}  // namespace bowstring
