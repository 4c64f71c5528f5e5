// Finding the credentials for S3.
#pragma once

#include <string>

#include "bowstring/options.h"
#include "common/error.h"

namespace bowstring {

// Without a key, requests are anonymous.
struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string token;
};

// Those of the settings, or else of the variables, or else of the AWS SDK's chain: profiles, single
// sign-on, web identity, and the role of the container or the machine. Ask anew for each request,
// as they may expire.
Result<AwsCredentials> FindAwsCredentials(const SessionOptions& options);

}  // namespace bowstring
