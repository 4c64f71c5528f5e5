#include "binder/advice/select_list.h"

#include <unordered_map>
#include <unordered_set>

#include "binder/advice/lookup_context.h"
#include "binder/advice/rewrites.h"
#include "binder/relation.h"
#include "common/collections.h"
#include "common/suggestions.h"

namespace bowstring {
namespace {

using Names = std::vector<std::string>;
using Item = SelectList::Item;

// Longer lists are cut short in messages, and longer stars are not written out.
constexpr size_t kMostShown = 4;
constexpr size_t kWidestExpanded = 16;
constexpr size_t kLongestQuoted = 90;

std::string Some(Names texts) {
  if (const size_t count = texts.size(); count > kMostShown) {
    texts.resize(kMostShown - 1);
    texts.push_back(Concat(count - texts.size(), " more"));
  }
  return Alternatives(texts, "and");
}

// Rewrites a select list so that each name is left to the first column that has it.
class SelectListRewriter {
 public:
  SelectListRewriter(const std::vector<SQLField>& fields, const SelectList& list)
      : fields_(fields), list_(list), here_{{{list.scope}}} {
    std::unordered_set<std::string> seen, taken;
    // A new name must not capture a reference to a column of the FROM.
    for (const auto* columns : {&fields, &list.scope.fields()}) {
      for (const SQLField& field : *columns) taken.insert(FoldCase(field.name()));
    }
    std::unordered_map<std::string, int> last_suffix;
    for (size_t i = 0; i < fields.size(); ++i) {
      std::string& name = new_names_.emplace_back();
      if (seen.insert(fields[i].name()).second) continue;
      const auto& qualifier = Source(i).qualifier();
      const std::string base = (qualifier ? qualifier->table + "_" : "") + fields[i].name();
      name = base;
      while (!taken.insert(FoldCase(name)).second)
        name = Concat(base, "_", ++last_suffix[base] + 1);
    }
  }

  const SQLField& Source(size_t i) const {
    return list_.columns[i] >= 0 ? list_.scope.field(list_.columns[i]) : fields_[i];
  }
  bool IsRepeat(size_t i) const { return !new_names_[i].empty(); }
  bool HasRepeat(const Item& item) const {
    for (size_t i = item.first; i < item.end; ++i) {
      if (IsRepeat(i)) return true;
    }
    return false;
  }

  std::optional<Fix> Renaming() const {
    return Rewrite([&](const Item& item) -> std::optional<std::string> {
      if (item.node->As<syntax::Star>() != nullptr) return RenamingStar(item);
      if (item.end - item.first > 1) return std::nullopt;
      const auto* alias = item.node->As<syntax::Alias>();
      const std::string name = QuoteIfNeeded(new_names_[item.first]);
      return alias ? Text({item.span.begin, alias->name.span.begin}) + name +
                         Text({alias->name.span.end, item.span.end})
                   : Text(item.span) + " AS " + name;
    });
  }

  std::optional<Fix> Excepting() const {
    return Rewrite([&](const Item& item) { return WithoutRepeats(item); });
  }

  // For repeats that no name reaches: a list of columns after the alias of each one's relation.
  std::optional<Fix> RenamingInFrom() const {
    // One relation at a time, so that its new names are taken when the next one's are chosen.
    const RelationNote* relation = nullptr;
    std::vector<ColumnId> columns;
    for (size_t i = 0; i < fields_.size(); ++i) {
      const RelationNote* own = list_.relations[i].get();
      if (!IsRepeat(i) || Source(i).name() != fields_[i].name() || own == nullptr ||
          own->columns.IndexOf(Source(i).id()) < 0)
        continue;
      if (relation == nullptr) relation = own;
      if (relation == own) columns.push_back(Source(i).id());
    }
    if (relation == nullptr) return std::nullopt;
    return WithAlias(*list_.source, *relation, NameOrNew(*relation, list_.scope), list_.scope,
                     columns);
  }

 private:
  std::string Text(Span span) const { return TextAt(*list_.source, span); }

  // With a qualifier if it has one, as it will stand beside others of its name.
  std::optional<std::string> Spell(size_t i) const {
    if (list_.columns[i] < 0) return std::nullopt;
    return here_.Spell({0, list_.columns[i]}, Source(i).qualifier() != nullptr);
  }

  // The item's columns, or only its repeats, as select items.
  std::optional<Names> Columns(const Item& item, bool only_repeats, bool renamed) const {
    Names columns;
    for (size_t i = item.first; i < item.end; ++i) {
      if (only_repeats && !IsRepeat(i)) continue;
      const auto spelling = Spell(i);
      if (!spelling) return std::nullopt;
      columns.push_back(*spelling +
                        (renamed && IsRepeat(i) ? " AS " + QuoteIfNeeded(new_names_[i]) : ""));
    }
    return columns;
  }

  // `FROM t` alone gets a select list after it.
  std::string Introduced(const Item& item, const std::string& text) const {
    return item.node->As<syntax::Star>()->head.empty() ? Text(item.span) + " SELECT " + text : text;
  }

  std::optional<std::string> WithoutRepeats(const Item& item) const {
    const auto* star = item.node->As<syntax::Star>();
    if (star == nullptr || !star->renames.empty() || list_.is_positional) return std::nullopt;
    const auto repeats = Columns(item, true, false);
    if (!repeats) return std::nullopt;
    Names except = Map(star->except, [](const Name& name) { return JoinNameParts(name); });
    Extend(&except, *repeats);
    return Introduced(item,
                      Concat(star->qualifier.empty() ? "" : JoinNameParts(star->qualifier) + ".",
                             "* EXCEPT (", JoinTexts(except), ")",
                             star->head.empty() ? "" : Text({star->head.end, item.span.end})));
  }

  std::optional<std::string> RenamingStar(const Item& item) const {
    if (!item.node->As<syntax::Star>()->renames.empty()) return std::nullopt;
    if (item.node->args.empty() &&
        (item.end - item.first <= kWidestExpanded || list_.is_positional)) {
      if (const auto all = Columns(item, false, true)) return Introduced(item, JoinTexts(*all));
    }
    const auto rest = WithoutRepeats(item);
    if (!rest) return std::nullopt;
    return *rest + ", " + JoinTexts(*Columns(item, true, true));
  }

  // One fix, from the first item with a repeat to the last. Nothing unless `change` can do each.
  template <typename Change>
  std::optional<Fix> Rewrite(Change change) const {
    std::optional<Fix> fix;
    for (const Item& item : list_.items) {
      if (!HasRepeat(item)) continue;
      const std::optional<std::string> changed = change(item);
      if (!changed) return std::nullopt;
      if (!fix) fix = Fix{{item.span.begin, item.span.begin}};
      fix->replacement += Text({fix->span.end, item.span.begin}) + *changed;
      fix->span.end = item.span.end;
    }
    return fix;
  }

  const std::vector<SQLField>& fields_;
  const SelectList& list_;
  LookupContext here_;
  // Empty for a column that keeps its name.
  Names new_names_;
};

constexpr std::string_view kSetting = "SET duplicate_output_names = 'qualify' (or 'suffix')";

void Advise(const std::vector<SQLField>& fields, const SelectList& list,
            const std::vector<size_t>& clashing, Error* error) {
  const SelectListRewriter mender(fields, list);
  const Item& culprit =
      *std::ranges::find_if(list.items, [&](const Item& item) { return mender.HasRepeat(item); });
  const auto* alias = culprit.node->As<syntax::Alias>();
  error->At(alias != nullptr ? alias->name.span : culprit.span);

  std::vector<std::pair<Span, Names>> labels;
  auto item = list.items.begin();
  for (const size_t i : clashing) {
    while (item->end <= i) ++item;
    const bool is_starred = item->node->As<syntax::Star>() != nullptr;
    if (!is_starred && &*item == &culprit) continue;
    const Span table = list.relations[i] ? list.relations[i]->place : Span();
    const Span place = is_starred ? table : item->span;
    auto label = std::ranges::find(labels, place, &std::pair<Span, Names>::first);
    if (label == labels.end() && labels.size() == kMostShown) continue;
    if (label == labels.end()) label = labels.insert(label, {place, {}});
    label->second.push_back(is_starred ? mender.Source(i).QualifiedName() : "");
  }
  for (const auto& [place, names] : labels)
    error->AlsoAt(place, names[0].empty() ? "one of them" : "gives " + Some(names));

  Names ways;
  const auto offer = [&](const std::optional<Fix>& fix, const std::string& how) {
    if (!fix) return false;
    const bool is_short = fix->replacement.size() <= kLongestQuoted &&
                          fix->replacement.find('\n') == std::string::npos;
    if (!fix->description.empty())
      ways.push_back(fix->description);
    else
      ways.push_back(is_short ? how + ": " + fix->replacement : how);
    error->Offer(fix->span, fix->replacement, ways.back());
    return true;
  };
  if (!offer(mender.Renaming(), "rename with AS")) offer(mender.RenamingInFrom(), "");
  offer(mender.Excepting(), "leave out with EXCEPT");
  error->Hint(ways.empty() ? "give the columns different aliases" : JoinTexts(ways, "\nor "));
}

// Nothing if no name repeats.
std::optional<Diagnostic> Repeats(const std::vector<SQLField>& fields, const SelectList* list) {
  std::unordered_map<std::string, size_t> uses;
  for (const SQLField& field : fields) ++uses[field.name()];
  std::unordered_set<std::string> seen;
  std::vector<size_t> clashing;
  Names names, sources;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (uses.at(fields[i].name()) == 1) continue;
    clashing.push_back(i);
    if (seen.insert(fields[i].name()).second) names.push_back(Quoted(fields[i].name()));
    if (fields[i].qualifier() && fields[i].name() == fields[clashing[0]].name())
      sources.push_back(fields[i].QualifiedName());
  }
  if (clashing.empty()) return std::nullopt;
  Error error(ErrorCode::kDuplicateOutput, "the result has more than one column named ", names[0],
              names.size() > 1 ? ", and likewise " + Some({names.begin() + 1, names.end()}) : "");
  const bool are_qualified = sources.size() > 1 && sources[0] != sources[1];
  if (are_qualified) error.Detail("a result has no qualifiers to tell ", Some(sources), " apart");
  if (list != nullptr)
    Advise(fields, *list, clashing, &error);
  else if (are_qualified)
    error.Hint("rename or drop all but one, by their qualified names");
  else
    error.Hint("give the frame an alias, with a list of names for its columns");
  return Diagnostic::From(WithSource(error.ToStatus(), list != nullptr ? list->source : nullptr));
}

}  // namespace

std::shared_ptr<const SelectList> MadeAt(Span span, std::shared_ptr<const std::string> source,
                                         size_t columns) {
  return std::make_shared<const SelectList>(
      SelectList{.source = std::move(source),
                 .items = {{syntax::Make(syntax::Literal{}), span, 0, columns}},
                 .columns = std::vector(columns, -1),
                 .relations = std::vector<std::shared_ptr<const RelationNote>>(columns)});
}

std::shared_ptr<const SelectList> Positional(const std::shared_ptr<const SelectList>& list) {
  if (list == nullptr) return nullptr;
  auto copy = std::make_shared<SelectList>(*list);
  copy->is_positional = true;
  return copy;
}

Status DuplicateOutput(const std::vector<SQLField>& fields, const SelectList* list) {
  if (list != nullptr && !list->planned_failure.ok()) return list->planned_failure;
  Diagnostic failure = *Repeats(fields, list);
  failure.hint += Concat("\nor have them renamed: ", kSetting);
  return failure.ToStatus();
}

Status CheckNoRepeats(const Relation& relation, ErrorCode code) {
  std::optional<Diagnostic> failure = Repeats(relation.Visible(), relation.written.get());
  if (!failure) return Status::OK();
  failure->code = code;
  return failure->ToStatus();
}

}  // namespace bowstring
