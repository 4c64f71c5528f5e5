// One SELECT. Every clause is bound over the input's columns first, with aggregates and windows
// as columns to come; then the nodes are stacked:
//
//   WHERE, GROUP BY, HAVING, windows, QUALIFY, UNNEST, the select list, DISTINCT, ORDER BY
#include <arrow/type.h>

#include "binder/advice/name_index.h"
#include "binder/advice/rewrites.h"
#include "binder/advice/select_list.h"
#include "binder/builder.h"
#include "binder/grouping.h"
#include "binder/plan_parts.h"
#include "common/collections.h"
#include "common/limits.h"
#include "common/suggestions.h"

namespace bowstring {
namespace {

using syntax::NodePtr;

class SelectBuilder {
 public:
  SelectBuilder(const Builder& builder, const Relation& input, const syntax::Select& select)
      : select_(select),
        binder_(builder.Scope(input.names, {"the select list", true, true, true}, {input.plan})),
        grouping_(binder_),
        plan_(input.plan) {}

  Result<Relation> Build(const syntax::OrderBy& order) {
    for (const auto& [name, spec] : select_.windows)
      RETURN_IF_ERROR(binder_.DefineWindow(name, spec));
    binder_.set_select_items(select_.items);
    RETURN_IF_ERROR(BindItems());
    RETURN_IF_ERROR(BindOrder(order));
    RETURN_IF_ERROR(BindUnusedWindows());
    ASSIGN_OR_RETURN(const auto where, BindCondition(select_.where, {"WHERE"}));
    RETURN_IF_ERROR(BindGroupBy());
    ASSIGN_OR_RETURN(auto having, BindCondition(select_.having, {"HAVING", true}));
    ASSIGN_OR_RETURN(auto qualify, BindCondition(select_.qualify, {"QUALIFY", true, true}));

    std::vector<Computed> windows = binder_.windows().columns;
    std::vector<std::vector<Computed>> unnests = binder_.UnnestLevels();
    plan_ = MakeFilter(plan_, where);
    if (!select_.group_by.empty() || select_.group_by_all || select_.having ||
        !binder_.aggregates().ids.empty()) {
      ColumnSet used = ColumnsOf(MakeAnd({MakeAnd(having), MakeAnd(qualify)}));
      std::vector<std::vector<Computed>*> computed = {&columns_, &windows};
      for (std::vector<Computed>& lists : unnests) computed.push_back(&lists);
      for (const auto* columns : computed) {
        for (const Computed& column : *columns) CollectColumns(column.expr, &used);
      }
      ASSIGN_OR_RETURN(plan_, grouping_.Apply(plan_, used));
      for (auto* columns : computed) {
        for (Computed& column : *columns) {
          ASSIGN_OR_RETURN(column.expr, Grouped(column.expr));
          if (grouping_.has_several_sets())
            column.field = column.field.WithField(column.field.field()->WithNullable(true));
        }
      }
      for (auto* terms : {&having, &qualify}) {
        ASSIGN_OR_RETURN(*terms,
                         TryMap(*terms, [&](const ExprPtr& term) { return Grouped(term); }));
      }
    }
    plan_ = MakeFilter(plan_, having);
    AddWindows(windows);
    plan_ = MakeFilter(plan_, qualify);
    for (const auto& lists : unnests) plan_ = PlanNode::Make(plan::Unnest{lists}, {plan_});
    AddProjection();
    RETURN_IF_ERROR(AddDistinct());
    if (!order_.empty()) plan_ = PlanNode::Make(plan::Sort{Keys(order_)}, {plan_});
    RETURN_IF_ERROR(limits::kPlanDepth.Check(plan_->depth()));
    const SQLSchema names(
        Map(std::span(columns_).first(item_count_), [](const Computed& c) { return c.field; }));
    return Relation{
        item_count_ < columns_.size() || !distinct_on_.empty() ? KeepColumns(plan_, names.fields())
                                                               : plan_,
        names,
        written_.items.empty() ? nullptr : std::make_shared<const SelectList>(std::move(written_))};
  }

 private:
  // A key of ORDER BY or DISTINCT ON: a position in `columns_`.
  struct Key {
    size_t column;
    SortOrder order;
  };

  Result<std::vector<ExprPtr>> BindCondition(const NodePtr& node, Clause clause) {
    if (node == nullptr) return std::vector<ExprPtr>();
    binder_.Enter(clause);
    return binder_.BindCondition(node).Map([](ExprPtr e) { return std::vector{std::move(e)}; });
  }

  Status BindItems() {
    for (size_t i = 0; i < select_.items.size(); ++i) {
      const NodePtr& item = select_.items[i];
      const size_t first = columns_.size();
      RETURN_IF_ERROR(item->As<syntax::Star>() != nullptr || item->has_columns ? BindStar(item)
                                                                               : BindItem(item));
      if (written_.source != nullptr && !select_.item_spans.empty())
        written_.items.push_back({item, select_.item_spans[i], first, columns_.size()});
      if (is_indexed()) IndexItem(i);
    }
    item_count_ = columns_.size();
    if (item_count_ > 0) return Status::OK();
    return Error(ErrorCode::kInvalidQuery, "no columns are selected")
        .At(select_.items.empty() ? Span() : select_.items[0]->span)
        .ToStatus();
  }

  NameIndex* name_index() const { return binder_.environment().index(); }

  // A select list that the planner has made up passes its names on as they are.
  bool is_indexed() const { return name_index() != nullptr && !select_.item_spans.empty(); }

  void IndexItem(size_t item) {
    indexed_.node = select_.items[item];
    indexed_.span = select_.item_spans[item];
    name_index()->items.push_back(std::exchange(indexed_, {}));
  }

  SQLField Indexed(const SQLField& output, const NodePtr& item, const syntax::Alias* alias,
                   const Reference& bound) {
    if (!is_indexed()) return output;
    const bool replaces = alias != nullptr && alias->replaces != nullptr;
    indexed_.inputs.push_back(replaces ? *alias->replaces : bound.field);
    return indexed_.outputs.emplace_back(
        name_index()->Selected(output, indexed_.inputs.back(),
                               alias != nullptr && !replaces ? &alias->name : nullptr, item->span));
  }

  Status BindStar(const NodePtr& star) {
    Result<syntax::NodeList> expanded = binder_.ExpandItem(star);
    if (NameTrace* trace = binder_.environment().trace; trace != nullptr && !expanded.ok()) {
      // The columns of an unknown table may have any names.
      const bool may_be_struct =
          Diagnostic::From(expanded.status()).code == ErrorCode::kUnknownTable &&
          !binder_.columns().IndicesNamed(kUnknownColumns).empty();
      if (!may_be_struct && !(star->has_columns && trace->has_unknown_table))
        trace->Report(expanded.status());
      trace->has_unknown_table = true;
      expanded = syntax::NodeList{syntax::Make(syntax::Alias{{std::string(kUnknownColumns)}},
                                               {syntax::Make(syntax::Literal{})})};
    }
    RETURN_IF_ERROR(expanded);
    for (const NodePtr& column : *expanded) RETURN_IF_ERROR(BindItem(column));
    return Status::OK();
  }

  // Which column of the FROM the next item is, for advice if names clash.
  void NoteSource(const std::optional<SQLField>& column) {
    if (written_.source == nullptr) return;
    int source = -1;
    for (const int i :
         column ? written_.scope.IndicesNamed(column->name()) : std::span<const int>()) {
      const SQLField& field = written_.scope.field(i);
      if (field.id() == column->id() && field.qualifier() == column->qualifier()) source = i;
    }
    written_.columns.push_back(source);
    written_.relations.push_back(source >= 0 ? binder_.environment().notes->RelationOf(*column)
                                             : nullptr);
  }

  // The expression over the groups. If a key is faulty, it may have been meant to be this one.
  Result<ExprPtr> Grouped(const ExprPtr& expression) const {
    if (has_faulty_key_) return expression;
    Result<ExprPtr> grouped = grouping_.Rewrite(expression);
    if (!grouped.ok() && binder_.Recover(grouped, binder_.stand_ins()).ok()) return expression;
    return grouped;
  }

  Status BindItem(const NodePtr& item) {
    const auto* alias = item->As<syntax::Alias>();
    ASSIGN_OR_RETURN(const std::vector<Reference> columns,
                     binder_.BindColumns(alias != nullptr ? item->args[0] : item));
    RETURN_IF_ERROR(limits::kColumns.Check(columns_.size() + columns.size(), item->span));
    if (NameTrace* trace = binder_.environment().trace;
        trace != nullptr && alias == nullptr && !columns.empty())
      trace->has_unknown_table |= columns[0].field && columns[0].field->name() == kUnknownColumns;
    // The fields of an unnested struct keep their names.
    for (const Reference& column : columns)
      AddItem(item, columns.size() > 1 ? nullptr : alias, column);
    return Status::OK();
  }

  void AddItem(const NodePtr& item, const syntax::Alias* alias, const Reference& bound) {
    NoteSource(alias != nullptr && alias->replaces ? *alias->replaces : bound.field);
    SQLField field = bound.field.value_or(SQLField::Unnamed(bound.expr->type()));
    if (alias != nullptr) {
      field = SQLField(field.field()->WithName(alias->name.text));
      if (alias->replaces) {
        const SQLField::Reach& reach = alias->replaces->reach();
        const bool same_column = bound.field && bound.field->id() == alias->replaces->id();
        field = field.WithQualifier(alias->replaces->qualifier())
                    .WithReach({reach.relation, false, same_column ? reach.origin : nullptr});
      }
    } else if (!bound.field) {
      field = SQLField(arrow::field(syntax::Label(item), bound.expr->type().ToArrow()));
    }
    field = Indexed(field, item, alias, bound);
    if (alias != nullptr && !alias->replaces)
      binder_.DefineAlias(field, bound.expr, alias->name.span);
    if (field.qualifier() == nullptr)
      field = field.WithReach({relation_, field.reach().needs_qualifier, field.reach().origin});
    is_aliased_.push_back(alias != nullptr);
    columns_.push_back({field, bound.expr});
  }

  // With a trace, the first item stands in for one that is not found.
  Result<std::optional<size_t>> FirstInstead(const Status& failure) {
    // A star over an unknown table may have any number of columns.
    const NameTrace* trace = binder_.environment().trace;
    if (trace == nullptr || !trace->has_unknown_table)
      RETURN_IF_ERROR(binder_.Recover(failure, binder_.stand_ins()));
    has_faulty_key_ = true;
    return 0;
  }

  // The select item that a plain integer stands for.
  Result<std::optional<size_t>> Ordinal(const NodePtr& node) {
    const auto* literal = node->As<syntax::Literal>();
    if (literal == nullptr || !select_.has_ordinals || !IsInteger(literal->value.type()))
      return std::nullopt;
    written_.is_positional = true;
    const Int128 position = *literal->value.AsInteger();
    if (position >= 1 && position <= Int128{item_count_}) return static_cast<size_t>(position - 1);
    return FirstInstead(Error(ErrorCode::kInvalidQuery, "the select list has no position ",
                              ValueText(literal->value))
                            .At(node->span)
                            .ToStatus());
  }

  // Columns of the FROM can be told apart by their qualifiers, and any others by their positions.
  Status AmbiguousOutput(std::span<const int> matches, NameParts name, Status failure) const {
    if (written_.columns.empty()) return failure;
    const auto is_column = [&](int i) { return !is_aliased_[i] && written_.columns[i] >= 0; };
    if (std::ranges::all_of(matches, is_column)) {
      failure = binder_.Here().Ambiguous(
          0, Map(matches, [&](int i) { return written_.columns[i]; }), name);
      if (!Diagnostic::From(failure).fixes.empty()) return failure;
    }
    return WithFixes(failure, Map(matches.first(std::min(matches.size(), kMostFixes)), [&](int i) {
                       return Fix{SpanOf(name), Concat(i + 1),
                                  Concat("write its position, ", i + 1)};
                     }));
  }

  // The select item that a bare name in ORDER BY stands for.
  Result<std::optional<size_t>> OutputNamed(const NodePtr& node) {
    const auto* column = node->As<syntax::Column>();
    if (column == nullptr || column->name.size() != 1) return std::nullopt;
    if (outputs_.num_fields() == 0) {
      outputs_ = SQLSchema(Map(std::span(columns_).first(item_count_),
                               [](const Computed& c) { return c.field.WithReach({}); }));
    }
    const auto matches = outputs_.IndicesNamed(column->name[0].text);
    if (matches.empty()) return std::nullopt;
    // One column that is selected twice is no choice.
    const auto is_first = [&](int i) {
      return !is_aliased_[i] && columns_[i].expr->Equals(*columns_[matches[0]].expr);
    };
    if (std::ranges::all_of(matches, is_first)) return matches[0];
    const Result<int> chosen = ChooseColumn(outputs_, matches, column->name);
    if (!chosen.ok()) return AmbiguousOutput(matches, column->name, chosen.status());
    const int index = *chosen;
    // Spelling alone does not choose between the columns of two relations.
    const auto is_rival = [&](int i) {
      return !is_aliased_[i] && !is_aliased_[index] &&
             columns_[i].field.reach().relation != columns_[index].field.reach().relation;
    };
    if (!std::ranges::any_of(matches, is_rival)) return index;
    const SQLSchema sources(
        Map(std::span(columns_).first(item_count_), [](const Computed& c) { return c.field; }));
    return ChooseColumn(sources, matches, column->name);
  }

  // In `ORDER BY 1 COLLATE NOCASE`, the number is still a position.
  Result<ExprPtr> BindKeyExpression(const NodePtr& node) {
    const auto* cast = node->As<syntax::Cast>();
    if (cast == nullptr || !cast->is_collate) return binder_.Bind(node);
    ASSIGN_OR_RETURN(const auto index, Ordinal(node->args[0]));
    if (!index || !IsTextual(columns_[*index].expr->type())) return binder_.Bind(node);
    return MakeCast(columns_[*index].expr, cast->type, binder_.context());
  }

  // Adds a column for a key that is not selected.
  Result<size_t> BindKey(const NodePtr& node) {
    ASSIGN_OR_RETURN(std::optional<size_t> index, Ordinal(node));
    if (!index) {
      const auto named = OutputNamed(node);
      if (!named.ok()) return FirstInstead(named.status()).Map([](auto) { return size_t{0}; });
      index = *named;
      if (index && name_index() != nullptr)
        name_index()->AddOutput(node->As<syntax::Column>()->name[0], columns_[*index], *index + 1);
      if (index && !is_aliased_[*index]) {
        const Identifier& name = node->As<syntax::Column>()->name[0];
        RETURN_IF_ERROR(binder_.CheckNotAParameter(name));
        binder_.NoteSelected(name, columns_[*index].expr);
      }
    }
    if (!index) {
      ASSIGN_OR_RETURN(const ExprPtr key, BindKeyExpression(node));
      index = FindOrAppend(&columns_, key);
    }
    RETURN_IF_ERROR(CheckComparable(KeyOf(columns_[*index].expr)->type(), node->span));
    if (*index < item_count_ || !select_.distinct) return *index;
    return Error(ErrorCode::kInvalidQuery,
                 "with DISTINCT, a key of ORDER BY must be in the select list")
        .At(node->span)
        .ToStatus();
  }

  Result<std::vector<size_t>> BindKeys(const NodePtr& node) {
    ASSIGN_OR_RETURN(const syntax::NodeList keys, binder_.ExpandColumns(node));
    return TryMap(keys, [&](const NodePtr& key) { return BindKey(key); });
  }

  Status BindOrder(const syntax::OrderBy& order) {
    binder_.Enter(
        {.name = "ORDER BY", .aggregates = true, .windows = true, .unnest = true, .keys = true});
    written_.is_positional |= order.all || select_.distinct;
    const BindContext& context = binder_.context();
    for (size_t i = 0; order.all && i < item_count_; ++i) {
      RETURN_IF_ERROR(CheckComparable(KeyOf(columns_[i].expr)->type()));
      order_.push_back({i, order.items[0].order(context)});
    }
    for (const syntax::SortItem& item : std::span(order.items).subspan(order.all ? 1 : 0)) {
      ASSIGN_OR_RETURN(const std::vector<size_t> columns, BindKeys(item.expr));
      for (const size_t column : columns) order_.push_back({column, item.order(context)});
    }
    for (const NodePtr& key : select_.distinct_on) {
      ASSIGN_OR_RETURN(const std::vector<size_t> columns, BindKeys(key));
      Extend(&distinct_on_, columns);
    }
    return Status::OK();
  }

  // The names in a window that nothing uses must be right too.
  Status BindUnusedWindows() {
    binder_.Enter({"WINDOW", true});
    for (const auto& [name, spec] : select_.windows) {
      for (const NodePtr& key : spec.partition_by) RETURN_IF_ERROR(binder_.Bind(key));
      for (const syntax::SortItem& key : spec.order_by) RETURN_IF_ERROR(binder_.Bind(key.expr));
    }
    return Status::OK();
  }

  Status BindGroupBy() {
    binder_.Enter({.name = "GROUP BY", .keys = true});
    const auto bind = [&](const NodePtr& node) -> Result<ExprPtr> {
      ASSIGN_OR_RETURN(const auto index, Ordinal(node));
      if (index) RETURN_IF_ERROR(binder_.CheckAllowed(columns_[*index].expr, node->span));
      ASSIGN_OR_RETURN(ExprPtr key, index ? columns_[*index].expr : binder_.Bind(node));
      has_faulty_key_ |= binder_.stand_ins() > 0 && IsNull(key->type());
      return key;
    };
    for (const syntax::GroupingElement& element : select_.group_by)
      RETURN_IF_ERROR(grouping_.Add(element, bind));
    for (size_t i = 0; select_.group_by_all && i < item_count_; ++i) {
      const ExprPtr& item = columns_[i].expr;
      if (binder_.CheckAllowed(item, {}).ok() && UsesAny(item, binder_.columns()))
        RETURN_IF_ERROR(grouping_.AddKey(item));
    }
    return Status::OK();
  }

  // One node for each way of partitioning and sorting.
  void AddWindows(std::vector<Computed> calls) {
    while (!calls.empty()) {
      const ExprPtr first = calls[0].expr;
      const auto others = std::ranges::stable_partition(calls, [&](const Computed& call) {
        const CallParts a = PartsOf(*first), b = PartsOf(*call.expr);
        return std::ranges::equal(a.partition_by, b.partition_by, ExprEqual()) &&
               std::ranges::equal(a.order_by, b.order_by, ExprEqual()) &&
               first->As<expr::Window>()->order == call.expr->As<expr::Window>()->order;
      });
      plan_ = PlanNode::Make(plan::Window{{calls.begin(), others.begin()}}, {plan_});
      calls.erase(calls.begin(), others.begin());
    }
  }

  // A column of the input keeps its id the first time it is selected. The side of a merged key is a
  // further name for that, as it was in the input.
  void AddProjection() {
    ColumnSet kept;
    plan::Project project;
    for (Computed& column : columns_) {
      const auto* source = column.expr->As<expr::Column>();
      const bool is_input = source != nullptr && plan_->schema().IndexOf(source->id) >= 0;
      const bool is_first = is_input && kept.insert(source->id).second;
      const bool is_further_name = is_input && !is_first && column.field.reach().needs_qualifier;
      column.field = column.field.WithId(is_first || is_further_name ? source->id : NewColumnId());
      if (!is_further_name) project.columns.push_back(column);
    }
    plan_ = PlanNode::Make(std::move(project), {plan_});
  }

  std::vector<OrderKey> Keys(const std::vector<Key>& keys) const {
    return Map(keys, [&](const Key& key) {
      return OrderKey{KeyOf(MakeColumn(columns_[key.column].field)), key.order};
    });
  }

  // DISTINCT ON keeps the row that ORDER BY puts first among those with equal keys.
  Status AddDistinct() {
    if (select_.distinct) {
      ASSIGN_OR_RETURN(const Relation distinct, Builder::Distinct(Relation::Of(plan_)));
      plan_ = distinct.plan;
    }
    if (distinct_on_.empty()) return Status::OK();
    const auto keys = Map(distinct_on_, [&](size_t column) { return columns_[column].field; });
    plan_ = FirstOfEach(plan_, keys, Keys(order_));
    return Status::OK();
  }

  const syntax::Select& select_;
  Binder binder_;
  Grouping grouping_;
  PlanPtr plan_;
  uint64_t relation_ = NewRelationId();
  // The select items, then the keys that are not among them.
  std::vector<Computed> columns_;
  size_t item_count_ = 0;
  std::vector<bool> is_aliased_;
  SQLSchema outputs_;
  std::vector<Key> order_;
  std::vector<size_t> distinct_on_;
  bool has_faulty_key_ = false;
  // The item that is being bound.
  NameIndex::SelectItem indexed_;
  SelectList written_{binder_.environment().source, binder_.columns()};
};

}  // namespace

Result<Relation> Builder::Select(const Relation& input, const syntax::Select& select,
                                 const syntax::OrderBy& order) const {
  return SelectBuilder(*this, input, select).Build(order);
}

}  // namespace bowstring
