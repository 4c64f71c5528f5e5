// A project's lineage as text. docs/project-lineage.md describes each format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/collections.h"
#include "common/json_text.h"
#include "tools/lineage/graph.h"

namespace bowstring::lineage {

std::string ToJson(const Graph& graph);
std::string ToOpenLineage(const Graph& graph);
std::string ToDot(const Graph& graph);
std::string ToHtml(const Graph& graph);

// The files in page/ as one text, which the build makes. `@DATA@` stands for the graph.
std::string_view PageTemplate();

// An array of the JSON texts that `write` gives, each after `separator`.
template <typename Range, typename Write>
std::string JsonArray(const Range& items, const Write& write, const std::string& separator = "") {
  if (std::empty(items)) return "[]";
  return "[" + separator +
         JoinTexts(Map(items, write), separator.empty() ? ", " : "," + separator) + "]";
}

inline const char* JsonBool(bool value) { return value ? "true" : "false"; }

inline std::string JsonStringOrNull(std::string_view text) {
  return text.empty() ? "null" : JsonString(text);
}

}  // namespace bowstring::lineage
