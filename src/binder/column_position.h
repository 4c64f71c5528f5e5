// `#2`, which means the second of the columns that `*` has.
#pragma once

#include "binder/binder.h"

namespace bowstring {

Result<Reference> ColumnAt(const syntax::Column& column, const Binder& scope);

}  // namespace bowstring
