// Calling code that the program has supplied.
#pragma once

#include <string_view>

#include "common/error.h"
#include "runtime/cancellation.h"

namespace bowstring {

// `who` is such as `function "f"`.
Status ExtensionFailed(std::string_view who, const Status& cause);

// For code that returned without a failure, but broke its contract.
template <typename... Parts>
Status ExtensionMisbehaved(std::string_view who, const Parts&... what) {
  return Error(ErrorCode::kExtensionFailed, who, " ", what...).ToStatus();
}

// No status of the program's own gets further, as the engine would act on some codes.
template <typename Body>
auto CallExtension(std::string_view who, Body&& body) -> decltype(body()) {
  // It may call back into the library, which is then not working for this query.
  const CurrentQuery none(nullptr);
  auto outcome = Guarded(std::forward<Body>(body));
  if (outcome.ok()) return outcome;
  return ExtensionFailed(who, arrow::ToStatus(outcome));
}

}  // namespace bowstring
