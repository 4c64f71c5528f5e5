// A small file is written by one PUT. A larger one is a multipart upload, whose parts are sent in
// the background while the next is filled. Either way one last request makes the object appear, and
// `If-None-Match: *` on it keeps an object that is there.
//
// If that request's response is lost, its repetition is refused because of our own object. So each
// object carries the random id of its upload, and after any doubt the id says whose object it is.
#include <deque>
#include <mutex>
#include <set>

#include <arrow/io/interfaces.h>

#include "common/identifier.h"
#include "io/background_task.h"
#include "io/remote/s3_client.h"
#include "io/staging.h"
#include "runtime/cancellation.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/task_context.h"

namespace bowstring {
namespace {

constexpr const char* kUploadIdHeader = "x-amz-meta-bowstring-upload";
constexpr const char* kOnlyIfAbsent = "If-None-Match: *";

// The completion of a multipart upload can fail after its status 200 has been sent.
bool HasErrorBody(const HttpResponse& response) {
  return response.body.find("<Error>") != std::string::npos;
}

std::string XmlText(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '<' || c == '&' ? Concat("&#", int{c}, ';') : Concat(c);
  return escaped;
}

class S3Upload : public arrow::io::OutputStream {
 public:
  S3Upload(const SessionOptions& options, ObjectUrl object)
      : options_(options), object_(std::move(object)), url_(object_.root + object_.key) {
    if (const TaskContext* query = CurrentQuery::Get()) {
      budget_ = query->budget();
      memory_.emplace(budget_, "upload");
    }
  }
  S3Upload(const S3Upload&) = delete;
  S3Upload& operator=(const S3Upload&) = delete;

  // The parts of an upload that is left open are kept, and paid for.
  ~S3Upload() override {
    sending_.clear();
    if (!multipart_.empty())
      std::ignore = SendS3Regardless(options_, object_, multipart_, {.method = "DELETE"});
  }

  using OutputStream::Write;
  // A failure is kept, in case the caller's library overlooks it.
  Status Write(const void* data, int64_t size) override {
    if (status_.ok()) status_ = Append({static_cast<const char*>(data), static_cast<size_t>(size)});
    written_ += size;
    return status_;
  }
  Result<int64_t> Tell() const override { return written_; }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }

  Result<bool> Finish(IfTaken if_taken) {
    RETURN_IF_ERROR(status_);
    HttpRequest request{.method = "PUT", .headers = {IdHeader()}, .body = buffer_};
    std::string parts;
    if (!multipart_.empty()) {
      ASSIGN_OR_RETURN(parts, FinishParts());
      request = {.method = "POST", .body = parts};
    }
    if (if_taken == IfTaken::kKeep) request.headers.emplace_back(kOnlyIfAbsent);
    // S3 answers 409 while another conditional write of the key is under way.
    request.is_transient = [](const HttpResponse& own) {
      return own.status == 409 || (own.ok() && HasErrorBody(own));
    };
    const Result<HttpResponse> response = SendS3(options_, object_, multipart_, request);
    const bool is_made = response.ok() && response->ok() && !HasErrorBody(*response);
    if (!is_made) {
      ASSIGN_OR_RETURN(const bool is_ours, Settle(response, if_taken));
      if (!is_ours) return false;
    }
    multipart_.clear();
    return true;
  }

 private:
  struct Part {
    std::string bytes;
    std::string etag;
    std::optional<BackgroundTask> task;
  };

  std::string IdHeader() const { return Concat(kUploadIdHeader, ": ", id_); }

  // An upload has at most 10,000 parts, so they grow.
  size_t PartSize() const { return size_t{8} << 20 << (parts_ / 1000); }

  Status Append(std::string_view bytes) {
    while (!bytes.empty()) {
      if (buffer_.size() == PartSize()) RETURN_IF_ERROR(SendPart());
      const std::string_view taken = bytes.substr(0, PartSize() - buffer_.size());
      if (memory_) RETURN_IF_ERROR(memory_->Grow(taken.size()));
      buffer_ += taken;
      bytes.remove_prefix(taken.size());
    }
    return Status::OK();
  }

  Status StartMultipart() {
    ASSIGN_OR_RETURN(
        const HttpResponse response,
        SendS3(options_, object_, "uploads=", {.method = "POST", .headers = {IdHeader()}}));
    VisitXml(response.body, [&](std::string_view path, const std::string& text) {
      if (response.ok() && path.ends_with("/UploadId"))
        multipart_ = "uploadId=" + PercentEncoded(text);
    });
    return multipart_.empty() ? HttpFailure(response, "write", url_) : Status::OK();
  }

  Status SendPart() {
    constexpr size_t kMostInFlight = 4;
    if (multipart_.empty()) RETURN_IF_ERROR(StartMultipart());
    Part& part = sending_.emplace_back();
    part.bytes = std::exchange(buffer_, {});
    part.task.emplace([this, &part, query = Concat("partNumber=", ++parts_, '&', multipart_)] {
      ASSIGN_OR_RETURN(const HttpResponse response,
                       SendS3(options_, object_, query, {.method = "PUT", .body = part.bytes}));
      part.etag = response.Header("etag");
      return response.ok() ? Status::OK() : HttpFailure(response, "write", url_);
    });
    const auto is_memory_short = [&] {
      return memory_ && std::cmp_greater(4 * (memory_->held() + PartSize()), budget_->available());
    };
    while (!sending_.empty() && (sending_.size() > kMostInFlight || is_memory_short()))
      RETURN_IF_ERROR(WaitForPart());
    return Status::OK();
  }

  Status WaitForPart() {
    Part& part = sending_.front();
    RETURN_IF_ERROR(part.task->Wait());
    sent_ += Concat("<Part><PartNumber>", parts_ + 1 - sending_.size(), "</PartNumber><ETag>",
                    XmlText(part.etag), "</ETag></Part>");
    if (memory_) memory_->Shrink(part.bytes.size());
    sending_.pop_front();
    return Status::OK();
  }

  Result<std::string> FinishParts() {
    RETURN_IF_ERROR(SendPart());
    while (!sending_.empty()) RETURN_IF_ERROR(WaitForPart());
    return Concat("<CompleteMultipartUpload>", sent_, "</CompleteMultipartUpload>");
  }

  // After a last request that did not succeed: true if the object is ours all the same, and false
  // if it is another's and was to be kept.
  Result<bool> Settle(const Result<HttpResponse>& response, IfTaken if_taken) const {
    const HttpRequest look{.method = "HEAD"};
    const Result<HttpResponse> found = response.ok() && CheckStillWanted().ok()
                                           ? SendS3(options_, object_, "", look)
                                           : SendS3Regardless(options_, object_, "", look);
    const bool exists = found.ok() && found->ok();
    if (exists && found->Header(kUploadIdHeader) == id_) return true;
    RETURN_IF_ERROR(response);
    if (if_taken == IfTaken::kKeep) {
      // Whatever the status: a 409 ends a multipart upload, so its repetition is refused as
      // unknown.
      if (exists) return false;
      if (response->status == 412) RETURN_IF_ERROR(found);
    }
    return HttpFailure(*response, "write", url_);
  }

  const SessionOptions& options_;
  ObjectUrl object_;
  std::string url_;
  std::string id_ = RandomTag() + RandomTag();
  std::shared_ptr<MemoryBudget> budget_;
  std::optional<MemoryReservation> memory_;
  Status status_;
  int64_t written_ = 0;
  std::string buffer_;
  // The query string that names the multipart upload, while one is open.
  std::string multipart_;
  size_t parts_ = 0;
  // The XML that lists the parts which have arrived.
  std::string sent_;
  std::deque<Part> sending_;
};

// Some servers ignore If-None-Match. So each but Amazon's is tried once, on a file beside the
// object.
Status CheckConditionalWrites(const SessionOptions& options, const ObjectUrl& object) {
  static ForkSafeMutex mutex;
  static auto* const proven = new std::set<std::string>{""};
  const std::string endpoint = S3Endpoint(options), url = object.root + object.key;
  if (const std::scoped_lock lock(mutex); proven->contains(endpoint)) return Status::OK();
  ObjectUrl trial = object;
  trial.key = object.key.substr(0, object.key.rfind('/') + 1) + NewStagingName();
  const HttpRequest put{.method = "PUT", .headers = {kOnlyIfAbsent}};
  Result<HttpResponse> response = SendS3(options, trial, "", put);
  if (response.ok() && response->ok()) response = SendS3(options, trial, "", put);
  std::ignore = SendS3Regardless(options, trial, "", {.method = "DELETE"});
  RETURN_IF_ERROR(response);
  if (response->ok() || response->status == 501) return NoExclusiveCreation(url);
  if (response->status != 412) return HttpFailure(*response, "write", url);
  const std::scoped_lock lock(mutex);
  proven->insert(endpoint);
  return Status::OK();
}

}  // namespace

Result<bool> UploadToS3(const SessionOptions& options, const ObjectUrl& object, IfTaken if_taken,
                        const ObjectStore::Fill& fill) {
  if (if_taken == IfTaken::kKeep) RETURN_IF_ERROR(CheckConditionalWrites(options, object));
  S3Upload upload(options, object);
  RETURN_IF_ERROR(fill(&upload));
  return upload.Finish(if_taken);
}

}  // namespace bowstring
