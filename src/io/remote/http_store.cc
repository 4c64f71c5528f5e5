// Files on web servers, which can be read but neither listed nor written.
#include <re2/re2.h>

#include "common/identifier.h"
#include "io/paths.h"
#include "io/remote/http_file.h"
#include "io/remote/object_store.h"
#include "io/remote/url.h"

namespace bowstring {
namespace {

// A user and password follow a redirect only to the same server.
std::string WithUserOf(const std::string& from, const std::string& to) {
  static const RE2 with_user("([^/]*//)([^/?#]*@)([^/?#]*).*");
  std::string scheme, user, host;
  if (!RE2::FullMatch(from, with_user, &scheme, &user, &host)) return to;
  return to.starts_with(scheme + host + '/') ? scheme + user + to.substr(scheme.size()) : to;
}

class HttpStore : public ObjectStore {
 public:
  HttpStore(SharedOptions options, std::function<Status(const std::string&)> check_redirect)
      : options_(std::move(options)), check_redirect_(std::move(check_redirect)) {}

  Result<std::optional<ObjectInfo>> Stat(const std::string& url) const override {
    return StatHttpFile(url, SenderFor(url));
  }
  Result<RangeFilePtr> Open(const ObjectInfo& known) const override {
    return OpenHttpFile(known, SenderFor(known.file.path()));
  }

  Result<std::vector<ObjectInfo>> List(const std::string& prefix, ListDepth) const override {
    return Unsupported("list", prefix);
  }
  Result<bool> Write(const std::string& url, IfTaken, const Fill&) const override {
    return Unsupported("write", url);
  }
  Status Remove(const std::string& url) const override { return Unsupported("remove", url); }

 private:
  static Status Unsupported(std::string_view verb, const std::string& url) {
    return Error(ErrorCode::kNotSupported, "cannot ", verb, ' ', QuoteString(url))
        .Detail("HTTP serves only to read single files")
        .ToStatus();
  }

  static Status BadRedirect(const std::string& url, std::string_view why) {
    return Error(ErrorCode::kIoError, "cannot read ", QuoteString(url)).Detail(why).ToStatus();
  }

  SendForFile SenderFor(const std::string& url) const {
    return
        [store = *this, url](HttpRequest request) { return store.Follow(url, std::move(request)); };
  }

  // Each request starts from the first URL, as the one that it leads to may expire.
  Result<HttpResponse> Follow(const std::string& url, HttpRequest request) const {
    constexpr int kMostRedirects = 10;
    // People paste spaces and letters of any alphabet, which a request cannot hold.
    request.url = PercentEncoded(url, "%:/?#[]@!$&'()*+,;=");
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
      ASSIGN_OR_RETURN(HttpResponse response, SendHttp(request, *options_, url));
      if (response.location.empty()) return response;
      if (!IsHttpUrl(response.location)) return BadRedirect(url, "it redirects away from HTTP");
      const auto is_secure = [](const std::string& own) {
        return AsciiLower(own).starts_with("https");
      };
      if (is_secure(request.url) && !is_secure(response.location))
        return BadRedirect(url, "it redirects from HTTPS to HTTP");
      RETURN_IF_ERROR(check_redirect_(response.location));
      request.url = WithUserOf(request.url, response.location);
    }
    return BadRedirect(url, "it redirects more than 10 times");
  }

  SharedOptions options_;
  std::function<Status(const std::string&)> check_redirect_;
};

}  // namespace

ObjectStorePtr MakeHttpStore(SharedOptions options,
                             std::function<Status(const std::string&)> check_redirect) {
  return std::make_shared<HttpStore>(std::move(options), std::move(check_redirect));
}

}  // namespace bowstring
