// A CatalogProvider under its name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bowstring/sql_schema.h"
#include "tables/provided_table.h"

namespace bowstring {

struct ProvidedCatalog {
  struct Table {
    Qualifier name;
    ProviderPtr provider;
  };

  // Matches in any case. Nothing if there is no such table.
  Result<std::optional<Table>> Find(const Qualifier& wanted) const;
  Result<std::vector<Qualifier>> List() const;

  std::string name;
  std::shared_ptr<CatalogProvider> provider;
};

}  // namespace bowstring
