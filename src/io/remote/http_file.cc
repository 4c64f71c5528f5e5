// The first request fetches the block that a reader needs first: the end of a Parquet file, and the
// start of any other. Its response also tells the size and the version, so one round trip opens a
// file. Every later response must be of that size and version.
//
// If the server ignores ranges, or gives nothing by which to tell versions apart, the file is
// fetched by a single request into a temporary file.
#include "io/remote/http_file.h"

#include <atomic>
#include <cstring>
#include <mutex>

#include <re2/re2.h>

#include "common/identifier.h"
#include "io/file_format.h"
#include "io/read_errors.h"
#include "io/spool.h"
#include "runtime/cancellation.h"
#include "runtime/task_context.h"

namespace bowstring {
namespace {

// A weak ETag may stay when the bytes change, and so may the time of a change in this very second.
std::string VersionIn(const HttpResponse& response) {
  if (std::string tag = response.Header("etag"); !tag.empty() && !tag.starts_with("W/")) return tag;
  const std::string modified = response.Header("last-modified");
  return ParseHttpDate(modified) < ParseHttpDate(response.Header("date")) ? modified : "";
}

struct ContentRange {
  int64_t first = 0;
  int64_t last = 0;
  int64_t total = 0;
};

std::optional<ContentRange> ContentRangeIn(const HttpResponse& response) {
  static const RE2 pattern(R"(bytes (\d+)-(\d+)/(\d+))");
  ContentRange range;
  const bool is_valid = RE2::FullMatch(response.Header("content-range"), pattern, &range.first,
                                       &range.last, &range.total) &&
                        range.first <= range.last && range.last < range.total;
  return is_valid ? std::optional(range) : std::nullopt;
}

// A page to sign in on, or one that shows the file, would pass for CSV. Many a script calls its CSV
// text/html, so the type alone proves nothing.
bool IsWebPage(const HttpResponse& response, std::string_view start) {
  static const RE2 markup(R"((?i)^(\xEF\xBB\xBF)?\s*<(!doctype|html|head|!--))", RE2::Latin1);
  return AsciiLower(response.Header("content-type")).starts_with("text/html") &&
         RE2::PartialMatch(start, markup);
}

// Room for a first block. These outlive the query that fetched them, so they are limited for the
// process as a whole.
class BlockAllowance {
 public:
  BlockAllowance() = default;
  BlockAllowance(const BlockAllowance&) = delete;
  BlockAllowance& operator=(const BlockAllowance&) = delete;
  ~BlockAllowance() { ShrinkTo(0); }

  bool TryTake(int64_t bytes) {
    constexpr int64_t kMost = 64 << 20;
    const TaskContext* query = CurrentQuery::Get();
    const int64_t most = query != nullptr ? std::min(kMost, query->budget()->limit() / 16) : kMost;
    ShrinkTo(0);
    held_ = bytes;
    if ((total += bytes) > most) ShrinkTo(0);
    return held_ > 0;
  }
  void ShrinkTo(int64_t bytes) {
    const int64_t freed = std::max<int64_t>(held_ - bytes, 0);
    held_ -= freed;
    total -= freed;
  }

 private:
  static inline std::atomic<int64_t> total = 0;
  int64_t held_ = 0;
};

class HttpFile : public RangeFile {
 public:
  HttpFile(const ObjectInfo& known, SendForFile send)
      : url_(known.file.path()),
        send_(std::move(send)),
        size_(known.file.size()),
        version_(known.version) {}

  std::string version() const override {
    const std::scoped_lock lock(mutex_);
    return version_;
  }
  std::optional<FetchPolicy> fetch_policy() const override { return kRemoteFetchPolicy; }

 private:
  Result<int64_t> SizeUpTo(int64_t) override {
    if (size_ < 0) RETURN_IF_ERROR(Start());
    return size_.load();
  }

  Status ReadExactly(int64_t position, int64_t size, uint8_t* out) override {
    if (size == 0) return Status::OK();
    RETURN_IF_ERROR(Start());
    if (!copy_.closed()) return ReadDescriptor(copy_.fd(), position, size, out).status();
    const int64_t end = position + size;
    const int64_t from = std::clamp(block_offset_, position, end);
    const int64_t to = std::clamp(block_offset_ + std::ssize(block_), position, end);
    if (from == to) return Fetch(position, end, out);
    std::memcpy(out + (from - position), block_.data() + (from - block_offset_), to - from);
    RETURN_IF_ERROR(Fetch(position, from, out));
    return Fetch(to, end, out + (to - position));
  }

  Status Start() {
    const std::scoped_lock lock(mutex_);
    if (is_started_) return Status::OK();
    RETURN_IF_ERROR(FetchFirstBlock());
    allowance_.ShrinkTo(std::ssize(block_));
    is_started_ = true;
    return Status::OK();
  }

  Status FetchFirstBlock() {
    const bool is_tail = FormatOfName(url_).value_or(FileFormat::kCsv) == FileFormat::kParquet;
    int64_t length = is_tail ? 128 << 10 : 1 << 20;
    // A footer grows with its file.
    if (is_tail && size_ >= 0) length = std::clamp<int64_t>(size_ / 1024, 64 << 10, 1 << 20);
    if (size_ > 0) length = std::min<int64_t>(length, size_);
    if (!allowance_.TryTake(length)) {
      if (size_ >= 0 && !version_.empty()) return Status::OK();
      length = 1;
    }
    ASSIGN_OR_RETURN(HttpResponse response,
                     Download(is_tail ? Concat('-', length) : Concat("0-", length - 1), length));
    const std::optional<ContentRange> range = ContentRangeIn(response);
    if (response.status == 206 && range && range->last - range->first + 1 == received_ &&
        copy_.closed() && (received_ == range->total || !VersionIn(response).empty())) {
      block_offset_ = range->first;
      return Pin(range->total, response);
    }
    // An empty file has no range, and some servers know none that counts from the end.
    if (const int status = response.status;
        status == 206 || status == 416 || status == 400 || status == 501) {
      ASSIGN_OR_RETURN(response, Download("", length));
    }
    if (response.status != 200) return Refusal(response);
    // A body that only the end of its connection delimits may have broken off.
    if (range && range->total != received_) return FileChanged(url_);
    block_offset_ = 0;
    return Pin(received_, response);
  }

  // Into the block, or into a temporary file if there are more than `most` bytes.
  Result<HttpResponse> Download(const std::string& range, int64_t most) {
    const auto restart = [&] {
      block_.clear();
      copy_ = FileDescriptor(-1);
      received_ = 0;
    };
    restart();
    HttpRequest request;
    if (!range.empty()) request.headers = {"Range: bytes=" + range};
    request.sink = [&](const HttpResponse& response, int64_t offset, std::string_view bytes) {
      if (offset == 0 && IsWebPage(response, bytes)) return WebPage();
      if (offset == 0) restart();
      block_ += bytes;
      received_ += std::ssize(bytes);
      if (received_ <= most) return Status::OK();
      if (copy_.closed()) {
        ASSIGN_OR_RETURN(copy_, MakeTemporaryFile());
      }
      return WriteToDescriptor(copy_, std::exchange(block_, {}));
    };
    return send_(std::move(request));
  }

  Status Pin(int64_t size, const HttpResponse& response) {
    const std::string version = VersionIn(response);
    if (!version_.empty() && version != version_) return FileChanged(url_);
    if (size_ >= 0 && size != size_) return FileChanged(url_);
    version_ = version;
    size_ = size;
    return Status::OK();
  }

  // A server may give less than it is asked for.
  Status Fetch(int64_t begin, int64_t end, uint8_t* out) const {
    while (begin < end) {
      int64_t count = 0;
      HttpRequest request{.headers = {Concat("Range: bytes=", begin, '-', end - 1)}};
      request.sink = [&](const HttpResponse& response, int64_t offset, std::string_view bytes) {
        if (offset == 0) RETURN_IF_ERROR(CheckPart(response, begin));
        count = offset + std::ssize(bytes);
        if (count > end - begin) return WrongRange();
        std::memcpy(out + offset, bytes.data(), bytes.size());
        return Status::OK();
      };
      ASSIGN_OR_RETURN(const HttpResponse response, send_(std::move(request)));
      if (!response.ok()) return Refusal(response);
      RETURN_IF_ERROR(CheckPart(response, begin));
      if (count == 0) return WrongRange();
      begin += count;
      out += count;
    }
    return Status::OK();
  }

  Status CheckPart(const HttpResponse& response, int64_t begin) const {
    if (VersionIn(response) != version_) return FileChanged(url_);
    if (response.status == 200 && begin == 0) return Status::OK();
    const std::optional<ContentRange> range = ContentRangeIn(response);
    if (!range || range->first != begin) return WrongRange();
    return range->total == size_ ? Status::OK() : FileChanged(url_);
  }

  Status Refusal(const HttpResponse& response) const {
    const bool is_gone = response.status == 404 || response.status == 416;
    return is_gone && !version_.empty() ? FileChanged(url_) : HttpFailure(response, "read", url_);
  }

  Status WebPage() const {
    return Error(ErrorCode::kNotSupported, QuoteString(url_), " is a web page, and not a data file")
        .Hint("use the link that downloads the raw file, with any credentials that it needs")
        .ToStatus();
  }

  Status WrongRange() const {
    return Error(ErrorCode::kIoError, "cannot read ", QuoteString(url_))
        .Detail("the server sends other bytes than it is asked for")
        .ToStatus();
  }

  std::string url_;
  SendForFile send_;
  std::atomic<int64_t> size_;

  // The rest changes only until the file is started.
  mutable std::mutex mutex_;
  bool is_started_ = false;
  std::string version_;
  BlockAllowance allowance_;
  std::string block_;
  int64_t block_offset_ = 0;
  FileDescriptor copy_{-1};
  int64_t received_ = 0;
};

}  // namespace

RangeFilePtr OpenHttpFile(const ObjectInfo& known, SendForFile send) {
  return std::make_shared<HttpFile>(known, std::move(send));
}

Result<std::optional<ObjectInfo>> StatHttpFile(const std::string& url, const SendForFile& send) {
  ASSIGN_OR_RETURN(const HttpResponse response, send({.method = "HEAD"}));
  if (response.status == 404) return std::nullopt;
  if (!response.ok()) return HttpFailure(response, "read", url);
  arrow::fs::FileInfo file(url, arrow::fs::FileType::File);
  static const RE2 number(R"((\d+))");
  if (int64_t size = 0; RE2::FullMatch(response.Header("content-length"), number, &size))
    file.set_size(size);
  const int64_t seconds = ParseHttpDate(response.Header("last-modified"));
  file.set_mtime(
      arrow::fs::TimePoint(std::chrono::seconds(std::clamp<int64_t>(seconds, 0, UINT32_MAX))));
  return ObjectInfo{std::move(file), VersionIn(response)};
}

}  // namespace bowstring
