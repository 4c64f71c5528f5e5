// What ALTER does to the catalog.
#include <utility>

#include "catalog/catalog.h"

namespace bowstring {

Status Catalog::Rename(const Name& table, ast::ObjectKind kind, const Identifier& new_name) {
  ASSIGN_OR_RETURN(const Qualifier old_name, LocateToDrop(kind, table));
  Qualifier name = old_name;
  name.table = new_name.text;
  const Key old_key = KeyOf(old_name);
  Key key = KeyOf(name);
  if (key != old_key) RETURN_IF_ERROR(IsFree(name, ast::OnConflict::kFail, new_name.span));
  const std::scoped_lock lock(mutex_);
  if (key != old_key) RETURN_IF_ERROR(CheckAddable(name, ast::OnConflict::kFail, new_name.span));
  // Moving the entry allocates nothing, and so cannot fail half-way.
  auto entry = tables_.extract(old_key);
  if (entry.empty()) return ChangedMeanwhile();
  entry.key() = std::move(key);
  entry.mapped().name = std::move(name);
  tables_.insert(std::move(entry));
  return Status::OK();
}

Status Catalog::Replace(const Qualifier& name, const std::shared_ptr<MemoryTable>& old_table,
                        std::shared_ptr<MemoryTable> new_table) {
  const std::scoped_lock lock(mutex_);
  const auto entry = tables_.find(KeyOf(name));
  auto* table = entry != tables_.end()
                    ? std::get_if<std::shared_ptr<MemoryTable>>(&entry->second.content)
                    : nullptr;
  if (table == nullptr || *table != old_table) return ChangedMeanwhile();
  *table = std::move(new_table);
  return Status::OK();
}

}  // namespace bowstring
