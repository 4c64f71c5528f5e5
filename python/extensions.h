// The engine's extension points, on Python callables. bowstring/_extensions.py and _sources.py make
// those of the user's objects, and check what they return.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <bowstring/functions.h>
#include <bowstring/table_provider.h>

#include "capsules.h"

namespace bowstring::python {

// `next()` gives a batch, or None at the end.
ReaderPtr MakeReader(nb::handle schema, nb::object next);

// `scan(columns, filters, limit)` gives a function for each partition, and that gives the
// arguments of MakeReader.
std::shared_ptr<TableProvider> MakeProvider(nb::handle schema, nb::object scan,
                                            std::optional<int64_t> rows);

// `find(schema, table)` gives a provider or None, and `list()` pairs of those names.
std::shared_ptr<CatalogProvider> MakeCatalog(nb::object find, nb::object list);

// `evaluate(batch)` gives an array.
decltype(ScalarFunction::evaluate) MakeEvaluate(nb::object evaluate);

// `make()` gives an object with `update(batch)`, `merge(other)` and `finish()`.
decltype(AggregateFunction::make_state) MakeStateFactory(nb::object make);

// `open(positional, named)` gives a provider.
TableFunction MakeTableFunction(nb::object open);

// A provider as Python holds it.
struct Provider {
  std::shared_ptr<TableProvider> table;
};

}  // namespace bowstring::python
