// The functions of regular expressions.
#include <algorithm>
#include <unordered_set>

#include "common/identifier.h"
#include "functions/registry.h"
#include "functions/text/overloads.h"
#include "functions/text/regex.h"
#include "functions/text/utf8.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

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

using MatchGroups = std::span<const absl::string_view>;

// The first match at or after `at`. RE2 works on bytes: it finds \B inside a character too, which
// is passed over, and \C takes one byte, which would make text that is not UTF-8.
Result<bool> FindMatch(const RE2& regex, Text text, size_t at,
                       std::span<absl::string_view> groups) {
  const auto is_inside = [&](const char* place) {
    return place != nullptr && place < text.data() + text.size() && IsContinuation(*place);
  };
  while (regex.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(),
                     static_cast<int>(groups.size()))) {
    if (groups[0].empty() && is_inside(groups[0].data())) {
      CountStep(text.size() - at);
      at = groups[0].data() - text.data() + 1;
      continue;
    }
    const bool splits = std::ranges::any_of(groups, [&](Text group) {
      return !group.empty() && (is_inside(group.data()) || is_inside(group.data() + group.size()));
    });
    if (!splits || regex.pattern().find("\\C") == std::string::npos) return true;
    return Error(ErrorCode::kInvalidArgument, QuoteString(regex.pattern()),
                 " matches only a part of a character")
        .Hint("write a dot in place of \\C")
        .ToStatus();
  }
  return false;
}

// Calls `found` with groups 0 to `last_group` of each match in turn, while it returns true.
template <typename Found>
Status ForEachMatch(Text text, Text pattern, int64_t last_group, Text flags, Found found) {
  ASSIGN_OR_RETURN(const RE2* regex, Compiled(pattern, flags));
  if (last_group < 0 || last_group > regex->NumberOfCapturingGroups()) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(pattern), " has no group ", last_group)
        .ToStatus();
  }
  thread_local std::vector<absl::string_view> groups;
  groups.resize(last_group + 1);
  for (size_t at = 0; at <= text.size();) {
    ASSIGN_OR_RETURN(const bool is_found, FindMatch(*regex, text, at, groups));
    if (!is_found || !found(MatchGroups(groups))) break;
    CountStep(text.size() - at);
    at = groups[0].empty() && text.empty() ? 0 : groups[0].data() + groups[0].size() - text.data();
    if (groups[0].empty()) at += std::max<size_t>(1, PrefixSize(text.substr(at), 1));
  }
  return Status::OK();
}

using MaybeTexts = std::vector<std::optional<Text>>;

void AddGroup(Text group, MaybeTexts* groups) {
  CheckGrowth(*groups, 1);
  groups->push_back(group.data() != nullptr ? std::optional(group) : std::nullopt);
}

Result<Text> Extract(Text text, Text pattern, int64_t group, Text flags) {
  Text first;
  RETURN_IF_ERROR(ForEachMatch(text, pattern, group, flags, [&](MatchGroups groups) {
    first = groups.back();
    return false;
  }));
  return first;
}

Result<MaybeTexts> ExtractAll(Text text, Text pattern, int64_t group, Text flags) {
  MaybeTexts all;
  RETURN_IF_ERROR(ForEachMatch(text, pattern, group, flags, [&](MatchGroups groups) {
    AddGroup(groups.back(), &all);
    return true;
  }));
  return all;
}

enum class Matching : uint8_t { kFirst, kAll };

// The arguments are the text, the pattern, the names and the flags. For each row, the result is a
// struct of `count` groups, or a list of such structs.
Result<Vector> ExtractStructs(std::span<const Vector> arguments, size_t size, size_t count,
                              Matching matching) {
  Vector lists = Vector::Allocate(PhysicalType::kList, size);
  for (const Vector& argument : arguments) lists.AddNullsOf(argument);
  std::vector<MaybeTexts> columns(count);
  for (size_t row = 0; row < size; ++row) {
    const size_t before = columns[0].size();
    const auto text = [&](size_t i) { return arguments[i].At<StringRef>(row).view(); };
    if (!lists.IsNull(row)) {
      CountStep(text(0).size());
      RETURN_IF_ERROR(ForEachMatch(text(0), text(1), count, text(3), [&](MatchGroups groups) {
        for (size_t i = 0; i < count; ++i) AddGroup(groups[i + 1], &columns[i]);
        return matching == Matching::kAll;
      }));
    }
    if (matching == Matching::kFirst) {
      for (MaybeTexts& column : columns) {
        column.resize(row + 1);
        if (!column[row]) column[row] = "";
      }
    }
    CheckElementCount(columns[0].size());
    lists.mutable_values<ListRef>()[row] = {static_cast<uint32_t>(before),
                                            static_cast<uint32_t>(columns[0].size() - before)};
  }
  std::vector<Vector> fields;
  for (const MaybeTexts& column : columns) {
    ResultWriter<std::optional<Text>> writer(column.size());
    for (size_t i = 0; i < column.size(); ++i) writer.Write(i, column[i]);
    ASSIGN_OR_RETURN(fields.emplace_back(), writer.Finish(arguments));
  }
  Vector structs = Vector::Struct(std::move(fields), columns[0].size());
  if (matching == Matching::kAll) return Vector::List(std::move(lists), std::move(structs));
  structs.AddNullsOf(lists);
  return structs;
}

Result<LogicalType> StructOfGroups(const Value& names) {
  const ListRef list = names.As<ListRef>();
  const Vector& texts = names.vector().children()[0];
  std::vector<LogicalType::Field> fields;
  std::unordered_set<std::string> seen;
  for (uint32_t i = list.offset; i < list.offset + list.size; ++i) {
    const Text name = texts.IsNull(i) ? "" : texts.At<StringRef>(i).view();
    if (name.empty())
      return Error(ErrorCode::kInvalidArgument, "a group's name cannot be NULL or empty")
          .ToStatus();
    if (!seen.insert(FoldCase(name)).second)
      return Error(ErrorCode::kDuplicateColumn, "two groups are named ", Quoted(name)).ToStatus();
    fields.push_back({std::string(name), LogicalType::Varchar()});
  }
  if (fields.empty())
    return Error(ErrorCode::kInvalidArgument, "the list of groups' names is empty").ToStatus();
  return LogicalType::Struct(std::move(fields));
}

FunctionBinder Extractor(const BoundFunction& by_number, Matching matching) {
  const Value no_flags = Value::String("");
  return [matching, no_flags, numbered = WithDefaults(by_number, {Value::Int64(0), no_flags})](
             const CallSite& call) -> Result<BoundFunction> {
    if (call.size() < 3 || call.type(2).id() != TypeId::kList) return call.Choose(numbered);
    const LogicalType text = LogicalType::Varchar();
    ASSIGN_OR_RETURN(const Value names, call.Constant(2, LogicalType::List(text)));
    ASSIGN_OR_RETURN(const LogicalType type, StructOfGroups(names));
    BoundFunction named = MakeScalar(
        {text, text, names.type(), text},
        matching == Matching::kAll ? LogicalType::List(type) : type, Nulls::kPropagate,
        [matching, count = type.num_fields()](std::span<const Vector> arguments, size_t size) {
          return ExtractStructs(arguments, size, count, matching);
        });
    named.can_fail = true;
    return call.Choose(WithDefaults(named, {no_flags}));
  };
}

Result<std::vector<Text>> SplitAt(Text text, Text pattern, Text flags) {
  std::vector<Text> parts;
  const char* start = text.data();
  const char* end = text.data() + text.size();
  RETURN_IF_ERROR(ForEachMatch(text, pattern, 0, flags, [&](MatchGroups groups) {
    const Text separator = groups[0];
    if (separator.empty() && (separator.data() == start || separator.data() == end)) return true;
    CheckGrowth(parts, 1);
    parts.emplace_back(start, separator.data());
    start = separator.data() + separator.size();
    return true;
  }));
  parts.emplace_back(start, end);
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
    ASSIGN_OR_RETURN(const bool is_found,
                     FindMatch(*regex, text, at, std::span(groups).first(count)));
    if (!is_found) break;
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

void RegisterRegularExpressions(FunctionRegistry* r) {
  const Value no_flags = Value::String("");
  r->Add({"regexp_matches regexp_like rlike", "regexp_matches(s, pattern[, flags]); s ~ pattern",
          "Whether an RE2 pattern matches anywhere. Flags: `i` ignores case, `c` heeds it, `l` "
          "takes the pattern literally, `s` lets a dot match a line break, and `m`, `n` and `p` do "
          "not. Start the pattern with `(?m)` for `^` and `$` to match at each line.",
          "'a12' ~ '[0-9]+'", "true"},
         Matchers<false>());
  r->Add({"regexp_full_match", "regexp_full_match(s, pattern[, flags])",
          "Whether it matches the whole.", "regexp_full_match('a12', '[0-9]+')", "false"},
         Matchers<true>());
  r->Add({"regexp_extract", "regexp_extract(s, pattern[, group[, flags]])",
          "The first match or one of its groups, or ''. A constant list of names in place of "
          "`group` gives a struct of the first groups.",
          "regexp_extract('k=12', '(.)=(.*)', ['key', 'value'])", "{'key': 'k', 'value': '12'}"},
         Extractor(Vectorize(Extract), Matching::kFirst));
  r->Add({"regexp_extract_all", "regexp_extract_all(s, pattern[, group[, flags]])",
          "The same for every match, as a list. A group that takes no part in a match is NULL.",
          "regexp_extract_all('1, 22', '[0-9]+')", "['1', '22']"},
         Extractor(Vectorize(ExtractAll), Matching::kAll));
  r->Add({"regexp_replace", "regexp_replace(s, pattern, to[, flags])",
          "Replaces the first match, or with flag `g` all. `\\1` stands for a group.",
          "regexp_replace('a1b2', '[0-9]', '#', 'g')", "a#b#"},
         WithDefaults(Vectorize(ReplaceMatches), {no_flags}));
  r->Add({"regexp_split_to_array string_split_regex str_split_regex",
          "regexp_split_to_array(s, pattern[, flags])",
          "The text between matches, as a list. `regexp_split_to_table` gives a row for each.",
          "regexp_split_to_array('a  b', ' +')", "['a', 'b']"},
         WithDefaults(Vectorize(SplitAt), {no_flags}));
  r->Add({"regexp_escape", "regexp_escape(s)", "A pattern that matches just this text.",
          "regexp_escape('1+1')", "1\\+1"},
         {Vectorize([](Text s) { return RE2::QuoteMeta(s); })});
}

}  // namespace bowstring
