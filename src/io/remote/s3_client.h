// Requests to S3. Arrow's file system for it can neither stop in mid-request nor make a request
// conditional, so only the search for credentials is left to Arrow.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/remote/http_client.h"
#include "io/remote/object_store.h"
#include "io/remote/url.h"

namespace bowstring {

// The server's address, or nothing for Amazon's.
std::string S3Endpoint(const SessionOptions& options);

// Addresses and signs a request for the object, or for its bucket if the key is empty. `query` is
// encoded already.
Result<HttpResponse> SendS3(const SessionOptions& options, const ObjectUrl& object,
                            std::string_view query, HttpRequest request);

// Calls `visit` at the end of each element, with its path, such as `/Error/Code`, and its text.
// False if the text is not XML.
bool VisitXml(std::string_view xml,
              const std::function<void(std::string_view path, const std::string& text)>& visit);

// ObjectStore::Write, in s3_upload.cc.
Result<bool> UploadToS3(const SessionOptions& options, const ObjectUrl& object, IfTaken if_taken,
                        const ObjectStore::Fill& fill);

// For what must be done even though the query has failed or been cancelled. It waits only briefly.
Result<HttpResponse> SendS3Regardless(SessionOptions options, const ObjectUrl& object,
                                      std::string_view query, HttpRequest request);

}  // namespace bowstring
