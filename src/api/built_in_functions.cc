// The public list of functions.
#include "binder/binder.h"
#include "bowstring/functions.h"
#include "functions/registry.h"

namespace bowstring {

std::vector<FunctionInfo> BuiltInFunctions() {
  std::vector<FunctionInfo> functions;
  const auto add = [&](const FunctionDoc& doc, bool is_special_form) {
    const std::vector<std::string_view> names = doc.AllNames();
    functions.push_back({{names.begin(), names.end()},
                         std::string(doc.signature),
                         std::string(doc.description),
                         is_special_form});
  };
  for (const FunctionEntry& entry : FunctionRegistry::BuiltIn().entries()) add(entry.doc, false);
  for (const FunctionDoc& doc : Binder::SpecialFormDocs()) add(doc, true);
  return functions;
}

}  // namespace bowstring
