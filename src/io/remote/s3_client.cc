#include "io/remote/s3_client.h"

#include <map>
#include <memory>
#include <mutex>

#include <expat.h>
#include <re2/re2.h>

#include "common/identifier.h"
#include "io/paths.h"
#include "io/remote/aws_credentials.h"
#include "runtime/cancellation.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {
namespace {

// It becomes a part of a host's name.
bool IsRegion(const std::string& text) {
  static const RE2 region("[A-Za-z0-9_-]{1,63}");
  return RE2::FullMatch(text, region);
}

// The regions that servers have named for buckets. `learned` is noted unless it is empty.
std::string KnownRegion(const std::string& bucket, const std::string& learned = "") {
  static ForkSafeMutex mutex;
  static auto* const regions = new std::map<std::string, std::string>();
  const std::scoped_lock lock(mutex);
  if (!learned.empty()) (*regions)[bucket] = learned;
  const auto found = regions->find(bucket);
  return found == regions->end() ? "" : found->second;
}

std::string RegionNamedIn(const HttpResponse& response) {
  static const RE2 in_body("<Region>([^<]*)</Region>", RE2::Latin1);
  std::string region = response.Header("x-amz-bucket-region");
  if (region.empty()) RE2::PartialMatch(response.body, in_body, &region);
  return IsRegion(region) ? region : "";
}

std::string BucketAddress(const std::string& endpoint, const std::string& region,
                          const std::string& bucket) {
  if (!endpoint.empty()) return JoinPath(endpoint, bucket);
  const std::string host =
      Concat("s3.", region, ".amazonaws.com", region.starts_with("cn-") ? ".cn" : "");
  // Amazon's certificate covers only one more label.
  static const RE2 label("[a-z0-9-]+");
  return RE2::FullMatch(bucket, label) ? Concat("https://", bucket, '.', host)
                                       : Concat("https://", host, '/', bucket);
}

struct XmlWalk {
  static void Start(void* data, const char* name, const char** /*attributes*/) {
    Step(data, [&](XmlWalk* walk) {
      walk->path += Concat('/', name);
      walk->text.clear();
    });
  }
  static void Text(void* data, const char* text, int size) {
    Step(data, [&](XmlWalk* walk) { walk->text.append(text, size); });
  }
  static void End(void* data, const char* /*name*/) {
    Step(data, [](XmlWalk* walk) {
      walk->visit(walk->path, walk->text);
      walk->path.resize(walk->path.rfind('/'));
    });
  }

  // No exception may pass through expat.
  static void Step(void* data, const std::function<void(XmlWalk*)>& step) {
    auto* walk = static_cast<XmlWalk*>(data);
    if (!walk->status.ok()) return;
    walk->status = Guarded([&] {
      step(walk);
      return Status::OK();
    });
  }

  const std::function<void(std::string_view, const std::string&)>& visit;
  std::string path{};
  std::string text{};
  Status status{};
};

}  // namespace

std::string S3Endpoint(const SessionOptions& options) {
  const std::string given =
      SettingOrVariable(options.s3_endpoint, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  return given.empty() || IsUrl(given) ? given : "https://" + given;
}

Result<HttpResponse> SendS3(const SessionOptions& options, const ObjectUrl& object,
                            std::string_view query, HttpRequest request) {
  const std::string endpoint = S3Endpoint(options), bucket = JoinPath(endpoint, object.bucket);
  std::string region = KnownRegion(bucket);
  if (region.empty())
    region = SettingOrVariable(options.s3_region, {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = "us-east-1";
  if (!IsRegion(region))
    return Error(ErrorCode::kInvalidArgument, QuoteString(region), " is no region").ToStatus();
  ASSIGN_OR_RETURN(AwsCredentials credentials, FindAwsCredentials(options));
  request.aws_key_id = std::move(credentials.key_id);
  request.aws_secret = std::move(credentials.secret);
  if (!credentials.token.empty())
    request.headers.push_back("x-amz-security-token: " + credentials.token);
  const auto send = [&](const std::string& to) {
    request.aws_region = to;
    request.url = Concat(BucketAddress(endpoint, to, object.bucket), '/',
                         PercentEncoded(object.key, "/"), query.empty() ? "" : "?", query);
    return SendHttp(request, options, object.root + object.key);
  };
  ASSIGN_OR_RETURN(HttpResponse response, send(region));
  // A redirect's address is never followed, so credentials go to no other server.
  const bool is_misdirected = response.status / 100 == 3 || response.status == 400;
  const std::string named = is_misdirected ? RegionNamedIn(response) : "";
  if (named.empty() || named == region) return response;
  return send(KnownRegion(bucket, named));
}

Result<HttpResponse> SendS3Regardless(SessionOptions options, const ObjectUrl& object,
                                      std::string_view query, HttpRequest request) {
  constexpr std::chrono::milliseconds kBriefly{2000};
  if (options.http_timeout.count() == 0 || options.http_timeout > kBriefly)
    options.http_timeout = kBriefly;
  options.http_retries = std::min(options.http_retries, 1);
  const CurrentQuery none(nullptr);
  return Guarded([&] { return SendS3(options, object, query, std::move(request)); });
}

bool VisitXml(std::string_view xml,
              const std::function<void(std::string_view, const std::string&)>& visit) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XmlWalk walk{visit};
  XML_SetUserData(parser.get(), &walk);
  XML_SetElementHandler(parser.get(), XmlWalk::Start, XmlWalk::End);
  XML_SetCharacterDataHandler(parser.get(), XmlWalk::Text);
  // S3 sends spaces ahead of a slow answer, to keep the connection open.
  xml = Trim(xml);
  const XML_Status parsed = XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1);
  if (!walk.status.ok()) throw Failure(walk.status);
  return parsed == XML_STATUS_OK;
}

}  // namespace bowstring
