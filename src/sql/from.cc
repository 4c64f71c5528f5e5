// Planning FROM: tables, their aliases, and joins.
#include <ranges>

#include "common/collections.h"
#include "sql/planner.h"

namespace bowstring {
namespace {

// Only tables of different schemas, without aliases, may share a name.
bool Clash(const Qualifier& a, const Qualifier& b) {
  if (!EqualsIgnoreCase(a.table, b.table)) return false;
  return a.schema.empty() || b.schema.empty() || (a.schema == b.schema && a.catalog == b.catalog);
}

bool MayBeLateral(const ast::TableRef& table) {
  if (const auto* derived = table.As<ast::DerivedTable>()) return derived->lateral;
  if (const auto* joined = table.As<ast::JoinedTable>()) {
    return MayBeLateral(*joined->first) ||
           std::ranges::any_of(joined->joins, [](auto& join) { return MayBeLateral(*join.right); });
  }
  return table.As<ast::TableFunction>() != nullptr;
}

}  // namespace

Result<Relation> SqlPlanner::PlanFrom(const std::vector<ast::TableRefPtr>& tables, Binder* outer) {
  if (tables.empty()) return Builder::OneRow();
  ASSIGN_OR_RETURN(FromItem all, PlanTable(*tables[0], outer, outer));
  for (const ast::TableRefPtr& table : std::span(tables).subspan(1)) {
    ASSIGN_OR_RETURN(all, JoinWith(std::move(all), *table, {}, outer, outer));
  }
  return all.relation;
}

Result<SqlPlanner::FromItem> SqlPlanner::JoinWith(FromItem left, const ast::TableRef& right,
                                                  const JoinSpec& spec, Binder* outer,
                                                  Binder* preceding) {
  Binder left_scope = Builder(environment_, preceding).Scope(left.relation.names, {"FROM"});
  ASSIGN_OR_RETURN(const FromItem item, PlanTable(right, outer, &left_scope));
  for (const Exposed& name : item.names) {
    const auto other = std::ranges::find_if(
        left.names, [&](const Exposed& e) { return Clash(e.name, name.name); });
    if (other == left.names.end()) continue;
    return Error(ErrorCode::kDuplicateAlias, "two relations in this FROM are named ",
                 Quoted(name.name.table))
        .At(name.span)
        .AlsoAt(other->span, "the first is here")
        .Hint("give one of them another alias")
        .ToStatus();
  }
  if (spec.type != JoinType::kSemi && spec.type != JoinType::kAnti) Extend(&left.names, item.names);
  ASSIGN_OR_RETURN(
      left.relation,
      Builder(environment_, outer).Join(left.relation, item.relation, spec, MayBeLateral(right)));
  return left;
}

Result<SqlPlanner::FromItem> SqlPlanner::PlanTable(const ast::TableRef& table, Binder* outer,
                                                   Binder* preceding) {
  FromItem item;
  if (const auto* joined = table.As<ast::JoinedTable>()) {
    ASSIGN_OR_RETURN(item, PlanTable(*joined->first, outer, preceding));
    for (const ast::Join& join : joined->joins) {
      const JoinSpec spec{join.type, join.on, join.using_columns, join.natural};
      ASSIGN_OR_RETURN(
          item,
          WithSpan(JoinWith(std::move(item), *join.right, spec, outer, preceding), join.span));
    }
  } else if (const auto* derived = table.As<ast::DerivedTable>()) {
    ASSIGN_OR_RETURN(item.relation, Plan(*derived->query, derived->lateral ? preceding : outer));
    if (!table.alias) {
      ASSIGN_OR_RETURN(item.relation, Builder::Alias(item.relation, {}));
    }
  } else {
    const auto open = [&] {
      if (const auto* named = table.As<ast::NamedTable>()) return PlanNamed(named->name);
      if (const auto* file = table.As<ast::FileTable>()) return catalog_->OpenFile(file->path);
      return PlanFunction(*table.As<ast::TableFunction>(), table, preceding);
    };
    ASSIGN_OR_RETURN(item.relation, WithSpan(open(), table.span));
    const SQLSchema& names = item.relation.names;
    if (names.num_fields() > 0 && names.field(0).qualifier())
      item.names = {{*names.field(0).qualifier(), table.span}};
  }
  if (!table.alias) return item;
  const Qualifier alias{.table = table.alias->text,
                        .hides = item.names.size() == 1 ? item.names[0].name.table : ""};
  ASSIGN_OR_RETURN(const Relation aliased,
                   Builder::Alias(item.relation, alias, table.column_aliases));
  return FromItem{aliased, {{alias, table.alias->span}}};
}

Result<Relation> SqlPlanner::PlanNamed(const Name& name) {
  for (VisibleCte& visible : std::views::reverse(ctes_)) {
    if (name.size() > 1 || !EqualsIgnoreCase(visible.cte.name, name[0].text)) continue;
    if (visible.unready) {
      return Error(ErrorCode::kInvalidQuery, Quoted(name[0].text), " cannot read itself here")
          .Hint("write it as: first rows UNION [ALL] a query that reads it, with no other clause")
          .ToStatus();
    }
    ++visible.reads;
    return Builder::ReadCte(visible.cte);
  }
  return catalog_->OpenTable(name);
}

Result<Relation> SqlPlanner::PlanFunction(const ast::TableFunction& function,
                                          const ast::TableRef& table, Binder* preceding) {
  const auto& call = *function.call->As<syntax::Call>();
  const std::string name = FoldCase(call.name.text);
  const syntax::NodeList& args = function.call->args;
  const Builder builder(environment_, preceding);
  // As in PostgreSQL, the alias of a function of one column names that column too.
  const std::string column = table.alias ? table.alias->text : name;
  const bool is_built_in = !catalog_->HasUserFunction(name);
  if (is_built_in && (name == "unnest" || name == "explode") && !args.empty()) {
    return builder.Unnest(args, column, function.with_ordinality);
  }

  Binder scope = builder.Scope({}, {"a table function"});
  const bool is_series = is_built_in && (name == "range" || name == "generate_series");
  std::vector<Value> arguments;
  std::map<std::string, Value> options;
  for (size_t i = 0; i < args.size(); ++i) {
    ASSIGN_OR_RETURN(const ExprPtr argument, scope.Bind(args[i]));
    if (is_series && (LiteralOf(argument) == nullptr || function.with_ordinality)) {
      return builder.Unnest({function.call}, column, function.with_ordinality);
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
  ASSIGN_OR_RETURN(const Relation rows, catalog_->CallTableFunction(name, arguments, options));
  return is_series ? Builder::Alias(rows, {.table = name}, Name{{column}}) : rows;
}

}  // namespace bowstring
