// A file that is read by HTTP range requests, from a web server or from S3.
#pragma once

#include <functional>
#include <optional>

#include "io/remote/http_client.h"
#include "io/remote/object_store.h"

namespace bowstring {

// Adds the URL and any credentials to a request for the file, and sends it.
using SendForFile = std::function<Result<HttpResponse>(HttpRequest)>;

RangeFilePtr OpenHttpFile(const ObjectInfo& known, SendForFile send);

// By a HEAD request. Nothing if there is no such file.
Result<std::optional<ObjectInfo>> StatHttpFile(const std::string& url, const SendForFile& send);

}  // namespace bowstring
