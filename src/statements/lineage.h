// The sources of a query's columns, under the names that they have in a session.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bowstring/lineage.h"
#include "plan/lineage.h"
#include "statements/session.h"

namespace bowstring {

// A SourceNamer.
std::optional<SourceNames> NameSource(const Catalog& catalog, const plan::Scan& scan);

// The relation's output, even if the session would refuse it for names that clash.
Result<std::shared_ptr<arrow::Schema>> DistinctColumns(const Session& session,
                                                       const Relation& relation);

// The sources of some of the plan's columns.
std::vector<std::vector<SourceColumn>> TraceSources(const Session& session, const PlanPtr& plan,
                                                    const std::vector<SQLField>& columns);

Result<std::vector<ColumnLineage>> LineageOf(const Session& session, const Relation& relation);

// `schema` is the relation's output. Each field's metadata gains its sources.
std::shared_ptr<arrow::Schema> WithLineage(const arrow::Schema& schema, const Session& session,
                                           const Relation& relation);

std::vector<std::string> SourceTexts(const std::vector<SourceColumn>& sources);

}  // namespace bowstring
