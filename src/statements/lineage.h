// What a session can say of a query: its plan and its lineage, as text, rows or pictures.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bowstring/lineage.h"
#include "statements/session.h"

namespace bowstring {

// The sources of some of the plan's columns.
std::vector<std::vector<SourceColumn>> TraceSources(const Session& session, const PlanPtr& plan,
                                                    const std::vector<SQLField>& columns);

Result<std::vector<ColumnLineage>> LineageOf(const Session& session, const Relation& relation);

// `schema` is the relation's output. Each field's metadata gains its sources.
std::shared_ptr<arrow::Schema> WithLineage(const arrow::Schema& schema, const Session& session,
                                           const Relation& relation);

Result<std::string> DrawOptimized(const Session& session, const Relation& relation);

// The result of EXPLAIN.
Result<Relation> Explanation(const Session& session, const Relation& relation,
                             const ast::Explain& explain);

}  // namespace bowstring
