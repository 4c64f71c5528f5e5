// A file or a text of a project, as it was read.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/error.h"
#include "tools/source_file.h"

namespace bowstring {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

struct Document {
  // The device and the inode, which are the same through any path.
  using Identity = std::pair<uint64_t, uint64_t>;

  static Document OfText(std::string text);
  // The program has named it, so the session's limits on file access do not apply.
  static Result<Document> Read(const std::string& path);

  // Empty for a text that is in no file.
  std::string path{};
  // Without the byte order mark, as editors count.
  TextPtr text{};
  // Before any edit.
  TextPtr original{};
  std::string_view mark{};
  // Nothing unless it is a regular file, which a pipe is not.
  std::optional<Identity> identity{};

  bool is_edited() const { return text != original && *text != *original; }
  std::string Bytes() const { return std::string(mark) + *text; }
  std::string OriginalBytes() const { return std::string(mark) + *original; }
};

using DocumentPtr = std::shared_ptr<Document>;

// Nothing unless the path leads to a regular file.
std::optional<Document::Identity> IdentityOf(const std::string& path);

}  // namespace bowstring
