// A session's tables, as one statement sees them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/directory.h"
#include "logical/builder/binder.h"
#include "logical/catalog.h"

namespace bowstring {

class SessionCatalog : public Catalog {
 public:
  SessionCatalog(const Directory& directory, BindContext context)
      : directory_(directory), context_(std::move(context)) {}

  Result<Relation> OpenTable(NameParts name) override;
  Result<Relation> OpenFile(const std::string& path) override;
  Result<Relation> CallTableFunction(const std::string& name, const std::vector<Value>& arguments,
                                     const std::map<std::string, Value>& options) override;

  Result<Relation> Open(const TableEntry& entry);

 private:
  Result<Relation> ExpandView(const Qualifier& name, const SqlView& view);
  Result<Relation> InformationSchema(const std::string& table);  // listings.cc

  const Directory& directory_;
  BindContext context_;
  std::vector<Qualifier> expanding_;
  // So that a file which a statement names twice is opened once.
  std::map<std::string, ProviderPtr> opened_;
};

// Qualified by the file's stem.
Result<Relation> ScanFile(const std::string& path, const Result<ProviderPtr>& provider);

}  // namespace bowstring
