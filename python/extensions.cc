#include "extensions.h"

#include <arrow/record_batch.h>

#include "bindings.h"

namespace bowstring::python {
namespace {

using ProviderPtr = std::shared_ptr<TableProvider>;

nb::list ExportAll(const std::vector<ScalarPtr>& scalars) {
  nb::list values;
  for (const ScalarPtr& scalar : scalars) values.append(Export(scalar));
  return values;
}

ProviderPtr ProviderOf(const nb::object& provider) {
  return provider.is_none() ? nullptr : nb::cast<Provider>(provider).table;
}

class PythonReader : public arrow::RecordBatchReader {
 public:
  PythonReader(SchemaPtr schema, Shared next)
      : schema_(std::move(schema)), next_(std::move(next)) {}

  SchemaPtr schema() const override { return schema_; }

  arrow::Status ReadNext(BatchPtr* batch) override {
    return WithPython([&] {
      const nb::object next = Invoke(next_);
      *batch = next.is_none() ? nullptr : ImportBatch(next);
    });
  }

 private:
  SchemaPtr schema_;
  Shared next_;
};

TableProvider::Partition MakePartition(nb::object open) {
  return [function = Share(std::move(open))] {
    return FromPython([&] {
      const nb::object rows = Invoke(function);
      return MakeReader(nb::object(rows[0]), rows[1]);
    });
  };
}

class PythonProvider : public TableProvider {
 public:
  PythonProvider(SchemaPtr schema, Shared scan, std::optional<int64_t> rows)
      : schema_(std::move(schema)), scan_(std::move(scan)), rows_(rows) {}

  SchemaPtr schema() const override { return schema_; }
  TableStatistics statistics() const override { return {.rows = rows_}; }

  arrow::Result<std::vector<Partition>> ScanPartitions(const ScanRequest& request) const override {
    return FromPython([&] {
      nb::list filters;
      for (const ColumnFilter& filter : request.filters) {
        filters.append(nb::make_tuple(filter.column, Export(filter.min), Export(filter.max),
                                      ExportAll(filter.one_of), filter.keeps_nulls));
      }
      std::vector<Partition> partitions;
      for (const nb::handle open :
           Invoke(scan_, nb::make_tuple(request.columns, filters, request.limit)))
        partitions.push_back(MakePartition(nb::borrow(open)));
      return partitions;
    });
  }

 private:
  SchemaPtr schema_;
  Shared scan_;
  std::optional<int64_t> rows_;
};

class PythonCatalog : public CatalogProvider {
 public:
  PythonCatalog(Shared find, Shared list) : find_(std::move(find)), list_(std::move(list)) {}

  arrow::Result<ProviderPtr> FindTable(const TableName& name) const override {
    return FromPython(
        [&] { return ProviderOf(Invoke(find_, nb::make_tuple(name.schema, name.table))); });
  }

  arrow::Result<std::vector<TableName>> ListTables() const override {
    return FromPython([&] {
      std::vector<TableName> names;
      for (const nb::handle pair : Invoke(list_))
        names.push_back({nb::cast<std::string>(pair[0]), nb::cast<std::string>(pair[1])});
      return names;
    });
  }

 private:
  Shared find_;
  Shared list_;
};

class PythonState : public AggregateState {
 public:
  // The factory has no way to fail, so its failure is that of the first use.
  explicit PythonState(arrow::Result<Shared> state) : state_(std::move(state)) {}

  arrow::Status Update(const arrow::RecordBatch& rows) override {
    ARROW_RETURN_NOT_OK(state_);
    return WithPython([&] { Invoke(Method("update"), nb::make_tuple(Export(rows))); });
  }

  arrow::Status Merge(const AggregateState& other) override {
    const auto& theirs = static_cast<const PythonState&>(other).state_;
    ARROW_RETURN_NOT_OK(state_.status() & theirs.status());
    return WithPython([&] { Invoke(Method("merge"), nb::make_tuple(nb::handle(theirs->get()))); });
  }

  arrow::Result<ScalarPtr> Finish() const override {
    ARROW_RETURN_NOT_OK(state_);
    return FromPython([&] { return ImportScalar(Invoke(Method("finish"))); });
  }

 private:
  Shared Method(const char* name) const { return Share(nb::getattr(state_->get(), name)); }

  arrow::Result<Shared> state_;
};

}  // namespace

ReaderPtr MakeReader(nb::handle schema, nb::object next) {
  return std::make_shared<PythonReader>(ImportSchema(schema), Share(std::move(next)));
}

ProviderPtr MakeProvider(nb::handle schema, nb::object scan, std::optional<int64_t> rows) {
  return std::make_shared<PythonProvider>(ImportSchema(schema), Share(std::move(scan)), rows);
}

std::shared_ptr<CatalogProvider> MakeCatalog(nb::object find, nb::object list) {
  return std::make_shared<PythonCatalog>(Share(std::move(find)), Share(std::move(list)));
}

decltype(ScalarFunction::evaluate) MakeEvaluate(nb::object evaluate) {
  return [function = Share(std::move(evaluate))](const arrow::RecordBatch& rows) {
    return FromPython([&] { return ImportArray(Invoke(function, nb::make_tuple(Export(rows)))); });
  };
}

decltype(AggregateFunction::make_state) MakeStateFactory(nb::object make) {
  return [function = Share(std::move(make))] {
    return std::make_unique<PythonState>(FromPython([&] { return Share(Invoke(function)); }));
  };
}

TableFunction MakeTableFunction(nb::object open) {
  return [function = Share(std::move(open))](const Parameters& arguments) {
    return FromPython([&] {
      nb::dict named;
      for (const auto& [name, value] : arguments.named) named[Text(name)] = Export(value);
      return ProviderOf(Invoke(function, nb::make_tuple(ExportAll(arguments.positional), named)));
    });
  };
}

}  // namespace bowstring::python
