// Telling the findings of a recovered statement from those that its syntax errors may have caused.
// A hole is a stand-in, which the binder blames for nothing. But it cannot see what was skipped.
#include <algorithm>
#include <unordered_set>

#include "binder/advice/name_index.h"
#include "binder/binder.h"
#include "sql/recovery.h"

namespace bowstring {
namespace {

// Case-folded. Text is cut here, not tokens, as an unclosed quote can hold names too.
std::vector<std::string> WordsIn(std::string_view text) {
  const auto is_letter = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c > 127;
  };
  std::vector<std::string> words;
  for (const auto* end = text.begin(); end != text.end();) {
    const auto* begin = std::find_if(end, text.end(), is_letter);
    end = std::find_if_not(begin, text.end(), is_letter);
    if (begin != end) words.push_back(FoldCase({begin, end}));
  }
  return words;
}

class FollowOns {
 public:
  FollowOns(const Damage& damage, std::string_view source, const NameIndex* index)
      : damage_(damage), source_(source) {
    // They may hold one another.
    std::vector<Span> spans = damage.doubtful;
    std::ranges::sort(spans, {}, &Span::begin);
    uint32_t done = 0;
    for (const Span span : spans) {
      if (span.end > done) Excuse(TextOf({std::max(span.begin, done), span.end}));
      done = std::max(done, span.end);
    }
    if (damage.has_unpaired_brackets) ExcuseAllKnown(index);
  }

  bool Has(const Diagnostic& found) const {
    using enum ErrorCode;
    // It is in a view.
    if (found.source != nullptr && found.source->data() != source_.data()) return false;
    switch (found.code) {
      case kLimitExceeded:
      case kOutOfMemory:
      case kCancelled:
      case kTimeout:
      case kInternal:
        return false;
      case kUnknownColumn:
      case kUnknownField:
      case kUnknownFunction:
      case kUnknownSchema:
      case kUnknownType:
      case kFileNotFound:
        return IsExcused(found);
      case kUnknownTable:
        return damage_.has_nameless_cte || IsExcused(found);
      case kAmbiguousColumn:
      case kDuplicateAlias:
        return IsExcused(found) ||
               IsDoubtful(found.span, damage_.has_broken_from || damage_.has_unpaired_brackets);
      case kTypeMismatch:
        return IsDoubtful(found.span, damage_.has_unpaired_brackets);
      default:
        return IsDoubtful(found.span, true);
    }
  }

  // `needs_query` if the finding depends on more of its query than its own text.
  bool IsDoubtful(Span span, bool needs_query) const {
    const auto touches = [&](Span own) { return span.begin <= own.end && span.end >= own.begin; };
    return span.empty() || std::ranges::any_of(damage_.doubtful, touches) ||
           (needs_query &&
            (damage_.has_unpaired_brackets || std::ranges::any_of(damage_.queries, touches)));
  }

 private:
  std::string_view TextOf(Span span) const {
    return source_.substr(std::min<size_t>(span.begin, source_.size()), span.end - span.begin);
  }

  void Excuse(std::string_view text) {
    for (std::string& word : WordsIn(text)) excused_.insert(std::move(word));
  }

  void ExcuseAllKnown(const NameIndex* index) {
    for (const std::string& name : damage_.declared) Excuse(name);
    // Their opening brackets may be missing.
    for (const FunctionDoc& form : Binder::SpecialFormDocs()) Excuse(form.names);
    Excuse("array columns exists extract filter over position row rollup cube try_cast");
    if (index == nullptr) return;
    for (const auto& [id, relation] : index->relations) {
      if (relation.symbol) Excuse(relation.symbol->name + " " + relation.symbol->owner.table);
      for (const SQLField& column : relation.columns.fields()) {
        // Without a type, it stands in for the very name that is unknown.
        if (!IsNull(column.logical_type())) Excuse(column.name());
      }
    }
    for (const NameIndex::SelectItem& item : index->items) {
      if (const auto* alias = item.node->As<syntax::Alias>()) Excuse(alias->name.text);
    }
  }

  bool IsExcused(const Diagnostic& unknown) const {
    const std::vector<std::string> words = WordsIn(TextOf(unknown.span));
    if (words.empty()) return true;
    const bool may_be_call =
        damage_.has_unpaired_brackets && FindFunction(words.back(), {}).has_value();
    // Such a word is taken for a name where one is missing before it, as after a dot.
    const bool is_keyword =
        IsReservedWord(words.back()) || words.back() == "by" || words.back() == "values";
    return may_be_call || is_keyword || excused_.contains(words.back());
  }

  const Damage& damage_;
  std::string_view source_;
  // The names that may have been given, or meant otherwise, where the parser could not follow.
  std::unordered_set<std::string> excused_;
};

}  // namespace

void StartTrace(const ParsedStatement& parsed, NameTrace* trace) {
  trace->errors = parsed.errors;
  trace->stand_ins += parsed.errors.size();
}

Status DropFollowOns(const ParsedStatement& parsed, std::string_view source, const Status& outcome,
                     NameTrace* trace) {
  if (parsed.errors.empty()) return outcome;
  const FollowOns follow_ons(parsed.damage, source, trace->index);
  const auto follows = [&](const Diagnostic& found) { return follow_ons.Has(found); };
  std::vector<Diagnostic>& errors = trace->errors;
  errors.erase(std::remove_if(errors.begin() + std::ssize(parsed.errors), errors.end(), follows),
               errors.end());
  std::erase_if(trace->warnings, follows);
  std::erase_if(trace->bare_names, [&](const NameTrace::BareName& use) {
    return follow_ons.IsDoubtful(use.name.span, true);
  });
  return outcome.ok() || follows(Diagnostic::From(outcome)) ? Status::OK() : outcome;
}

}  // namespace bowstring
