// Planning FROM: tables, their aliases, and joins.
#include <ranges>

#include "binder/advice/cursor_scope.h"
#include "binder/advice/name_index.h"
#include "binder/advice/rewrites.h"
#include "binder/bind_json.h"
#include "binder/column_origins.h"
#include "common/collections.h"
#include "common/suggestions.h"
#include "plan/table_source.h"
#include "runtime/recursion.h"
#include "sql/comparisons.h"
#include "sql/planner.h"

namespace bowstring {
namespace {

// Only tables of different schemas, without aliases, may share a name.
bool Clash(const Qualifier& a, const Qualifier& b) {
  if (!EqualsIgnoreCase(a.table, b.table)) return false;
  return a.schema.empty() || b.schema.empty() || (a.schema == b.schema && a.catalog == b.catalog);
}

bool MayBeLateral(const ast::TableRef& table) {
  CheckStackDepth();
  if (const auto* derived = table.As<ast::DerivedTable>()) return derived->lateral;
  if (const auto* joined = table.As<ast::JoinedTable>()) {
    return MayBeLateral(*joined->first) ||
           std::ranges::any_of(joined->joins, [](auto& join) { return MayBeLateral(*join.right); });
  }
  return table.As<ast::TableFunction>() != nullptr;
}

bool HasSubquery(const syntax::NodePtr& node) {
  CheckStackDepth();
  return node->As<syntax::Subquery>() != nullptr || std::ranges::any_of(node->args, HasSubquery);
}

// What a table that cannot be opened would have been named.
std::string ImpliedName(const ast::TableRef& table) {
  if (const auto* named = table.As<ast::NamedTable>()) return named->name.back().text;
  const auto* file = table.As<ast::FileTable>();
  if (file == nullptr) return "";
  const std::string name = file->path.substr(file->path.rfind('/') + 1);
  return name.substr(0, name.find('.'));
}

// The columns of the FROM items to the left.
void AddPreceding(const Binder* preceding, const Binder* outer, std::vector<SQLField>* columns) {
  for (; preceding != outer; preceding = preceding->outer())
    Extend(columns, preceding->columns().fields());
}

// Once the second emp of `emp JOIN emp ON emp.boss = emp.id` has an alias, the right side takes it.
Fix WithConditions(const std::string& source, const Fix& fix, const std::string& name,
                   const std::string& alias) {
  const uint32_t start = fix.span.end;
  std::vector<Fix> edits = {fix};
  for (const OneSided& comparison : OneSidedComparisons(std::string_view(source).substr(start))) {
    if (!EqualsIgnoreCase(comparison.qualifier, name)) continue;
    for (const Span place : comparison.right) {
      // One comparison may hold another.
      if (start + place.begin >= edits.back().span.end)
        edits.push_back({{start + place.begin, start + place.end}, QuoteIfNeeded(alias)});
    }
  }
  return Merged(source, std::move(edits), fix.description + ", and use that in the join");
}

Status DuplicateAlias(const Qualifier& name, const RelationNote& second, const RelationNote& first,
                      const std::string& unused, const std::string* source) {
  Error error(ErrorCode::kDuplicateAlias, "two relations in this FROM are named ",
              Quoted(name.table));
  error.At(second.place).AlsoAt(first.place, "the first is here");
  if (source != nullptr) {
    const Fix fix = WithAlias(*source, second, unused);
    const Fix joined = WithConditions(*source, fix, name.table, unused);
    if (joined.span != fix.span) error.Offer(joined.span, joined.replacement, joined.description);
    error.Offer(fix.span, fix.replacement, fix.description);
  }
  return error.Hint("give one of them another alias").ToStatus();
}

}  // namespace

Result<Relation> SqlPlanner::PlanFrom(const std::vector<ast::TableRefPtr>& tables, Binder* outer) {
  if (tables.empty()) return Builder::OneRow();
  if (tables.size() > 1 || tables[0]->As<ast::JoinedTable>()) resolver_->OpenTogether(tables);
  const OnExit restore([this, before = std::exchange(from_, tables)] { from_ = before; });
  ASSIGN_OR_RETURN(FromItem all, PlanTable(*tables[0], outer, outer));
  for (const ast::TableRefPtr& table : std::span(tables).subspan(1)) {
    ASSIGN_OR_RETURN(all, JoinWith(std::move(all), *table, {}, outer, outer));
  }
  return std::move(all.relation);
}

Result<SqlPlanner::FromItem> SqlPlanner::JoinWith(FromItem left, const ast::TableRef& right,
                                                  const JoinSpec& spec, Binder* outer,
                                                  Binder* preceding) {
  Binder left_scope =
      Builder(environment_, preceding).Scope(left.relation.names, {"FROM"}, {left.relation.plan});
  forbids_lateral_ = spec.type == JoinType::kRight || spec.type == JoinType::kFull ||
                     spec.pairing != ast::JoinPairing::kAll;
  ASSIGN_OR_RETURN(const FromItem item, PlanTable(right, outer, &left_scope));
  for (const Exposed& name : item.names) {
    const auto other = std::ranges::find_if(
        left.names, [&](const Exposed& e) { return Clash(e.name, name.name); });
    if (other == left.names.end()) continue;
    Qualifier unused = name.name;
    const auto is_taken = [&](const Exposed& e) {
      return EqualsIgnoreCase(e.name.table, unused.table);
    };
    for (int n = 2;
         std::ranges::any_of(left.names, is_taken) || std::ranges::any_of(item.names, is_taken);
         ++n)
      unused.table = Concat(name.name.table, n);
    const Status failure = DuplicateAlias(name.name, *name.written, *other->written, unused.table,
                                          notes_.source.get());
    if (environment_.trace == nullptr) return failure;
    environment_.trace->Report(failure);
    environment_.trace->has_failed_join = true;
  }
  if (spec.type != JoinType::kSemi && spec.type != JoinType::kAnti) Extend(&left.names, item.names);

  notes_.out_of_reach.push_back({OutOfReach::Why::kOutsideJoin, [=, this, tables = from_] {
                                   std::vector<SQLField> columns;
                                   AddPreceding(preceding, outer, &columns);
                                   for (const ast::TableRefPtr& table : tables)
                                     ListColumns(*table, &columns);
                                   return SQLSchema(std::move(columns));
                                 }});
  const OnExit forget([this] { notes_.out_of_reach.pop_back(); });
  const Builder builder(environment_, outer);
  Result<Relation> joined = builder.Join(left.relation, item.relation, spec, MayBeLateral(right));
  if (NameTrace* trace = environment_.trace; trace != nullptr && !joined.ok()) {
    trace->Report(WithSpan(joined.status(), right.span));
    trace->has_failed_join = true;
    joined = builder.Join(left.relation, item.relation, {}, true);
  }
  ASSIGN_OR_RETURN(left.relation, std::move(joined));
  return left;
}

void SqlPlanner::ListColumns(const ast::TableRef& table, std::vector<SQLField>* columns) {
  CheckStackDepth();
  if (const auto* joined = table.As<ast::JoinedTable>(); joined != nullptr && !table.alias) {
    ListColumns(*joined->first, columns);
    for (const ast::Join& join : joined->joins) ListColumns(*join.right, columns);
    return;
  }
  Result<Relation> relation = UnknownTable("");
  if (const auto* named = table.As<ast::NamedTable>()) relation = PlanNamed(named->name);
  if (const auto* file = table.As<ast::FileTable>()) relation = resolver_->OpenFile(file->path);
  if (relation.ok() && table.alias)
    relation = Builder::Alias(*relation, {.table = table.alias->text});
  if (!relation.ok()) return;
  Note(*relation, table, table.alias.has_value());
  Extend(columns, relation->names.fields());
}

std::shared_ptr<const RelationNote> SqlPlanner::Note(const Relation& relation,
                                                     const ast::TableRef& table, bool is_aliased) {
  auto note = std::make_shared<const RelationNote>(
      is_aliased ? RelationNote{table.alias->span, table.alias_span, table.column_aliases.size(),
                                relation.names}
                 : RelationNote{table.span, {}, 0, relation.names, table.stands_for_query});
  if (relation.names.num_fields() > 0)
    notes_.relations.insert_or_assign(relation.names.field(0).reach().relation, note);
  return note;
}

Result<Relation> SqlPlanner::PlanDerived(const ast::TableRef& table, Binder* outer,
                                         Binder* preceding) {
  const auto& derived = *table.As<ast::DerivedTable>();
  const bool has_bracket =
      !forbids_lateral_ && !derived.lateral && derived.query->span.begin > table.span.begin;
  notes_.out_of_reach.push_back({OutOfReach::Why::kNotLateral,
                                 [=] {
                                   std::vector<SQLField> columns;
                                   AddPreceding(preceding, outer, &columns);
                                   return SQLSchema(std::move(columns));
                                 },
                                 {table.span.begin, table.span.begin + (has_bracket ? 1 : 0)}});
  if (derived.lateral) notes_.out_of_reach.back().columns = [] { return SQLSchema(); };
  const OnExit forget([this] { notes_.out_of_reach.pop_back(); });
  ASSIGN_OR_RETURN(Relation rows,
                   Recover(Plan(*derived.query, derived.lateral ? preceding : outer)));
  if (table.alias) return rows;
  ASSIGN_OR_RETURN(rows, Builder::Alias(rows, {}));
  IndexTable(table, &rows);
  Note(rows, table, false);
  for (const SQLField& field : environment_.trace ? rows.names.fields() : std::vector<SQLField>())
    environment_.trace->unnamed[field.id()] = {field.reach().relation, table.span};
  return rows;
}

Result<SqlPlanner::FromItem> SqlPlanner::PlanTable(const ast::TableRef& table, Binder* outer,
                                                   Binder* preceding) {
  ASSIGN_OR_RETURN(FromItem item, PlanWholeTable(table, outer, preceding));
  if (table.sample) {
    ASSIGN_OR_RETURN(item.relation,
                     Builder(environment_, outer).Sample(item.relation, *table.sample));
  }
  return item;
}

Result<SqlPlanner::FromItem> SqlPlanner::PlanWholeTable(const ast::TableRef& table, Binder* outer,
                                                        Binder* preceding) {
  CheckStackDepth();
  FromItem item;
  if (const auto* joined = table.As<ast::JoinedTable>()) {
    ASSIGN_OR_RETURN(item, PlanTable(*joined->first, outer, preceding));
    for (const ast::Join& join : joined->joins) {
      const JoinSpec spec{join.type,    join.on,   join.using_columns,
                          join.natural, join.text, join.pairing};
      ASSIGN_OR_RETURN(
          item,
          WithSpan(JoinWith(std::move(item), *join.right, spec, outer, preceding), join.span));
    }
  } else if (table.As<ast::DerivedTable>() != nullptr) {
    ASSIGN_OR_RETURN(item.relation, PlanDerived(table, outer, preceding));
  } else {
    const auto open = [&] {
      if (const auto* named = table.As<ast::NamedTable>()) return PlanNamed(named->name);
      if (const auto* file = table.As<ast::FileTable>()) return resolver_->OpenFile(file->path);
      return PlanFunction(*table.As<ast::TableFunction>(), table, preceding);
    };
    ASSIGN_OR_RETURN(item.relation, Recover(WithSpan(open(), table.span), ImpliedName(table)));
    IndexTable(table, &item.relation);
    const auto written = Note(item.relation, table, false);
    const SQLSchema& names = item.relation.names;
    if (names.num_fields() > 0 && names.field(0).qualifier())
      item.names = {{*names.field(0).qualifier(), written}};
  }
  if (!table.alias) return item;
  const Qualifier alias{.table = table.alias->text,
                        .hides = item.names.size() == 1 ? item.names[0].name.table : ""};
  ASSIGN_OR_RETURN(
      Relation aliased,
      Recover(Builder::Alias(item.relation, alias, table.column_aliases), alias.table));
  if (NameIndex* index = environment_.index()) index->AddTableAlias(table, &aliased);
  return FromItem{aliased, {{alias, Note(aliased, table, true)}}};
}

SqlPlanner::VisibleCte* SqlPlanner::FindCte(const Name& name) {
  for (VisibleCte& visible : std::views::reverse(ctes_)) {
    const bool fits = visible.is_recurring
                          ? name.size() == 2 && EqualsIgnoreCase(name[0].text, "recurring")
                          : name.size() == 1;
    if (fits && EqualsIgnoreCase(visible.cte.name, name.back().text)) return &visible;
  }
  return nullptr;
}

void SqlPlanner::IndexTable(const ast::TableRef& table, Relation* rows) {
  NameIndex* const index = environment_.index();
  if (index == nullptr) return;
  const auto* named = table.As<ast::NamedTable>();
  const VisibleCte* cte = named != nullptr ? FindCte(named->name) : nullptr;
  if (cte != nullptr) *rows = WithOriginsOf(SQLSchema(cte->cte.fields), *rows);
  index->AddTable(table, cte != nullptr ? &cte->written : nullptr, rows);
}

Result<Relation> SqlPlanner::PlanNamed(const Name& name) {
  if (CursorScope* cursor = CursorIn(environment_, SpanOf(name))) {
    cursor->is_found = true;
    for (const VisibleCte& visible : std::views::reverse(ctes_)) {
      if (!visible.unready) cursor->ctes.push_back(visible.cte.name);
    }
  }
  if (VisibleCte* visible = FindCte(name)) {
    if (visible->unready) {
      return Error(ErrorCode::kInvalidQuery, Quoted(name[0].text), " cannot read itself here")
          .Hint("write it as: first rows UNION [ALL] a query that reads it, with no other clause")
          .ToStatus();
    }
    ++visible->reads;
    return Builder::ReadCte(visible->cte);
  }
  // A macro's body captures none of its caller's names.
  Result<Relation> table = environment_.macro != nullptr ? resolver_->OpenTable(name)
                                                         : resolver_->OpenTableOrFallback(name);
  if (table.ok() || name.size() > 1) return table;
  Diagnostic failure = Diagnostic::From(table.status());
  if (failure.code != ErrorCode::kUnknownTable || failure.source) return table;
  std::vector<Fix> fixes =
      Map(NearestNames(name[0].text, Map(ctes_, [](auto& own) { return own.cte.name; })),
          [&](const std::string& near) { return Fix{name[0].span, QuoteIfNeeded(near)}; });
  for (const Defining& cte : defining_) {
    if (!EqualsIgnoreCase(cte.name, name[0].text)) continue;
    failure.detail = "a CTE can read itself only after WITH RECURSIVE, in the last part of a UNION";
    if (!cte.first_name) continue;
    if (fixes.empty()) fixes = failure.fixes;
    fixes.push_back({cte.first_name->span, "RECURSIVE " + QuoteIfNeeded(cte.first_name->text),
                     "write WITH RECURSIVE"});
  }
  return WithFixes(failure.ToStatus(), fixes);
}

Result<Relation> SqlPlanner::PlanFunction(const ast::TableFunction& function,
                                          const ast::TableRef& table, Binder* preceding) {
  ASSIGN_OR_RETURN(auto expanded, PlanMacro(function, preceding));
  if (expanded) return std::move(*expanded);
  const auto& call = *function.call->As<syntax::Call>();
  const std::string name = FoldCase(call.name.text);
  const syntax::NodeList& args = function.call->args;
  const Builder builder(environment_, preceding);
  // As in PostgreSQL, the alias of a function of one column names that column too.
  const std::string column = table.alias ? table.alias->text : name;
  const auto unnest = [&](const syntax::NodeList& lists) -> Result<Relation> {
    ASSIGN_OR_RETURN(Relation rows, builder.Unnest(lists, column, function.with_ordinality));
    // The alias then hides the function's name.
    return table.alias ? Builder::Alias(rows, {.table = name}) : std::move(rows);
  };
  const bool is_built_in = !resolver_->HasUserFunction(name);
  if (is_built_in && (name == "unnest" || name == "explode") && !args.empty()) {
    return unnest(args);
  }
  if (is_built_in && (name == "json_each" || name == "json_tree"))
    return JsonRows(builder, function.call, name, function.with_ordinality);

  Binder scope = builder.Scope({}, {"a table function"});
  const bool is_series = is_built_in && (name == "range" || name == "generate_series");
  // Without binding it first, which would double the work with each level of such subqueries.
  if (is_series && HasSubquery(function.call)) return unnest({function.call});
  std::vector<Value> arguments;
  std::map<std::string, Value> options;
  for (size_t i = 0; i < args.size(); ++i) {
    ASSIGN_OR_RETURN(const ExprPtr argument, scope.Bind(args[i]));
    if (is_series && (LiteralOf(argument) == nullptr || function.with_ordinality)) {
      return unnest({function.call});
    }
    ASSIGN_OR_RETURN(const Value value, scope.BindConstant(args[i]));
    if (call.argument_names.empty() || call.argument_names[i].text.empty()) {
      arguments.push_back(value);
    } else {
      options.insert_or_assign(FoldCase(call.argument_names[i].text), value);
    }
  }
  if (function.with_ordinality)
    return Error(ErrorCode::kNotSupported, name, " does not take WITH ORDINALITY").ToStatus();
  ASSIGN_OR_RETURN(Relation rows, resolver_->CallTableFunction(call.name, arguments, options));
  if (is_built_in && (name == "query" || name == "query_table"))
    RETURN_IF_ERROR(CheckNoCteIsMeant(rows.plan));
  if (!is_series) return rows;
  return Builder::Alias(rows, {.table = name}, Name{{column}});
}

// A name in text is looked up among the tables only, but its writer may have meant a CTE.
Status SqlPlanner::CheckNoCteIsMeant(const PlanPtr& plan) const {
  Status status;
  VisitEverything(plan, [&](const PlanNode& node) {
    const auto* scan = node.As<plan::Scan>();
    const auto* alias = node.As<plan::Alias>();
    const auto source = scan != nullptr ? scan->source : alias != nullptr ? alias->view : nullptr;
    if (source == nullptr || !source->is_in_catalog()) return;
    for (const VisibleCte& visible : ctes_) {
      if (!EqualsIgnoreCase(visible.cte.name, source->name.table)) continue;
      status &= Error(ErrorCode::kInvalidQuery, Quoted(visible.cte.name),
                      " is both a table and a CTE, and a name in text can only mean the table")
                    .Hint("give the CTE another name")
                    .ToStatus();
    }
  });
  return status;
}

}  // namespace bowstring
