// What each kind of remote storage does. FileAccess gives the one for a URL, once that is allowed.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/filesystem/filesystem.h>

#include "bowstring/options.h"
#include "io/range_file.h"

namespace bowstring {

struct ObjectInfo {
  // The path is the URL. The size is -1 where it is not known yet.
  arrow::fs::FileInfo file;
  // The ETag or the like. Empty where it is not known yet.
  std::string version{};
};

// An object store has no folders. One is said to exist while some key starts with its name and `/`.
enum class ListDepth : uint8_t {
  // Only whether there is anything: one entry is enough.
  kAny,
  // The files, and the folders in place of what is in them.
  kChildren,
  // The files at any depth.
  kAll,
};

enum class IfTaken : uint8_t { kReplace, kKeep };

// Thread-safe, and cheap to make. Failures are coded, and name the URL.
class ObjectStore {
 public:
  using Fill = std::function<Status(arrow::io::OutputStream*)>;

  virtual ~ObjectStore() = default;

  // Nothing unless it is a file.
  virtual Result<std::optional<ObjectInfo>> Stat(const std::string& url) const = 0;
  // What starts with `prefix`, which may end within a name. Folders have no `/` at their end.
  virtual Result<std::vector<ObjectInfo>> List(const std::string& prefix,
                                               ListDepth depth) const = 0;
  // Sends no request. Reads fail if the file is not what is `known` of it, or changes.
  virtual Result<RangeFilePtr> Open(const ObjectInfo& known) const = 0;

  // The file appears whole or not at all. False if one is there already and is kept. A store that
  // cannot promise to keep it fails with not_supported.
  virtual Result<bool> Write(const std::string& url, IfTaken if_taken, const Fill& fill) const = 0;
  // It is no failure if there is no such file.
  virtual Status Remove(const std::string& url) const = 0;
};

using ObjectStorePtr = std::shared_ptr<const ObjectStore>;
using SharedOptions = std::shared_ptr<const SessionOptions>;

// Wide enough to hide a round trip, and narrow enough that a column costs little but its own bytes.
constexpr FetchPolicy kRemoteFetchPolicy{
    .max_gap = 512 << 10, .max_request = 4 << 20, .max_in_flight = 16};

// `check_redirect` fails for a URL that may not be followed.
ObjectStorePtr MakeHttpStore(SharedOptions options,
                             std::function<Status(const std::string&)> check_redirect);
ObjectStorePtr MakeS3Store(SharedOptions options);
Result<ObjectStorePtr> MakeGcsStore(SharedOptions options);
Result<ObjectStorePtr> MakeAzureStore(SharedOptions options);

// The error for IfTaken::kKeep in a store that lacks it.
Status NoExclusiveCreation(const std::string& url);

}  // namespace bowstring
