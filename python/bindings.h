// The parts of bowstring._native, which _native.pyi describes.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include <bowstring/file_options.h>
#include <bowstring/lineage.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "interpreter.h"

namespace bowstring::python {

void BindExpr(nb::module_& module);
void BindFrame(nb::module_& module);
void BindSteps(nb::module_& module, nb::class_<DataFrame>& frame);
void BindRows(nb::module_& module);
void BindTextArray(nb::module_& module);
void BindSession(nb::module_& module);
void BindStages(nb::module_& module);

using Names = std::vector<std::string>;

// Each option is its values and their names.
using Options = std::map<std::string, std::pair<Names, Names>>;

inline FileOptions ImportOptions(const Options& given) {
  FileOptions options;
  for (const auto& [name, option] : given)
    std::tie(options[name].values, options[name].names) = option;
  return options;
}

inline std::string ImportPath(const nb::bytes& path) { return {path.c_str(), path.size()}; }

inline nb::dict SourcesByName(const std::vector<ColumnLineage>& columns) {
  nb::dict lineage;
  for (const ColumnLineage& column : columns) {
    nb::list sources;
    for (const SourceColumn& source : column.sources) sources.append(Text(source.ToString()));
    lineage[Text(column.name)] = sources;
  }
  return lineage;
}

inline std::vector<SelectItem> Items(const std::vector<Expr>& exprs) {
  return {exprs.begin(), exprs.end()};
}

}  // namespace bowstring::python
