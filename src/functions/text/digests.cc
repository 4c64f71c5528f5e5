// Message digests, by OpenSSL.
#include <cstring>
#include <memory>

#include <openssl/evp.h>

#include "functions/registry.h"
#include "functions/text/overloads.h"
#include "functions/vectorize.h"
#include "types/wide_numbers.h"

namespace bowstring {
namespace {

// `present` makes a result of a digest's bytes. One context and one result serve a whole batch, as
// making them takes as long as the digest of a short text.
template <typename T>
FunctionBinder Digest(const char* algorithm, void (*present)(Text digest, T* result),
                      LogicalType type = ResultWriter<T>::Type()) {
  const BoundFunction function = MakeScalar(
      {LogicalType::Varchar()}, std::move(type), Nulls::kPropagate,
      [=](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
        const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                              EVP_MD_CTX_free);
        bool ok = context &&
                  EVP_DigestInit_ex2(context.get(), EVP_get_digestbyname(algorithm), nullptr) == 1;
        ResultWriter<T> writer(size);
        writer.vector().AddNullsOf(arguments[0]);
        T result{};
        StepCounter steps;
        for (size_t row = 0; ok && row < size; ++row) {
          if (arguments[0].IsNull(row)) continue;
          const Text text = arguments[0].At<StringRef>(row).view();
          InSteps(text.size(), [&](size_t begin, size_t end) {
            ok &= EVP_DigestUpdate(context.get(), text.data() + begin, end - begin) == 1;
          });
          std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
          unsigned length = 0;
          ok = ok && EVP_DigestFinal_ex(context.get(), digest.data(), &length) == 1 &&
               EVP_DigestInit_ex2(context.get(), nullptr, nullptr) == 1;
          present({reinterpret_cast<const char*>(digest.data()), length}, &result);
          writer.Write(row, result);
          steps.Add(text.size());
        }
        if (ok) return writer.Finish({});
        return Error(ErrorCode::kNotSupported, "OpenSSL cannot compute ", algorithm).ToStatus();
      });
  return OfTextOrBlob({function}, {OfBlob(function)});
}

void InLowerCaseHex(Text digest, std::string* hex) {
  constexpr Text kDigits = "0123456789abcdef";
  hex->resize(2 * digest.size());
  char* next = hex->data();
  for (const uint8_t byte : digest) {
    *next++ = kDigits[byte / 16];
    *next++ = kDigits[byte % 16];
  }
}

template <size_t kIndex>
void WordOf(Text digest, uint64_t* word) {
  std::memcpy(word, digest.data() + (kIndex * sizeof(*word)), sizeof(*word));
}

void AsWideDecimal(Text digest, std::string* decimal) {
  std::array<uint64_t, 4> words{};
  std::memcpy(words.data(), digest.data(), digest.size());
  const WideBytes bytes = ToWideBytes(Int256(words));
  decimal->assign(bytes.data(), bytes.size());
}

}  // namespace

void RegisterDigests(FunctionRegistry* r) {
  r->BeginCategory("Digests");
  r->Add({"md5", "md5(x)", "The MD5 digest of a string or blob, in hexadecimal.", "md5('abc')",
          "900150983cd24fb0d6963f7d28e17f72"},
         Digest("MD5", InLowerCaseHex));
  r->Add({"sha1", "sha1(x)", "The same by SHA-1.", "left(sha1('abc'), 8)", "a9993e36"},
         Digest("SHA1", InLowerCaseHex));
  r->Add({"sha256", "sha256(x)", "The same by SHA-256.", "left(sha256('abc'), 8)", "ba7816bf"},
         Digest("SHA256", InLowerCaseHex));
  r->Add({"md5_number", "md5_number(x)",
          "The MD5 digest as a little-endian number, which is a DECIMAL(39,0).",
          "md5_number('abc')", "152195979970564155685860391459828531600"},
         Digest("MD5", AsWideDecimal, LogicalType::AnyDecimal(kMaxDecimalPrecision + 1, 0)));
  r->Add({"md5_number_upper", "md5_number_upper(x)",
          "The digest's first eight bytes as a little-endian UBIGINT.", "md5_number_upper('abc')",
          "12704604231530709392"},
         Digest("MD5", WordOf<0>));
  r->Add({"md5_number_lower", "md5_number_lower(x)", "The same of its last eight.",
          "md5_number_lower('abc')", "8250560606382298838"},
         Digest("MD5", WordOf<1>));
}

}  // namespace bowstring
