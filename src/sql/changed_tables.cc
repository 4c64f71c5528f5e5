// The table that a statement changes, as a relation beside those that the statement reads.
#include <utility>

#include "binder/advice/name_index.h"
#include "common/collections.h"
#include "sql/planner.h"

namespace bowstring {

Result<Relation> SqlPlanner::NameTarget(const Relation& scan, const Name& name,
                                        const std::optional<Identifier>& alias) {
  const ast::TableRef table{.node = ast::NamedTable{name},
                            .alias = alias,
                            .span = SpanOf(name),
                            .alias_span = alias ? alias->span : Span()};
  Relation target = scan;
  NameIndex* const index = environment_.index();
  if (index != nullptr) index->AddTarget(table, &target);
  if (alias) {
    ASSIGN_OR_RETURN(target,
                     Builder::Alias(target, {.table = alias->text, .hides = name.back().text}));
    if (index != nullptr) index->AddTableAlias(table, &target);
  }
  Note(target, table, alias.has_value());
  return target;
}

Result<Relation> SqlPlanner::JoinToTarget(const Relation& target,
                                          std::span<const ast::TableRefPtr> tables) {
  const OnExit restore([this, before = std::exchange(from_, tables)] { from_ = before; });
  FromItem all{target};
  if (target.names.num_fields() > 0) {
    const SQLField& column = target.names.field(0);
    all.names = {{*column.qualifier(), notes_.RelationOf(column)}};
  }
  for (const ast::TableRefPtr& table : tables) {
    ASSIGN_OR_RETURN(all, JoinWith(std::move(all), *table, {}, nullptr, nullptr));
  }
  return std::move(all.relation);
}

}  // namespace bowstring
