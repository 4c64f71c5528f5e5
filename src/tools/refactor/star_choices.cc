// Keeping the names and the order of a star's columns.
#include <arrow/type.h>

#include "common/collections.h"
#include "tools/refactor/rename_choices.h"

namespace bowstring {
namespace {

class StarEditor {
 public:
  StarEditor(const AnalyzedStatement& statement, const NameIndex::SelectItem& item,
             Spelling* spelling)
      : statement_(statement),
        item_(item),
        star_(*item.node->As<syntax::Star>()),
        spelling_(*spelling) {}

  Choice Options() {
    Choice choice{{{}}};
    // As in `COPY t TO`, where no select list can be written.
    if (is_implied() && TokenAt(statement_, item_.span.begin)->key != "from") return choice;
    for (const bool qualifies : {false, true}) {
      const std::string list = Renamings(0, item_.outputs.size(), qualifies);
      if (!list.empty()) choice.options.push_back({WithRenamings(list)});
    }
    if (!spelling_.has_new_conditions() || !star_.qualifier.empty() || !star_.renames.empty() ||
        !item_.node->args.empty())
      return choice;
    if (const auto items = SpelledOut())
      choice.options.push_back({is_implied() ? SelectBefore(*items) : Fix{item_.span, *items}});
    return choice;
  }

 private:
  bool is_implied() const { return star_.head.empty(); }

  Fix SelectBefore(const std::string& items) const {
    return {{item_.span.begin, item_.span.begin}, "SELECT " + items + " "};
  }

  // Such as `a AS b`, for those of the columns [first, end) whose names differ from their inputs'.
  std::string Renamings(size_t first, size_t end, bool qualifies) {
    std::vector<std::string> renamings;
    for (size_t i = first; i < end; ++i) {
      const std::optional<SQLField>& input = item_.inputs[i];
      const std::string& name = spelling_.NameOf(item_.outputs[i]);
      // The star's own RENAME names it.
      if (!input || !item_.outputs[i].reach().origin->parent || spelling_.NameOf(*input) == name)
        continue;
      const auto qualified =
          qualifies && !spelling_.IsMergedKey(*input) ? spelling_.Qualified(*input) : std::nullopt;
      renamings.push_back(qualified.value_or(QuoteIfNeeded(spelling_.NameOf(*input))) + " AS " +
                          QuoteIfNeeded(name));
    }
    return JoinTexts(renamings);
  }

  Fix WithRenamings(const std::string& list) const {
    if (is_implied()) return SelectBefore("* RENAME (" + list + ")");
    const uint32_t end = item_.node->span.end;
    if (star_.renames.empty()) return {{end, end}, " RENAME (" + list + ")"};
    return {{end - 1, end - 1}, ", " + list};
  }

  // A star for each relation's columns, and the merged keys by themselves.
  std::optional<std::string> SpelledOut() {
    std::vector<std::string> items;
    for (size_t first = 0; first < item_.inputs.size();) {
      if (!item_.inputs[first]) return std::nullopt;
      size_t end = first + 1;
      while (end < item_.inputs.size() && AreOfOneRelation(first, end)) ++end;
      const auto item = end > first + 1 ? StarOf(first, end) : ColumnAt(first);
      if (!item) return std::nullopt;
      items.push_back(*item);
      first = end;
    }
    return JoinTexts(items);
  }

  bool AreOfOneRelation(size_t a, size_t b) const {
    const std::optional<SQLField>&first = item_.inputs[a], &second = item_.inputs[b];
    return second && first->reach().relation == second->reach().relation &&
           !spelling_.IsMergedKey(*first) && !spelling_.IsMergedKey(*second);
  }

  std::optional<std::string> ColumnAt(size_t position) {
    const std::optional<std::string> value = spelling_.Qualified(*item_.inputs[position]);
    const std::string name = QuoteIfNeeded(spelling_.NameOf(item_.outputs[position]));
    return !value || value->ends_with("." + name) ? value : *value + " AS " + name;
  }

  std::optional<std::string> StarOf(size_t first, size_t end) {
    const SQLField& column = *item_.inputs[first];
    const auto qualifier = spelling_.QualifierOf(column);
    const auto relation = statement_.index->relations.find(column.reach().relation);
    if (!qualifier || relation == statement_.index->relations.end()) return std::nullopt;
    std::vector<std::string> excepted;
    size_t next = first;
    for (const SQLField& own : relation->second.columns.fields()) {
      if (next < end && item_.inputs[next]->id() == own.id()) {
        ++next;
      } else {
        excepted.push_back(QuoteIfNeeded(spelling_.NameOf(own)));
      }
    }
    const std::string renamings = Renamings(first, end, false);
    return Concat(*qualifier, ".*", excepted.empty() ? "" : " EXCEPT (" + JoinTexts(excepted) + ")",
                  renamings.empty() ? "" : " RENAME (" + renamings + ")");
  }

  const AnalyzedStatement& statement_;
  const NameIndex::SelectItem& item_;
  const syntax::Star& star_;
  Spelling& spelling_;
};

}  // namespace

Choice StarChoice(const AnalyzedStatement& statement, const NameIndex::SelectItem& star,
                  Spelling* spelling) {
  return StarEditor(statement, star, spelling).Options();
}

}  // namespace bowstring
