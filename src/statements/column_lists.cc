#include "statements/column_lists.h"

#include <numeric>
#include <unordered_set>

#include <arrow/type.h>

#include "binder/advice/rewrites.h"
#include "binder/advice/select_list.h"
#include "binder/lookup.h"
#include "common/collections.h"
#include "common/suggestions.h"

namespace bowstring {
namespace {

Status Repeated(const Identifier& name) {
  return Error(ErrorCode::kDuplicateColumn, "column ", Quoted(name.text),
               " is given more than once")
      .At(name.span)
      .ToStatus();
}

// For a column that is listed twice, the ones that are not listed.
std::vector<Fix> UnlistedColumns(const arrow::Schema& table, const Name& listed, Span span) {
  const std::vector<std::string> names = Texts(listed);
  std::vector<Fix> fixes;
  for (const auto& field : table.fields()) {
    if (!span.empty() && fixes.size() < kMostSuggestions &&
        !ContainsIgnoreCase(names, field->name()))
      fixes.push_back({span, QuoteIfNeeded(field->name())});
  }
  return fixes;
}

}  // namespace

Status CheckDistinct(const Name& columns) {
  std::unordered_set<std::string> seen;
  for (const Identifier& name : columns) {
    if (!seen.insert(name.text).second) return Repeated(name);
  }
  return Status::OK();
}

Name ColumnNames(const Relation& relation) {
  Name names =
      Map(relation.Visible(), [](const SQLField& field) { return Identifier{field.name()}; });
  if (relation.written == nullptr) return names;
  for (const SelectList::Item& item : relation.written->items) {
    for (size_t i = item.first; i < item.end; ++i) names[i].span = item.span;
  }
  return names;
}

Result<std::vector<int>> FindTargets(const arrow::Schema& table, const Name& columns,
                                     NameTrace* trace) {
  if (columns.empty()) {
    std::vector<int> all(table.num_fields());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  const SQLSchema scope = SQLSchema::FromArrow(table);
  std::unordered_set<int> seen;
  return FindEach(columns, trace, [&](const Identifier& name) -> Result<int> {
    ASSIGN_OR_RETURN(const int index, FindColumn(scope, {&name, 1}));
    if (seen.insert(index).second) return index;
    return WithFixes(Repeated(name), UnlistedColumns(table, columns, name.span));
  });
}

}  // namespace bowstring
