// The forms that reach into JSON.
#pragma once

#include <string>

#include "binder/builder.h"

namespace bowstring {

// `document.key`. Unlike a struct's field, a key matches only in its exact case.
Result<Reference> AccessJsonKey(const Reference& document, const Identifier& key);
Result<Reference> AccessJsonKeys(Reference document, NameParts keys);

// json_each or json_tree in FROM: a row for each struct of the call's list, with its fields.
Result<Relation> JsonRows(const Builder& builder, const syntax::NodePtr& call,
                          const std::string& name, bool with_ordinality);

}  // namespace bowstring
