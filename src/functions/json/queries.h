// Several calls on one document, as one call.
#pragma once

#include <string_view>

namespace bowstring::json {

// The function f(document, calls). `calls` is a constant struct with a field for each call. That
// field is a struct too: the name of a function whose id is kJsonExtract or kJsonQuery, then the
// paths of any json_extract calls that give its document, the innermost first, then its own path.
// The result has a field for each call. It is NULL if the document is NULL or is not JSON, so the
// function never fails.
inline constexpr std::string_view kSharedQueries = "json queries";

}  // namespace bowstring::json
