// Has the wheel's libcurl trust the certificates of the system that it runs on.
//
// libcurl fixes the path of its certificates when it is built, and distributions differ in where
// they keep theirs. The Google and Azure clients inside Arrow cannot be given a path, so it is set
// where every client gets its handle: the Python module defines two of libcurl's functions, and the
// loader prefers them for the libraries that the module loads, and only for those.
#include <algorithm>
#include <array>
#include <cstdlib>

#include <curl/curl.h>
#include <dlfcn.h>
#include <unistd.h>

namespace {

constexpr std::array kCertificateFiles = {
    "/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat, Amazon Linux
    "/etc/ssl/ca-bundle.pem",              // SUSE
    "/etc/ssl/cert.pem",
};

const char* CertificateFile() {
  const char* chosen = std::getenv("SSL_CERT_FILE");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const auto* found = std::ranges::find_if(
      kCertificateFiles, [](const char* path) { return access(path, R_OK) == 0; });
  // With none, libcurl's error names a path that the user can recognize.
  return found != kCertificateFiles.end() ? *found : kCertificateFiles.front();
}

CURL* TrustSystem(CURL* handle) {
  if (handle == nullptr) return nullptr;
  const char* file = CertificateFile();
  curl_easy_setopt(handle, CURLOPT_CAINFO, file);
  curl_easy_setopt(handle, CURLOPT_PROXY_CAINFO, file);
  return handle;
}

template <typename Function>
Function* InLibcurl(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] CURL* curl_easy_init() {
  static auto* const init = InLibcurl<CURL*()>("curl_easy_init");
  return TrustSystem(init());
}

extern "C" [[gnu::visibility("default")]] void curl_easy_reset(CURL* curl) {
  static auto* const reset = InLibcurl<void(CURL*)>("curl_easy_reset");
  reset(curl);
  TrustSystem(curl);
}
