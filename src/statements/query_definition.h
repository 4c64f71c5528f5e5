// What a query is made of, as plain data, and binding it.
#pragma once

#include <variant>
#include <vector>

#include "binder/frame_steps.h"
#include "catalog/catalog_resolver.h"
#include "syntax/query.h"

namespace bowstring {

struct QueryDefinition {
  // A query in SQL, a table or view, some files, or a DataFrame's step over `inputs`.
  std::variant<ast::QueryPtr, Name, SourcePtr, FrameStep> body;
  Environment environment;
  std::vector<BoundQuery> inputs{};
  // Filled in by BindQuery. With them the query can be bound again without its session, which a
  // view must not keep alive.
  ResolvedNames names{};
};

// The result keeps the definition if a retry may need it.
Result<BoundQuery> BindQuery(QueryDefinition definition, CatalogResolver* resolver);

}  // namespace bowstring
