// What a plan remembers of where its rows come from, for lineage and for writing it as SQL.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bowstring/lineage.h"
#include "bowstring/sql_schema.h"
#include "common/default_names.h"
#include "vector/value.h"

namespace bowstring {

class FileSource;

// The shortest name that means this table of the session.
inline std::vector<std::string> ShortestName(const Qualifier& table) {
  if (table.catalog != kDefaultCatalog) return {table.catalog, table.schema, table.table};
  if (table.schema != kDefaultSchema) return {table.schema, table.table};
  return {table.table};
}

struct TableSource {
  // The table's own name, whatever its alias. Only a table or view of the session has a catalog.
  Qualifier name;
  // The provider, table function or view's frame. It tells whether a name still means the same.
  std::shared_ptr<const void> content;
  std::shared_ptr<const FileSource> files;

  // For a call of the table function `name.table`.
  bool is_call = false;
  std::vector<Value> arguments;
  std::map<std::string, Value> options;

  // For data without a name: the first view that it is the whole of, and that view's columns.
  std::optional<Qualifier> view;
  std::vector<std::string> view_columns;

  // For the rows of a cached frame: where each column came from.
  std::vector<std::vector<SourceColumn>> cached_from;
  // Whether that frame was sorted, so that later steps keep its order.
  bool is_sorted = false;

  // The positions of the columns of the table's PRIMARY KEY, if it has one.
  std::vector<int> primary_key;

  bool is_in_catalog() const { return !name.catalog.empty(); }
};

}  // namespace bowstring
