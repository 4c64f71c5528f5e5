#include "io/remote/aws_credentials.h"

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>

#include <arrow/filesystem/s3fs.h>
#include <unistd.h>

#include "io/remote/url.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {
namespace {

// Never destroyed: the SDK is shut down before statics are.
class CredentialChain {
 public:
  static CredentialChain& Get() {
    static auto* const chain = new CredentialChain();
    return *chain;
  }

  Result<AwsCredentials> Find() {
    // To find none takes seconds, where the machine's metadata service does not answer.
    constexpr std::chrono::minutes kTrustNoneFor{5};
    const std::scoped_lock lock(mutex_);
    RETURN_IF_ERROR(StartSdk());
    std::string profile;
    for (const char* name : {"AWS_PROFILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"})
      profile += SettingOrVariable("", {name}) + '\n';
    if (std::exchange(profile_, profile) != profile) {
      sdk_ = arrow::fs::S3Options::Defaults();
      none_until_ = {};
    }
    if (std::chrono::steady_clock::now() < none_until_) return AwsCredentials{};
    if (const std::string key_id = sdk_->GetAccessKey(); !key_id.empty()) {
      const auto read = [&] {
        const std::string secret = sdk_->GetSecretKey(), token = sdk_->GetSessionToken();
        return AwsCredentials{sdk_->GetAccessKey(), secret, token};
      };
      // They may have been renewed between two of the calls.
      AwsCredentials found = read();
      return found.key_id == key_id ? std::move(found) : read();
    }
    none_until_ = std::chrono::steady_clock::now() + kTrustNoneFor;
    return AwsCredentials{};
  }

 private:
  // The program may use the SDK too, as pyarrow does. Whoever starts it shuts it down.
  static Status StartSdk() {
    if (arrow::fs::IsS3Initialized()) return Status::OK();
    if (const Status started = arrow::fs::EnsureS3Initialized(); !started.ok()) {
      return Error(ErrorCode::kIoError, "cannot look for AWS credentials")
          .Detail(started.message())
          .ToStatus();
    }
    static const pid_t starter = getpid();
    std::ignore = std::atexit([] {
      // The child of a fork would wait for threads that it does not have.
      if (getpid() != starter) return;
      Get().sdk_.reset();
      std::ignore = arrow::fs::EnsureS3Finalized();
    });
    return Status::OK();
  }

  ForkSafeMutex mutex_;
  std::string profile_;
  std::optional<arrow::fs::S3Options> sdk_;
  std::chrono::steady_clock::time_point none_until_;
};

}  // namespace

Result<AwsCredentials> FindAwsCredentials(const SessionOptions& options) {
  AwsCredentials given{options.s3_access_key_id, options.s3_secret_access_key,
                       options.s3_session_token};
  if (given.key_id.empty() != given.secret.empty()) {
    return Error(ErrorCode::kInvalidArgument, "only half of the key for S3 is set")
        .Hint("set both s3_access_key_id and s3_secret_access_key")
        .ToStatus();
  }
  if (!given.key_id.empty()) return given;
  // The chain starts with these too, but the SDK is slow to start.
  given = {SettingOrVariable("", {"AWS_ACCESS_KEY_ID"}),
           SettingOrVariable("", {"AWS_SECRET_ACCESS_KEY"}),
           SettingOrVariable("", {"AWS_SESSION_TOKEN"})};
  if (!given.key_id.empty()) return given;
  return CredentialChain::Get().Find();
}

}  // namespace bowstring
