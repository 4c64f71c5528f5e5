#include "tools/project/document.h"

#include <array>
#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/identifier.h"
#include "io/file_descriptor.h"

namespace bowstring {
namespace {

Status CannotReadDocument(const std::string& path) {
  const int number = errno;
  if (number == ENOENT || number == ENOTDIR)
    return Error(ErrorCode::kFileNotFound, "there is no file ", QuoteString(path)).ToStatus();
  return Error(ErrorCode::kIoError, "cannot read ", QuoteString(path))
      .Detail(std::strerror(number))
      .ToStatus();
}

}  // namespace

Document Document::OfText(std::string text) {
  const std::string_view mark = text.starts_with(kUtf8Mark) ? kUtf8Mark : "";
  text.erase(0, mark.size());
  const auto shared = std::make_shared<const std::string>(std::move(text));
  return {.text = shared, .original = shared, .mark = mark};
}

Result<Document> Document::Read(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.closed()) return CannotReadDocument(path);
  std::string bytes;
  for (std::array<char, size_t{1} << 16> block;;) {
    const ssize_t size = read(file.fd(), block.data(), block.size());
    if (size == 0) break;
    if (size < 0 && errno != EINTR) return CannotReadDocument(path);
    bytes.append(block.data(), std::max<ssize_t>(size, 0));
    if (bytes.size() > UINT32_MAX) {
      return Error(ErrorCode::kLimitExceeded, QuoteString(path), " is longer than 4 GiB")
          .ToStatus();
    }
  }
  Document document = OfText(std::move(bytes));
  document.path = path;
  document.identity = IdentityOf(path);
  return document;
}

std::optional<Document::Identity> IdentityOf(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  return Document::Identity(file.st_dev, file.st_ino);
}

}  // namespace bowstring
