// Amazon S3, and the servers that have its API.
#include <algorithm>
#include <unordered_set>

#include <arrow/util/uri.h>
#include <arrow/util/value_parsing.h>

#include "common/identifier.h"
#include "io/background_task.h"
#include "io/remote/http_file.h"
#include "io/remote/s3_client.h"

namespace bowstring {
namespace {

// One response to ListObjectsV2. The paths are keys.
struct ListingPage {
  static std::optional<ListingPage> Parse(std::string_view xml) {
    ListingPage page;
    if (!VisitXml(xml, std::bind_front(&ListingPage::Take, &page)) || !page.is_listing)
      return std::nullopt;
    return page;
  }

  void Take(std::string_view path, const std::string& text) {
    constexpr std::string_view kRoot = "/ListBucketResult";
    if (!path.starts_with(kRoot)) return;
    is_listing = true;
    path.remove_prefix(kRoot.size());
    if (path == "/Contents/Key") entry.file.set_path(text);
    if (path == "/Contents/ETag") entry.version = text.starts_with('"') ? text : '"' + text + '"';
    if (path == "/Contents/Size") entry.file.set_size(std::strtoll(text.c_str(), nullptr, 10));
    if (int64_t time = 0; path == "/Contents/LastModified" &&
                          (*arrow::TimestampParser::MakeISO8601())(text.data(), text.size(),
                                                                   arrow::TimeUnit::NANO, &time))
      entry.file.set_mtime(arrow::fs::TimePoint(std::chrono::nanoseconds(time)));
    if (path == "/Contents") entries.push_back(std::exchange(entry, {}));
    if (path == "/CommonPrefixes/Prefix") entries.push_back({arrow::fs::FileInfo(text)});
    if (path == "/IsTruncated") is_truncated = text == "true";
    if (path == "/NextContinuationToken") next = text;
    if (path == "/EncodingType") is_encoded = text == "url";
  }

  // Gives each entry its URL and its type. Some tools mark a folder with a key that ends in `/`.
  void MoveTo(const std::string& root, std::vector<ObjectInfo>* all) {
    for (ObjectInfo& own : entries) {
      std::string key = own.file.path();
      if (is_encoded) {
        std::ranges::replace(key, '+', ' ');
        key = arrow::util::UriUnescape(key);
      }
      const bool is_folder = key.ends_with('/');
      if (is_folder) key.pop_back();
      own.file.set_path(root + key);
      own.file.set_type(is_folder ? arrow::fs::FileType::Directory : arrow::fs::FileType::File);
      all->push_back(std::move(own));
    }
  }

  std::vector<ObjectInfo> entries;
  ObjectInfo entry;
  std::string next;
  bool is_listing = false;
  bool is_truncated = false;
  bool is_encoded = false;
};

class S3Store : public ObjectStore {
 public:
  explicit S3Store(SharedOptions options) : options_(std::move(options)) {}

  Result<std::optional<ObjectInfo>> Stat(const std::string& url) const override {
    ASSIGN_OR_RETURN(const SendForFile send, SenderFor(url));
    return StatHttpFile(url, send);
  }

  Result<RangeFilePtr> Open(const ObjectInfo& known) const override {
    ASSIGN_OR_RETURN(SendForFile send, SenderFor(known.file.path()));
    return OpenHttpFile(known, std::move(send));
  }

  Result<std::vector<ObjectInfo>> List(const std::string& prefix, ListDepth depth) const override {
    ASSIGN_OR_RETURN(ObjectUrl bucket, ObjectUrl::Parse(prefix));
    const std::string query =
        Concat(depth == ListDepth::kAll ? "" : "delimiter=%2F&", "encoding-type=url&list-type=2",
               depth == ListDepth::kAny ? "&max-keys=1" : "",
               "&prefix=", PercentEncoded(std::exchange(bucket.key, "")));
    std::vector<ObjectInfo> found;
    std::unordered_set<std::string> tokens;
    for (std::string token;;) {
      const std::string resume =
          token.empty() ? "" : Concat("continuation-token=", PercentEncoded(token), '&');
      ASSIGN_OR_RETURN(const HttpResponse response, SendS3(*options_, bucket, resume + query, {}));
      if (!response.ok()) return HttpFailure(response, "list", prefix);
      std::optional<ListingPage> page = ListingPage::Parse(response.body);
      if (!page) return BadListing(prefix, "the server's answer is not an S3 listing");
      page->MoveTo(bucket.root, &found);
      if (!page->is_truncated || (depth == ListDepth::kAny && !found.empty())) return found;
      token = page->next;
      if (token.empty() || !tokens.insert(token).second)
        return BadListing(prefix, "the server's listing breaks off");
    }
  }

  Result<bool> Write(const std::string& url, IfTaken if_taken, const Fill& fill) const override {
    ASSIGN_OR_RETURN(const ObjectUrl object, ObjectOf(url));
    return UploadToS3(*options_, object, if_taken, fill);
  }

  // A statement that has been cancelled still removes what it has written.
  Status Remove(const std::string& url) const override {
    ASSIGN_OR_RETURN(const ObjectUrl object, ObjectOf(url));
    const HttpRequest request{.method = "DELETE"};
    ASSIGN_OR_RETURN(const HttpResponse response,
                     CheckStillWanted().ok() ? SendS3(*options_, object, "", request)
                                             : SendS3Regardless(*options_, object, "", request));
    if (response.ok() || response.status == 404) return Status::OK();
    return HttpFailure(response, "remove", url);
  }

 private:
  static Status BadListing(const std::string& prefix, std::string_view why) {
    return Error(ErrorCode::kIoError, "cannot list ", QuoteString(prefix)).Detail(why).ToStatus();
  }

  // The same requests without a key would make or remove the bucket.
  static Result<ObjectUrl> ObjectOf(const std::string& url) {
    ASSIGN_OR_RETURN(ObjectUrl object, ObjectUrl::Parse(url));
    if (object.key.find_first_not_of('/') != std::string::npos) return object;
    return Error(ErrorCode::kIoError, QuoteString(url), " is a bucket, and not a file").ToStatus();
  }

  Result<SendForFile> SenderFor(const std::string& url) const {
    ASSIGN_OR_RETURN(ObjectUrl object, ObjectOf(url));
    return SendForFile([options = options_, object = std::move(object)](HttpRequest request) {
      return SendS3(*options, object, "", std::move(request));
    });
  }

  SharedOptions options_;
};

}  // namespace

ObjectStorePtr MakeS3Store(SharedOptions options) {
  return std::make_shared<S3Store>(std::move(options));
}

}  // namespace bowstring
