// LIKE and GLOB.
#include <fmt/format.h>

#include "functions/registry.h"
#include "functions/text/regex.h"
#include "functions/text/text_search.h"
#include "functions/text/unicode.h"
#include "functions/text/utf8.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

constexpr Text kNoCharacter = R"([^\x00-\x{10FFFF}])";

// Removes what follows the [ of a glob's set, such as `!a-z]`, and gives it as a regular
// expression. A ] that comes first is a member, and so is a - that comes first or last.
std::string PopCharacterSet(Text* pattern) {
  const bool is_negated = pattern->starts_with('!');
  const size_t end = pattern->find(']', is_negated ? 2 : 1);
  if (end == Text::npos) {
    *pattern = "";
    return std::string(kNoCharacter);
  }
  Text members = pattern->substr(0, end).substr(is_negated ? 1 : 0);
  pattern->remove_prefix(end + 1);
  std::string ranges;
  while (!members.empty()) {
    const int32_t low = FirstCodePoint(PopCharacter(&members));
    int32_t high = low;
    if (members.size() > 1 && members[0] == '-') {
      members.remove_prefix(1);
      high = FirstCodePoint(PopCharacter(&members));
    }
    if (low >= 0 && low <= high) ranges += fmt::format(R"(\x{{{:X}}}-\x{{{:X}}})", low, high);
  }
  if (ranges.empty()) return std::string(is_negated ? "." : kNoCharacter);
  return Concat(is_negated ? "[^" : "[", ranges, ']');
}

class LikePattern {
 public:
  static Result<LikePattern> Parse(Text pattern, Text escape, bool ignore_case) {
    if (CharacterCount(escape) > 1) {
      return Error(ErrorCode::kInvalidArgument, "ESCAPE takes a single character").ToStatus();
    }
    LikePattern like;
    like.needs_regex_ = ignore_case;
    like.flags_ = ignore_case ? "is" : "s";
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
        like.AddAnyText();
        continue;
      } else if (character == "_") {
        like.AddRegex(".");
        continue;
      }
      like.AddCharacter(character);
    }
    like.Finish();
    return like;
  }

  static LikePattern ParseGlob(Text pattern) {
    LikePattern glob;
    while (!pattern.empty()) {
      const Text character = PopCharacter(&pattern);
      if (character == "*") {
        glob.AddAnyText();
      } else if (character == "?") {
        glob.AddRegex(".");
      } else if (character == "[") {
        glob.AddRegex(PopCharacterSet(&pattern));
      } else if (character != "\\") {
        glob.AddCharacter(character);
      } else if (pattern.empty()) {
        glob.AddRegex(kNoCharacter);
      } else {
        glob.AddCharacter(PopCharacter(&pattern));
      }
    }
    glob.Finish();
    return glob;
  }

  Result<bool> Matches(Text text) const {
    if (!needs_regex_) return MatchesPieces(text);
    ASSIGN_OR_RETURN(Regex* const regex, Compiled(regex_, flags_));
    return regex->Matches(text, false);
  }

  Result<Vector> Matches(const Vector& texts) const {
    if (needs_regex_) {
      ASSIGN_OR_RETURN(Regex* const regex, Compiled(regex_, flags_));
      if (start_.empty()) return regex->Matches(texts, false);
      return MatchingStarts(texts, regex);
    }
    if (pieces_.size() == 3 && pieces_[0].empty() && pieces_[2].empty())
      return TextsContaining(texts, pieces_[1]);
    Text longest;
    for (size_t i = 1; i + 1 < pieces_.size() && pieces_[0].empty(); ++i) {
      if (pieces_[i].size() > longest.size()) longest = pieces_[i];
    }
    // A StringRef holds the first four bytes of its text, so those are tested without a load.
    const StringRef start(Text(pieces_[0]).substr(0, 4));
    const uint64_t mask = HeadMask(start);
    StepCounter steps;
    return TextsPassing(texts, longest, [&](const StringRef& text) {
      if (((text.head() ^ start.head()) & mask) != 0) return false;
      steps.Add(text.size());
      return MatchesPieces(text.view());
    });
  }

 private:
  // Most texts are ruled out by the four bytes that a StringRef holds, in whatever case. Beyond
  // ASCII there are other cases of ASCII letters, so such a start is left to the expression.
  Vector MatchingStarts(const Vector& texts, Regex* regex) const {
    const StringRef start(start_);
    const uint64_t mask = HeadMask(start);
    StepCounter steps;
    return TextsPassing(texts, "", [&](const StringRef& text) {
      if (((text.head() ^ start.head()) & mask & 0x5F5F5F5F00000000) != 0 &&
          (text.head() & mask & 0x8080808000000000) == 0)
        return false;
      steps.Add(text.size());
      return regex->Matches(text.view(), false);
    });
  }

  // The bits of a head that hold this text of up to four bytes.
  static uint64_t HeadMask(const StringRef& start) {
    return ((uint64_t{1} << (8 * start.size())) - 1) << 32;
  }

  void AddAnyText() {
    is_at_start_ = false;
    pieces_.emplace_back();
    is_after_any_text_ = true;
  }
  void AddRegex(Text regex) {
    is_at_start_ = false;
    needs_regex_ = true;
    ExtendRegex(regex);
  }
  void AddCharacter(Text character) {
    is_at_start_ &= start_.size() < 4 && static_cast<uint8_t>(character[0]) < 0x80;
    if (is_at_start_) start_ += character;
    pieces_.back() += character;
    ExtendRegex(RE2::QuoteMeta(character));
  }
  // The expression is searched for, so any text at either end is just left out.
  void ExtendRegex(Text regex) {
    if (std::exchange(is_after_any_text_, false)) {
      if (!regex_.empty()) regex_ += ".*?";
    } else if (regex_.empty()) {
      regex_ = "^";
    }
    regex_ += regex;
  }
  void Finish() {
    if (!is_after_any_text_) ExtendRegex("$");
  }

  bool MatchesPieces(Text text) const {
    if (pieces_.size() == 1) return text == pieces_[0];
    // Most texts differ from a suffix in their last byte, which takes no call of memcmp to see.
    const Text suffix = pieces_.back();
    if (!suffix.empty() && (text.empty() || text.back() != suffix.back())) return false;
    if (!text.starts_with(pieces_.front())) return false;
    text.remove_prefix(pieces_.front().size());
    if (!text.ends_with(suffix)) return false;
    text.remove_suffix(suffix.size());
    for (const std::string& piece : std::span(pieces_).subspan(1, pieces_.size() - 2)) {
      const size_t at = FindText(text, piece);
      if (at == Text::npos) return false;
      text.remove_prefix(at + piece.size());
    }
    return true;
  }

  // The text between the percent signs, or a glob's stars.
  std::vector<std::string> pieces_{1};
  std::string regex_;
  // Up to four ASCII characters that the pattern starts with.
  std::string start_;
  bool is_at_start_ = true;
  Text flags_ = "s";
  bool needs_regex_ = false;
  bool is_after_any_text_ = false;
};

bool IsConstantText(const Argument& argument) {
  return argument.literal && IsText(argument.type) && !argument.literal->is_null();
}

// For a constant pattern, which is parsed once. It takes the arguments that `general` does.
BoundFunction MatcherOf(const LikePattern& like, const BoundFunction& general) {
  return MakeScalar(
      general.argument_types, LogicalType::Boolean(), Nulls::kPropagate,
      [like](std::span<const Vector> arguments, size_t) { return like.Matches(arguments[0]); });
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
  return MatcherOf(like, general);
}

BoundFunction Negated(const BoundFunction& test) {
  BoundFunction negated = MakeScalar(
      test.argument_types, test.result_type, Nulls::kPropagate,
      [kernel = test.scalar](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
        ASSIGN_OR_RETURN(const Vector matches, kernel->Evaluate(arguments, size));
        Vector others = Vector::Allocate(PhysicalType::kBool, size);
        others.AddNullsOf(matches);
        for (size_t row = 0; row < size; ++row)
          others.mutable_values<uint8_t>()[row] = matches.At<uint8_t>(row) ^ 1;
        return others;
      });
  negated.can_fail = test.can_fail;
  return negated;
}

template <bool kIgnoreCase>
Result<BoundFunction> BindNotLike(const CallSite& call) {
  ASSIGN_OR_RETURN(const BoundFunction like, BindLike<kIgnoreCase>(call));
  return Negated(like);
}

Result<BoundFunction> BindGlob(const CallSite& call) {
  const auto match = [](Text text, Text pattern) {
    return LikePattern::ParseGlob(pattern).Matches(text);
  };
  ASSIGN_OR_RETURN(BoundFunction general,
                   call.Choose(std::array{Vectorize(match).RarelyFailing()}));
  if (!IsConstantText(call.arguments[1])) return general;
  return MatcherOf(LikePattern::ParseGlob(call.arguments[1].literal->text()), general);
}

}  // namespace

void RegisterPatterns(FunctionRegistry* r) {
  r->BeginCategory("Patterns");
  r->Add({"like like_escape", "s LIKE pattern [ESCAPE c]",
          "`%` matches any text and `_` one character. The default escape is the backslash.",
          "'50%' LIKE '_0\\%'", "true"},
         BindLike<false>, FunctionId::kLike);
  r->Add({"ilike ilike_escape", "s ILIKE pattern [ESCAPE c]", "The same in any case.",
          "'ÉLAN' ILIKE 'él%'", "true"},
         BindLike<true>);
  r->Add({"not_like_escape", "not_like_escape(s, pattern, c)", "`s NOT LIKE pattern ESCAPE c`.",
          "not_like_escape('50', '50!%', '!')", "true"},
         BindNotLike<false>);
  r->Add({"not_ilike_escape", "not_ilike_escape(s, pattern, c)", "The same in any case.",
          "not_ilike_escape('A%', 'a!%', '!')", "false"},
         BindNotLike<true>);
  r->Add({"glob", "glob(s, pattern); s GLOB pattern",
          "`*` matches any text, `?` one character, `[a-c]` one of a set and `[!a-c]` any other. "
          "The backslash escapes. A pattern that is left unfinished matches nothing.",
          "glob('a1.csv', '?[0-9].*')", "true"},
         BindGlob);
}

}  // namespace bowstring
