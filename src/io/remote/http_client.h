// HTTP requests, with timeouts, retries and cancellation.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "bowstring/options.h"
#include "common/error.h"

namespace bowstring {

struct HttpResponse {
  bool ok() const { return status / 100 == 2; }
  // Empty if there is none. The name is in lower case.
  std::string Header(const std::string& name) const;

  int status = 0;
  std::map<std::string, std::string> headers;
  // Unless the request had a sink for it.
  std::string body;
  // Where a redirect leads, as a whole URL.
  std::string location;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  // Each is `Name: value`.
  std::vector<std::string> headers{};
  std::string_view body{};
  // If set, it takes the body of a successful response, a part at a time. Another attempt starts
  // again at offset 0.
  std::function<Status(const HttpResponse&, int64_t offset, std::string_view bytes)> sink{};
  // If set, it tells of further responses that another attempt may not get.
  std::function<bool(const HttpResponse&)> is_transient{};
  // Where there is a key, the request is signed with AWS Signature Version 4.
  std::string aws_region{};
  std::string aws_key_id{};
  std::string aws_secret{};
};

// Sends the request again after a broken connection, a timeout, 429 or 5xx, up to `http_retries`
// times. Any response is a success here, and no redirect is followed. `name` is what messages call
// the file.
Result<HttpResponse> SendHttp(const HttpRequest& request, const SessionOptions& options,
                              const std::string& name);

// The error for a response that the caller has no use for. `verb` is "read", "write" or the like.
Status HttpFailure(const HttpResponse& response, std::string_view verb, const std::string& name);

// Seconds since 1970, or -1 if it is no date.
int64_t ParseHttpDate(const std::string& text);

}  // namespace bowstring
