// Making several overloads of one kernel.
#pragma once

#include <vector>

#include "functions/registry.h"

namespace bowstring {

// The function, and overloads that leave out its last arguments, which then have these values.
[[gnu::cold]] std::vector<BoundFunction> WithDefaults(const BoundFunction& function,
                                                      const std::vector<Value>& defaults);

// Chooses among the second overloads if the first argument is a BLOB. No other type converts to
// reach them, as a UUID would, whose text the caller may well have meant.
[[gnu::cold]] FunctionBinder OfTextOrBlob(std::vector<BoundFunction> of_text,
                                          std::vector<BoundFunction> of_blob);

// The same kernel, with a BLOB for its first argument.
[[gnu::cold]] BoundFunction OfBlob(BoundFunction function);
// The same kernel, giving a BLOB.
[[gnu::cold]] BoundFunction GivingBlob(BoundFunction function);

}  // namespace bowstring
