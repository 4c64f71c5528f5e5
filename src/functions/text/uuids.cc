// Making and reading UUIDs, as RFC 9562 lays them out.
#include <chrono>

#include <openssl/rand.h>

#include "functions/registry.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

constexpr size_t kUuidSize = 16;
// Version 7 starts with the milliseconds since 1970, in big-endian order.
constexpr size_t kUuidTimeSize = 6;
constexpr size_t kUuidVersionByte = 6;
constexpr size_t kUuidVariantByte = 8;

// OpenSSL's generator is seeded anew in a forked process, so that no two repeat each other's UUIDs.
BoundFunction UuidMaker(int version) {
  BoundFunction maker = MakeScalar(
      {}, LogicalType(TypeId::kUuid), Nulls::kPropagate,
      [version](std::span<const Vector>, size_t size) -> Result<Vector> {
        StringHeap heap;
        char* bytes = heap.Allocate(size * kUuidSize);
        if (RAND_bytes_ex(nullptr, reinterpret_cast<uint8_t*>(bytes), size * kUuidSize, 0) != 1)
          return Error(ErrorCode::kNotSupported, "OpenSSL has no random numbers").ToStatus();
        const int64_t now =
            std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
        Vector uuids = Vector::Allocate(PhysicalType::kString, size);
        for (size_t row = 0; row < size; ++row, bytes += kUuidSize) {
          for (size_t i = 0; version == 7 && i < kUuidTimeSize; ++i)
            bytes[kUuidTimeSize - 1 - i] = static_cast<char>(now >> (8 * i));
          bytes[kUuidVersionByte] =
              static_cast<char>((bytes[kUuidVersionByte] & 0x0F) | version << 4);
          bytes[kUuidVariantByte] = static_cast<char>((bytes[kUuidVariantByte] & 0x3F) | 0x80);
          uuids.mutable_values<StringRef>()[row] = {bytes, kUuidSize};
        }
        uuids.KeepAlive(heap.owner());
        return uuids;
      });
  maker.is_volatile = true;
  return maker;
}

uint32_t UuidVersion(Text uuid) { return static_cast<uint8_t>(uuid[kUuidVersionByte]) >> 4; }

Result<int64_t> UuidMicros(Text uuid) {
  if (UuidVersion(uuid) != 7) {
    return Error(ErrorCode::kInvalidArgument, "cannot read a time from a UUID of version ",
                 UuidVersion(uuid))
        .Detail("the version must be 7")
        .ToStatus();
  }
  int64_t millis = 0;
  for (const uint8_t byte : uuid.substr(0, kUuidTimeSize)) millis = millis << 8 | byte;
  return millis * 1000;
}

}  // namespace

void RegisterUuids(FunctionRegistry* r) {
  r->BeginCategory("UUIDs");
  r->Add({"uuid uuidv4 gen_random_uuid", "uuid()", "A random UUID, of version 4.",
          "uuid() = uuid()", "false"},
         {UuidMaker(4)});
  r->Add({"uuidv7", "uuidv7()", "A random UUID that starts with the current millisecond.",
          "uuid_extract_version(uuidv7())", "7"},
         {UuidMaker(7)});
  r->Add(
      {"uuid_extract_version", "uuid_extract_version(uuid)", "A UUID's version.",
       "uuid_extract_version(uuid())", "4"},
      {Vectorize(UuidVersion).Typed({LogicalType(TypeId::kUuid)}, LogicalType(TypeId::kUInteger))});
  r->Add({"uuid_extract_timestamp", "uuid_extract_timestamp(uuid)",
          "When a UUID of version 7 was made.",
          "uuid_extract_timestamp(UUID '018cc251-f400-7000-8000-000000000000')",
          "2024-01-01 00:00:00+00"},
         [](const CallSite& call) {
           return call.Choose(std::array{
               Vectorize(UuidMicros)
                   .Typed({LogicalType(TypeId::kUuid)},
                          LogicalType::Timestamp(TimeUnit::MICRO, call.context.time_zone))});
         });
}

}  // namespace bowstring
