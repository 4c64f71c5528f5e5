#include "tools/refactor/rename_choices.h"

#include <map>
#include <set>

#include "binder/advice/rewrites.h"
#include "common/collections.h"

namespace bowstring {
namespace {

// An edit can make a later one needless, so the choices are in the order in which to soften them.
class ChoiceFinder {
 public:
  ChoiceFinder(const AnalyzedStatement& statement, const RenameTarget& target, bool hides_table)
      : statement_(statement),
        index_(*statement.index),
        text_(*statement.text),
        target_(target),
        hides_table_(hides_table),
        spelling_(statement, target, hides_table) {}

  std::vector<Choice> Find() && {
    if (hides_table_) {
      for (const NameIndex::Table& table : index_.tables) AddHiding(table);
      // The plan then lacks what would show that the edit is needed.
      if (is_of_column() && ReadsUnknownColumns(statement_) && UsesUnwrittenNames()) {
        for (Choice& choice : choices_) choice.options.erase(choice.options.begin());
      }
    }
    for (const NameIndex::JoinOnNames& join : index_.joins) AddJoin(join);
    for (const NameIndex::SelectItem& item : index_.items) {
      if (item.node->As<syntax::Star>() != nullptr && IsFirstAt(item.span, "star"))
        Add(StarChoice(statement_, item, &spelling_));
    }
    std::vector<const NameUse*> uses = Map(index_.uses, [](const NameUse& use) { return &use; });
    std::ranges::stable_sort(uses, {}, [](const NameUse* use) { return use->span.begin; });
    for (const NameUse* use : uses) AddUse(*use);
    AddLabels();
    for (const Fix& alias : spelling_.NewAliases()) Add({{{}, {alias}}});
    return std::move(choices_);
  }

 private:
  using Role = NameUse::Role;
  using Text = std::optional<std::string>;

  // An expression may have been bound twice, and what a macro's body holds has no place.
  bool IsFirstAt(Span span, std::string_view what) {
    return span.end > 0 && seen_.emplace(span.begin, span.end, what).second;
  }

  void Add(Choice choice) {
    if (choice.options.size() == 1 && choice.options[0].empty()) return;
    for (const Fix& edit : choice.options.back()) edited_.insert(edit.span.begin);
    choices_.push_back(std::move(choice));
  }

  // `mildest`, then each of `texts` that there is in place of `span`.
  void Add(std::vector<Fix> mildest, Span span, std::initializer_list<Text> texts) {
    Choice choice{{std::move(mildest)}};
    for (const Text& text : texts) {
      if (text) choice.options.push_back({{span, *text}});
    }
    Add(std::move(choice));
  }

  // In quotes if the old name was.
  std::string NewName(Span old) const {
    return text_[old.begin] == '"' ? Quoted(target_.new_name) : QuoteIfNeeded(target_.new_name);
  }

  bool is_of_table() const { return target_.symbol.kind == Symbol::Kind::kTable; }

  bool UsesUnwrittenNames() const {
    const auto is_star = [](const NameIndex::SelectItem& item) {
      return item.node->As<syntax::Star>() != nullptr || item.node->has_columns;
    };
    const auto matches_names = [](const Token& token) {
      return token.key == "natural" || token.key == "using" || token.key == "pivot" ||
             token.key == "unpivot";
    };
    return std::ranges::any_of(index_.items, is_star) ||
           std::ranges::any_of(statement_.tokens, matches_names);
  }

  void AddHiding(const NameIndex::Table& table) {
    if (!IsSameTable(table.name, target_.symbol.owner) || !IsFirstAt(table.span, "table")) return;
    const auto next = TokenAt(statement_, table.span.end);
    const std::string name = TextAt(text_, std::prev(next)->span);
    const std::string alias = table.has_alias || table.stands_for_query ? "" : " AS " + name;
    const Span end{table.span.end, table.span.end};
    if (is_of_table()) return Add({}, end, {alias});
    if (table.is_target) return;
    const std::string query =
        Concat("SELECT * RENAME (", QuoteIfNeeded(target_.new_name), " AS ",
               QuoteIfNeeded(target_.old_name()), ") FROM ", TextAt(text_, table.span));
    const auto first = TokenAt(statement_, table.span.begin);
    if (table.stands_for_query && std::prev(first)->key == "table")
      return Add({}, {std::prev(first)->span.begin, table.span.end}, {query});
    if (!table.stands_for_query || next->key != "(")
      return Add({}, table.span, {"(" + query + ")" + alias});
    // COPY t (a, b) TO
    const Span close = std::ranges::find(next, statement_.tokens.end(), ")", &Token::key)->span;
    Add({{{},
          {{{table.span.begin, next->span.end}, "(SELECT "}, {close, " FROM (" + query + "))"}}}});
  }

  void AddJoin(const NameIndex::JoinOnNames& join) {
    const Span natural = join.text.natural;
    Span clause = join.text.keys;
    // MERGE keeps no span of its USING.
    if (clause.end == 0 && !SpanOf(join.written).empty()) {
      clause = {(TokenAt(statement_, join.written.front().span.begin) - 2)->span.begin,
                TokenAt(statement_, join.written.back().span.end)->span.end};
    }
    if (!IsFirstAt(clause, "join")) return;
    Choice choice{{{}}};
    const auto offer = [&](const std::string& condition) {
      if (natural.empty()) return choice.options.push_back({{clause, condition}});
      choice.options.push_back({{natural, ""}, {clause, " " + condition}});
    };
    if (!natural.empty() && is_of_column()) {
      const auto name = [&](auto& key) { return QuoteIfNeeded(spelling_.NameOf(key.left)); };
      offer(join.keys.empty() ? "ON true" : "USING (" + JoinTexts(Map(join.keys, name)) + ")");
    }
    if (const Text condition = spelling_.NeedsCondition(join) ? ConditionOf(join) : std::nullopt)
      offer("ON " + *condition);
    Add(std::move(choice));
    for (size_t i = 0; i < std::min(join.written.size(), join.keys.size()); ++i) {
      const Span name = join.written[i].span;
      if (spelling_.IsRenamed(join.keys[i].left) && spelling_.IsRenamed(join.keys[i].right))
        Add({{name, NewName(name)}}, {}, {});
    }
  }

  bool is_of_column() const {
    return target_.symbol.kind == Symbol::Kind::kColumn ||
           target_.symbol.kind == Symbol::Kind::kColumnAlias;
  }

  Text ConditionOf(const NameIndex::JoinOnNames& join) {
    std::vector<std::string> terms;
    for (const NameIndex::MergedKey& key : join.keys) {
      const Text left = spelling_.Qualified(key.left), right = spelling_.Qualified(key.right);
      if (!left || !right) return std::nullopt;
      const bool is_time = join.pairing == ast::JoinPairing::kAsOf && &key == &join.keys.back();
      terms.push_back(*left + (is_time ? " >= " : " = ") + *right);
    }
    return JoinTexts(terms, " AND ");
  }

  void AddUse(const NameUse& use) {
    if (use.role == Role::kKey || !IsFirstAt(use.span, "name")) return;
    const bool is_renamed = spelling_.IsRenamed(use);
    if (!is_of_column()) return is_renamed ? AddRelationName(use) : void();
    std::vector<Fix> mildest;
    if (is_renamed) mildest = {{use.span, NewName(use.span)}};
    if (!use.column || use.role == Role::kDeclaration || use.role == Role::kName)
      return Add(mildest, {}, {});
    const SQLField& column = *use.column;
    const bool may_clash = is_renamed || EqualsIgnoreCase(column.name(), target_.new_name);
    if (use.role == Role::kAlias) {
      if (may_clash)
        Add(mildest, use.span, {AliasedText(column, true), AliasedText(column, false)});
    } else if (use.role == Role::kOutput) {
      if (may_clash || EqualsIgnoreCase(column.name(), target_.old_name()) ||
          spelling_.has_new_conditions())
        Add(mildest, use.span, {QualifiedInput(column), Concat(use.position)});
    } else if (spelling_.IsDissolved(column)) {
      Add(mildest, use.span, {spelling_.Qualified(column)});
    } else {
      const bool is_bare = use.whole == use.span;
      Add(mildest, use.span, {may_clash && is_bare ? QualifiedUse(use) : std::nullopt});
    }
  }

  Text QualifiedUse(const NameUse& use) {
    const SQLField& column = *use.column;
    if (spelling_.IsMergedKey(column))
      return use.role == Role::kColumn ? spelling_.Qualified(column) : std::nullopt;
    const Text qualifier = spelling_.QualifierOf(column);
    if (!qualifier) return std::nullopt;
    return *qualifier + "." +
           (spelling_.IsRenamed(use) ? NewName(use.span) : TextAt(text_, use.span));
  }

  // A table, CTE or table alias. A CTE of the new name would hide a table that lacks its schema.
  void AddRelationName(const NameUse& use) {
    const std::string name = NewName(use.span);
    if (use.role == Role::kQualifier && hides_table_) {
      if (use.whole != use.span) Add({{use.whole, TextAt(text_, use.span)}}, {}, {});
      return;
    }
    const bool may_be_hidden = is_of_table() && use.role == Role::kName && use.whole == use.span;
    Add({{use.span, name}}, use.span,
        {may_be_hidden ? Text(QuoteIfNeeded(use.symbol.owner.schema) + "." + name) : std::nullopt});
  }

  // The item, and the column's position in it.
  std::pair<const NameIndex::SelectItem*, size_t> ItemOf(const SQLField& output) {
    if (items_.empty()) {
      for (const NameIndex::SelectItem& item : index_.items) {
        for (size_t i = 0; i < item.outputs.size(); ++i)
          items_.try_emplace(item.outputs[i].reach().origin.get(), &item, i);
      }
    }
    return items_[output.reach().origin.get()];
  }

  Text QualifiedInput(const SQLField& output) {
    const auto [item, position] = ItemOf(output);
    if (item == nullptr || !item->inputs[position]) return std::nullopt;
    return spelling_.Qualified(*item->inputs[position]);
  }

  // What a select alias stands for. The names in it come earlier, so they have their edits.
  Text AliasedText(const SQLField& alias, bool is_mild) {
    const NameIndex::SelectItem* item = ItemOf(alias).first;
    if (item == nullptr || item->node->As<syntax::Alias>() == nullptr) return QualifiedInput(alias);
    std::string& known = aliased_texts_[{item, is_mild}];
    if (!known.empty()) return known;
    for (Choice& choice : choices_) choice.taken = is_mild ? 0 : choice.options.size() - 1;
    const syntax::Node& value = *item->node->args[0];
    const std::string text =
        EditedText(text_, value.span, EditsOf(choices_, text_, statement_.tokens));
    const auto* call = value.As<syntax::Call>();
    const bool is_call = call != nullptr && !call->name.span.empty() &&
                         call->name.span.begin == value.span.begin && text.ends_with(')');
    known = is_call || value.As<syntax::Column>() != nullptr ? text : "(" + text + ")";
    return known;
  }

  // An item without an alias is named by its text, which the edits change.
  void AddLabels() {
    const std::set<uint32_t> edited = edited_;
    const auto keep = [&](Span item, const std::string& label, bool is_renamed) {
      const auto edit = edited.lower_bound(item.begin);
      if ((is_renamed || (edit != edited.end() && *edit < item.end)) && IsFirstAt(item, "label"))
        Add({}, {item.end, item.end}, {" AS " + QuoteIfNeeded(label)});
    };
    for (const NameIndex::SelectItem& item : index_.items) {
      const syntax::Node& node = *item.node;
      if (node.As<syntax::Star>() == nullptr && node.As<syntax::Alias>() == nullptr &&
          !node.has_columns && item.outputs.size() == 1)
        keep(item.span, spelling_.NameOf(item.outputs[0]), spelling_.IsRenamed(item.outputs[0]));
    }
    // Those of a PIVOT.
    for (const NameTrace::LabelledItem& item : statement_.trace.labelled_items)
      keep(item.span, item.label, false);
  }

  const AnalyzedStatement& statement_;
  const NameIndex& index_;
  const std::string& text_;
  const RenameTarget& target_;
  bool hides_table_;
  Spelling spelling_;
  std::vector<Choice> choices_;
  std::set<std::tuple<uint32_t, uint32_t, std::string_view>> seen_;
  std::map<std::pair<const NameIndex::SelectItem*, bool>, std::string> aliased_texts_;
  // Where edits start.
  std::set<uint32_t> edited_;
  std::unordered_map<const ColumnOrigin*, std::pair<const NameIndex::SelectItem*, size_t>> items_;
};

}  // namespace

std::vector<Token>::const_iterator TokenAt(const AnalyzedStatement& statement, uint32_t position) {
  const std::vector<Token>& tokens = statement.tokens;
  return std::ranges::lower_bound(tokens.begin(), tokens.end() - 1, position, {},
                                  [](const Token& token) { return token.span.begin; });
}

bool ReadsUnknownColumns(const AnalyzedStatement& statement) {
  return std::ranges::any_of(statement.index->relations, [](const auto& relation) {
    return !relation.second.columns.IndicesNamed(kUnknownColumns).empty();
  });
}

std::vector<Choice> RenameChoices(const AnalyzedStatement& statement, const RenameTarget& target,
                                  bool hides_table) {
  return ChoiceFinder(statement, target, hides_table).Find();
}

}  // namespace bowstring
