// A TableProvider as the engine scans it.
#pragma once

#include <memory>
#include <string_view>

#include "bowstring/table_provider.h"
#include "plan/table.h"

namespace bowstring {

using ProviderPtr = std::shared_ptr<TableProvider>;

// `name`, which may be empty, is for messages.
Result<TablePtr> OpenProvider(ProviderPtr provider, std::string_view name);

}  // namespace bowstring
