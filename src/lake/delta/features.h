// Which of Delta's table features we can read and write.
#pragma once

#include <string>

#include "lake/delta/actions.h"

namespace bowstring::delta {

// These fail with not_supported, and name the feature. `root` is the table's folder.
Status CheckReadable(const std::string& root, const Protocol& protocol, const Metadata& metadata);
Status CheckWritable(const std::string& root, const Protocol& protocol, const Metadata& metadata);

// For a feature that both readers and writers must know.
void AddReaderFeature(const std::string& feature, Protocol* protocol);

}  // namespace bowstring::delta
