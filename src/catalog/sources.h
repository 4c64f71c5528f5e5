// Where a plan's rows come from: noting it, and finding what the session calls that now.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "plan/table_source.h"

namespace bowstring {

Relation ScanOf(TablePtr table, TableSource source);

// A copy of a frame's rows, under the name of its view.
Result<Relation> ViewOf(const Relation& frame, const TableEntry& view);

// `function` is null for one that is built in.
TableSource CallOf(const std::string& name, std::shared_ptr<const TableFunction> function,
                   const std::vector<Value>& arguments,
                   const std::map<std::string, Value>& options);

// A table or view of the session, and its names for the columns of a scan's table.
struct NamedData {
  Qualifier name;
  std::vector<std::string> columns;
};

// What in the session has the very data that the scan reads, by preference under the scan's name.
std::optional<NamedData> FindName(const Catalog& catalog, const plan::Scan& scan);

// Whether the name of a DataFrame's view still stands for the same frame.
bool IsCurrentView(const Catalog& catalog, const TableSource& view);

std::vector<std::string> PathsOf(const FileSource& files);

// The files' path as a string literal, or their paths as a list.
std::string PathsText(const std::vector<std::string>& paths);
std::string PathsText(const FileSource& files);

}  // namespace bowstring
