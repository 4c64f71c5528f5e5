// The client's servers and credentials, on their way to a worker. Only settings travel: what the
// client has from its environment, a worker must find in its own.
#pragma once

#include <string>
#include <vector>

#include "bowstring/options.h"
#include "distributed/wire/fragment.h"

namespace bowstring {

// Those for the stores that the tables are in, and for no other.
std::vector<std::string> StorageSettingsFor(const std::vector<Fragment::Table>& tables,
                                            const SessionOptions& client);

// A worker that has any setting of its own for a store takes none of the client's for it. A
// confined worker takes none at all, as its allowed URLs would come to mean another server's.
void AdoptStorageSettings(const std::vector<std::string>& settings, SessionOptions* worker);

}  // namespace bowstring
