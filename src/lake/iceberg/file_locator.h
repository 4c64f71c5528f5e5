// From the paths that a table's writers recorded to where its files are now.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lake/iceberg/metadata.h"

namespace bowstring::iceberg {

// Iceberg records whole paths, so those of a table that was moved or copied name its old location.
// A file under that location is looked for only under the present one, since the old one may belong
// to another table by now. Any other file was added from elsewhere, and is where its path says.
class FileLocator {
 public:
  explicit FileLocator(const TableMetadata& table);

  // An absolute path or a URL, which FileAccess may yet refuse.
  Result<std::string> Locate(std::string_view recorded) const;

 private:
  std::string metadata_path_;
  std::string recorded_root_;
  // Nothing if the metadata file does not lie in its table's folder.
  std::optional<std::string> root_;
};

// A path as Hadoop or a catalog spells it, such as file:/a or s3n://a, as FileAccess takes it.
// Nothing is unescaped, as writers escape nothing.
std::string WithUsualScheme(std::string_view path);

}  // namespace bowstring::iceberg
