// A request runs on its caller's thread, which polls libcurl so that it can stop at any moment.
// Connections stay open in a pool of the process.
#include "io/remote/http_client.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <memory>
#include <mutex>
#include <random>
#include <thread>

#include <curl/curl.h>
#include <pthread.h>
#include <re2/re2.h>

#include "bowstring/version.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "io/background_task.h"
#include "io/remote/url.h"

namespace bowstring {
namespace {

// 0 if the text starts with none.
int LeadingNumber(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kCheckEvery{20};

// The connections belong to the multi handle, which one thread uses at a time.
struct CurlHandles {
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(),
                                                              curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

class CurlPool {
 public:
  static CurlPool& Get() {
    static CurlPool* pool = [] {
      curl_global_init(CURL_GLOBAL_DEFAULT);
      // A child must neither use nor shut down its parent's connections.
      pthread_atfork(nullptr, nullptr, [] { pool = new CurlPool(); });
      return new CurlPool();
    }();
    return *pool;
  }

  CurlHandles Take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return {};
    const OnExit taken([&] { idle_.pop_back(); });
    return std::move(idle_.back());
  }

  void Return(CurlHandles handles) {
    curl_easy_reset(handles.easy.get());
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < idle_.capacity()) idle_.push_back(std::move(handles));
  }

 private:
  CurlPool() { idle_.reserve(BackgroundTask::kThreads + 8); }

  std::mutex mutex_;
  std::vector<CurlHandles> idle_;
};

// One attempt.
class Transfer {
 public:
  Transfer(const HttpRequest& request, const SessionOptions& options)
      : request_(request), options_(options) {}

  // Fails only for what is no fault of the connection.
  Result<CURLcode> Run() {
    CurlHandles handles = CurlPool::Get().Take();
    if (!handles.multi || !handles.easy) throw std::bad_alloc();
    CURL* easy = handles.easy.get();
    Configure(easy);
    curl_multi_add_handle(handles.multi.get(), easy);
    const CURLcode code = Poll(handles.multi.get());
    char* location = nullptr;
    curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
    curl_multi_remove_handle(handles.multi.get(), easy);
    if (location != nullptr) response.location = location;
    CurlPool::Get().Return(std::move(handles));
    RETURN_IF_ERROR(status_);
    return code;
  }

  std::string Explain(CURLcode code) const {
    if (code == CURLE_OPERATION_TIMEDOUT)
      return Concat("the server has not answered for ", options_.http_timeout.count(), " ms");
    return message_[0] != '\0' ? message_.data() : curl_easy_strerror(code);
  }

  HttpResponse response;

 private:
  void Configure(CURL* easy) {
    curl_easy_setopt(easy, CURLOPT_URL, request_.url.c_str());
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    // Otherwise a lookup of the host's name would be waited for.
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, Concat("bowstring/", Version()).c_str());
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, message_.data());
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, &Callback<&Transfer::TakeHeader>);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, &Callback<&Transfer::TakeBody>);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, &NoteUpload);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    const std::string trusted = SettingOrVariable(options_.ca_cert_file, {"SSL_CERT_FILE"});
    if (!trusted.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, trusted.c_str());
    ConfigureMessage(easy);
  }

  void ConfigureMessage(CURL* easy) {
    const auto add = [&](const char* header) {
      curl_slist* longer = curl_slist_append(headers_.get(), header);
      if (longer == nullptr) throw std::bad_alloc();
      if (!headers_) headers_.reset(longer);
    };
    for (const std::string& header : request_.headers) add(header.c_str());
    if (request_.method == "PUT" || request_.method == "POST") {
      add("Content-Type: application/octet-stream");
      curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{std::ssize(request_.body)});
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is set above.
      curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    }
    if (request_.method == "HEAD") curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
    if (request_.aws_key_id.empty()) return;
    curl_easy_setopt(easy, CURLOPT_AWS_SIGV4,
                     Concat("aws:amz:", request_.aws_region, ":s3").c_str());
    curl_easy_setopt(easy, CURLOPT_USERNAME, request_.aws_key_id.c_str());
    curl_easy_setopt(easy, CURLOPT_PASSWORD, request_.aws_secret.c_str());
  }

  CURLcode Poll(CURLM* multi) {
    for (int running = 0; curl_multi_perform(multi, &running) == CURLM_OK;) {
      if (const CURLMsg* done = curl_multi_info_read(multi, &running)) return done->data.result;
      status_ &= CheckStillWanted();
      if (!status_.ok()) return CURLE_ABORTED_BY_CALLBACK;
      if (options_.http_timeout.count() > 0 && Clock::now() - last_news_ > options_.http_timeout)
        return CURLE_OPERATION_TIMEDOUT;
      curl_multi_poll(multi, nullptr, 0, kCheckEvery.count(), nullptr);
    }
    return CURLE_FAILED_INIT;
  }

  template <Status (Transfer::*kTake)(std::string_view)>
  static size_t Callback(char* data, size_t /*one*/, size_t size, void* transfer) {
    auto& self = *static_cast<Transfer*>(transfer);
    self.status_ &= Guarded([&] { return (self.*kTake)({data, size}); });
    self.last_news_ = Clock::now();
    return self.status_.ok() ? size : CURL_WRITEFUNC_ERROR;
  }

  static int NoteUpload(void* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t sent) {
    auto& self = *static_cast<Transfer*>(transfer);
    if (std::exchange(self.sent_, sent) == sent) return 0;
    self.last_news_ = Clock::now();
    return 0;
  }

  Status TakeHeader(std::string_view line) {
    if (line.starts_with("HTTP/")) {
      response = {.status = LeadingNumber(line.substr(line.find(' ') + 1))};
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      response.headers[AsciiLower(line.substr(0, colon))] = Trim(line.substr(colon + 1));
    }
    return Status::OK();
  }

  Status TakeBody(std::string_view bytes) {
    constexpr size_t kLongestBody = 32 << 20;
    if (response.ok() && request_.sink)
      return request_.sink(response, std::exchange(received_, received_ + bytes.size()), bytes);
    response.body += bytes;
    if (response.body.size() <= kLongestBody) return Status::OK();
    return Error(ErrorCode::kIoError, "a server's answer is longer than 32 MiB").ToStatus();
  }

  const HttpRequest& request_;
  const SessionOptions& options_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> message_{};
  Clock::time_point last_news_ = Clock::now();
  curl_off_t sent_ = 0;
  int64_t received_ = 0;
  Status status_;
};

bool IsTransient(CURLcode code) {
  constexpr auto kCodes =
      std::to_array({CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE,
                     CURLE_GOT_NOTHING, CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_SSL_CONNECT_ERROR,
                     CURLE_HTTP2, CURLE_HTTP2_STREAM});
  return std::ranges::count(kCodes, code) > 0;
}

// S3 tells apart its failures of one status by a code in the body.
std::string ReasonIn(const HttpResponse& response) {
  static const RE2 code_in_body(R"(<Code>(\w{1,64})</Code>)", RE2::Latin1);
  std::string reason;
  RE2::PartialMatch(response.body, code_in_body, &reason);
  return reason;
}

bool IsTransient(const HttpRequest& request, const HttpResponse& response) {
  const int status = response.status;
  return status == 408 || status == 429 || (status >= 500 && status != 501) ||
         (status == 400 && ReasonIn(response) == "RequestTimeout") ||
         (request.is_transient && request.is_transient(response));
}

// Exponential, and partly random so that requests which failed together do not return together.
Status BackOff(int failures, const HttpResponse& response) {
  constexpr milliseconds kLongest{20'000};
  const int64_t step = int64_t{50} << std::min(failures, 10);
  const milliseconds own(step + (std::random_device()() % step));
  const std::chrono::seconds asked(LeadingNumber(response.Header("retry-after")));
  const auto end = Clock::now() + std::min(kLongest, std::max<milliseconds>(own, asked));
  while (Clock::now() < end) {
    RETURN_IF_ERROR(CheckStillWanted());
    std::this_thread::sleep_for(kCheckEvery);
  }
  return Status::OK();
}

Status CheckHeaders(const HttpRequest& request) {
  const auto breaks_line = [](const std::string& text) {
    return text.find_first_of("\r\n") != std::string::npos;
  };
  if (!breaks_line(request.aws_key_id) && std::ranges::none_of(request.headers, breaks_line))
    return Status::OK();
  return Error(ErrorCode::kInvalidArgument, "a credential holds a line break").ToStatus();
}

}  // namespace

std::string HttpResponse::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Result<HttpResponse> SendHttp(const HttpRequest& request, const SessionOptions& options,
                              const std::string& name) {
  RETURN_IF_ERROR(CheckHeaders(request));
  for (int failures = 0;; ++failures) {
    RETURN_IF_ERROR(CheckStillWanted());
    Transfer transfer(request, options);
    ASSIGN_OR_RETURN(const CURLcode code, transfer.Run());
    const bool is_transient =
        code == CURLE_OK ? IsTransient(request, transfer.response) : IsTransient(code);
    if (is_transient && failures < options.http_retries) {
      RETURN_IF_ERROR(BackOff(failures, transfer.response));
      continue;
    }
    if (code == CURLE_OK) return std::move(transfer.response);
    return Error(code == CURLE_URL_MALFORMAT ? ErrorCode::kInvalidArgument : ErrorCode::kIoError,
                 "cannot reach ", QuoteString(name))
        .Detail(transfer.Explain(code),
                failures > 0 ? Concat(", in ", failures + 1, " attempts") : "")
        .Hint(code == CURLE_PEER_FAILED_VERIFICATION
                  ? "if the server has a private authority, set ca_cert_file to its certificate"
                  : "")
        .ToStatus();
  }
}

Status HttpFailure(const HttpResponse& response, std::string_view verb, const std::string& name) {
  // The rest of the body is left out, as S3 repeats the request's credentials there.
  const std::string reason = ReasonIn(response);
  const bool is_missing = response.status == 404 || response.status == 410;
  if (is_missing && verb == "read" && reason != "NoSuchBucket")
    return Error(ErrorCode::kFileNotFound, "there is no file ", QuoteString(name)).ToStatus();
  const bool is_denied = response.status == 401 || response.status == 403 ||
                         reason == "ExpiredToken" || reason == "InvalidToken";
  ErrorCode code = is_denied ? ErrorCode::kAccessDenied : ErrorCode::kIoError;
  if (reason == "NoSuchBucket") code = ErrorCode::kFileNotFound;
  return Error(code, "cannot ", verb, ' ', QuoteString(name))
      .Detail("the server answers with status ", response.status, reason.empty() ? "" : ", ",
              reason)
      .Hint(is_denied ? "check the credentials, and what they are allowed to do" : "")
      .ToStatus();
}

int64_t ParseHttpDate(const std::string& text) { return curl_getdate(text.c_str(), nullptr); }

}  // namespace bowstring
