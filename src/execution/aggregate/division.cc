#include "execution/aggregate/division.h"

#include <bit>

#include "runtime/cancellation.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {

Division Division::Of(const Batch& keys, size_t part_count) {
  constexpr size_t kHashedAtOnce = 2048;
  Division division{std::vector<Part>(part_count)};
  if (part_count == 1 || keys.columns.empty()) {
    division.parts[0].groups = AllRows(keys.size);
    return division;
  }
  for (Part& part : division.parts) {
    part.groups.reserve(keys.size / part_count * 9 / 8);
    part.tags.reserve(part.groups.capacity());
  }
  std::vector<uint64_t> hashes(kHashedAtOnce);
  for (size_t at = 0; at < keys.size; at += kHashedAtOnce) {
    CheckCancelled();
    const size_t count = std::min(kHashedAtOnce, keys.size - at);
    HashRows(Slice(keys, at, count).columns, hashes.data());
    for (size_t i = 0; i < count; ++i) {
      // The tables use the upper half of a hash, so that must vary within a part.
      Part& part = division.parts[((hashes[i] & UINT32_MAX) * part_count) >> 32];
      part.groups.push_back(at + i);
      part.tags.push_back(hashes[i] >> 32);
    }
  }
  return division;
}

void DropLoneGroups(std::span<Division> divisions, size_t part) {
  // A cell has the one division with such a tag, counted from 1. Tags that collide are merged
  // needlessly, which does no harm.
  constexpr uint8_t kSeveral = UINT8_MAX;
  size_t total = 0;
  for (const Division& division : divisions) total += division.parts[part].tags.size();
  std::vector<uint8_t> owners(std::bit_ceil(8 * total));
  const size_t mask = owners.size() - 1;
  for (size_t i = 0; i < divisions.size(); ++i) {
    const uint8_t self = std::min<size_t>(i + 1, kSeveral);
    for (const uint32_t tag : divisions[i].parts[part].tags) {
      uint8_t& owner = owners[tag & mask];
      owner = self | -static_cast<uint8_t>((owner != 0) & (owner != self));
    }
  }
  for (Division& division : divisions) {
    std::vector<RowIndex>& groups = division.parts[part].groups;
    const std::vector<uint32_t> tags = std::move(division.parts[part].tags);
    size_t kept = 0;
    for (size_t i = 0; i < tags.size(); ++i) {
      groups[kept] = groups[i];
      kept += owners[tags[i] & mask] == kSeveral ? 1 : 0;
    }
    groups.resize(kept);
    for (const RowIndex group : groups) division.needs_merge[group] = 1;
  }
}

}  // namespace bowstring
