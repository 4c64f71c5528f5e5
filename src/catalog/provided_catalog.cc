#include "catalog/provided_catalog.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "runtime/extension.h"

namespace bowstring {

Result<std::optional<ProvidedCatalog::Table>> ProvidedCatalog::Find(const Qualifier& wanted) const {
  const auto ask = [&](const Qualifier& table) -> Result<std::optional<Table>> {
    ASSIGN_OR_RETURN(ProviderPtr found, CallExtension("catalog " + Quoted(name), [&] {
                       return provider->FindTable({table.schema, table.table});
                     }));
    return found ? std::optional(Table{table, std::move(found)}) : std::nullopt;
  };
  ASSIGN_OR_RETURN(auto as_written, ask(wanted));
  if (as_written) return as_written;
  ASSIGN_OR_RETURN(std::vector<Qualifier> alike, List());
  std::erase_if(alike, [&](const Qualifier& table) {
    return !EqualsIgnoreCase(table.schema, wanted.schema) ||
           !EqualsIgnoreCase(table.table, wanted.table);
  });
  if (alike.size() != 1 || alike[0] == wanted) return std::nullopt;
  return ask(alike[0]);
}

Result<std::vector<Qualifier>> ProvidedCatalog::List() const {
  ASSIGN_OR_RETURN(const auto tables, CallExtension("catalog " + Quoted(name),
                                                    [&] { return provider->ListTables(); }));
  return Map(tables, [&](const auto& table) { return Qualifier{name, table.schema, table.table}; });
}

}  // namespace bowstring
