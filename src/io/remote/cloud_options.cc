#include "io/remote/cloud_options.h"

#include <functional>
#include <map>
#include <mutex>

#include <arrow/filesystem/azurefs.h>
#include <arrow/filesystem/gcsfs.h>
#include <re2/re2.h>
#include <unistd.h>

#include "io/remote/url.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {
namespace {

using SharedFileSystem = std::shared_ptr<arrow::fs::FileSystem>;
// By name, in lower case.
using ConnectionString = std::map<std::string, std::string>;

Result<SharedFileSystem> KeptFileSystem(const std::string& settings,
                                        const std::function<Result<SharedFileSystem>()>& make) {
  constexpr size_t kMostKept = 16;
  static ForkSafeMutex mutex;
  static auto* const kept = new std::map<std::string, SharedFileSystem>();
  // The child of a fork must not use its parent's connections.
  const std::string key = Concat(getpid(), ' ', settings);
  const std::scoped_lock lock(mutex);
  if (const auto found = kept->find(key); found != kept->end()) return found->second;
  ASSIGN_OR_RETURN(SharedFileSystem made, make());
  if (kept->size() == kMostKept) kept->clear();
  return (*kept)[key] = std::move(made);
}

// The scheme, which is https unless it is given, and the rest.
std::pair<std::string, std::string> SplitEndpoint(std::string endpoint) {
  if (endpoint.ends_with('/')) endpoint.pop_back();
  const size_t end = endpoint.find("://");
  if (end == std::string::npos) return {"https", endpoint};
  return {AsciiLower(endpoint.substr(0, end)), endpoint.substr(end + 3)};
}

ConnectionString ParseConnectionString(std::string_view text) {
  ConnectionString values;
  for (const std::string_view pair : SplitText(text, ';')) {
    if (const size_t equals = pair.find('='); equals != std::string_view::npos)
      values[AsciiLower(Trim(pair.substr(0, equals)))] = Trim(pair.substr(equals + 1));
  }
  return values;
}

Status BadAzureAccount(std::string_view why) {
  return Error(ErrorCode::kInvalidArgument, "cannot tell the Azure account")
      .Detail(why)
      .Hint("set azure_storage_connection_string, or the variable AZURE_STORAGE_ACCOUNT")
      .ToStatus();
}

// A BlobEndpoint is https://account.suffix or, for an emulator, http://host:port/account.
Status AddressAzure(ConnectionString given, arrow::fs::AzureOptions* azure) {
  azure->account_name = given["accountname"];
  if (given["defaultendpointsprotocol"] == "http") azure->blob_storage_scheme = "http";
  if (!given["endpointsuffix"].empty())
    azure->blob_storage_authority = ".blob." + given["endpointsuffix"];
  if (!given["blobendpoint"].empty()) {
    const auto [scheme, rest] = SplitEndpoint(given["blobendpoint"]);
    const size_t slash = rest.find('/'), dot = std::min(rest.find('.'), rest.size());
    const bool has_path = slash != std::string::npos;
    azure->blob_storage_scheme = scheme;
    azure->blob_storage_authority = has_path ? rest.substr(0, slash) : rest.substr(dot);
    azure->account_name = has_path ? rest.substr(slash + 1) : rest.substr(0, dot);
  }
  azure->dfs_storage_scheme = azure->blob_storage_scheme;
  azure->dfs_storage_authority = azure->blob_storage_authority;
  RE2::Replace(&azure->dfs_storage_authority, R"(^\.blob\.)", ".dfs.");
  if (RE2::FullMatch(azure->account_name, "[A-Za-z0-9-]+")) return Status::OK();
  return BadAzureAccount("no valid name is given for it");
}

Result<SharedFileSystem> MakeAzureFileSystem(ConnectionString given) {
  arrow::fs::AzureOptions azure;
  azure.background_writes = false;
  RETURN_IF_ERROR(AddressAzure(given, &azure));
  const std::string &key = given["accountkey"], &signature = given["sharedaccesssignature"];
  if (!key.empty()) {
    RETURN_IF_ERROR(azure.ConfigureAccountKeyCredential(key));
  } else if (!signature.empty()) {
    RETURN_IF_ERROR(
        azure.ConfigureSASCredential((signature.starts_with('?') ? "" : "?") + signature));
  } else if (!given["blobendpoint"].empty()) {
    RETURN_IF_ERROR(azure.ConfigureAnonymousCredential());
  }
  const auto made = Guarded([&] { return arrow::fs::AzureFileSystem::Make(azure); });
  if (!made.ok()) return BadAzureAccount(made.status().message());
  return *made;
}

}  // namespace

Result<SharedFileSystem> GcsFileSystemFor(const SessionOptions& options) {
  const std::string endpoint = SettingOrVariable(options.gcs_endpoint, {"STORAGE_EMULATOR_HOST"});
  const std::string& token = options.gcs_access_token;
  // The SDK retries for a time, and not a number of times.
  const double retry_seconds = 0.1 + options.http_retries;
  return KeptFileSystem(
      Concat("gs ", endpoint, ' ', token, ' ', retry_seconds), [&]() -> Result<SharedFileSystem> {
        using arrow::fs::GcsOptions;
        constexpr std::chrono::hours kNever{24 * 365};
        // Google's own tokens are for Google's server alone.
        GcsOptions gcs = !token.empty()     ? GcsOptions::FromAccessToken(
                                                  token, std::chrono::system_clock::now() + kNever)
                         : endpoint.empty() ? GcsOptions::Defaults()
                                            : GcsOptions::Anonymous();
        if (!endpoint.empty())
          std::tie(gcs.scheme, gcs.endpoint_override) = SplitEndpoint(endpoint);
        gcs.retry_limit_seconds = retry_seconds;
        return arrow::fs::GcsFileSystem::Make(gcs);
      });
}

Result<SharedFileSystem> AzureFileSystemFor(const SessionOptions& options) {
  std::string text = SettingOrVariable(options.azure_storage_connection_string,
                                       {"AZURE_STORAGE_CONNECTION_STRING"});
  if (text.empty()) {
    text = Concat(
        "AccountName=",
        SettingOrVariable("", {"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"}),
        ";AccountKey=", SettingOrVariable("", {"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"}),
        ";SharedAccessSignature=", SettingOrVariable("", {"AZURE_STORAGE_SAS_TOKEN"}));
  }
  return KeptFileSystem("az " + text,
                        [&] { return MakeAzureFileSystem(ParseConnectionString(text)); });
}

}  // namespace bowstring
