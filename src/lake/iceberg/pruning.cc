#include "lake/iceberg/pruning.h"

#include <algorithm>

#include "lake/iceberg/schema.h"
#include "lake/iceberg/values.h"
#include "tables/zone_map.h"

namespace bowstring::iceberg {
namespace {

bool PartitionMayHold(const ContentFile& file, const LakeField& field,
                      const ColumnConstraint& constraint) {
  return std::ranges::all_of(*file.spec, [&](const PartitionField& partition) {
    return partition.source_id != field.id ||
           partition.transform.MayYield(AvroRecord(file.entry->partition)[partition.field_id],
                                        field.type, constraint);
  });
}

bool BoundsMayHold(const ManifestEntry& entry, const LakeField& field, bool is_nested,
                   const ColumnConstraint& constraint) {
  const std::optional<int64_t> nulls = entry.null_counts.Lookup(*field.id).AsOptionalLong();
  // Writers differ on whether a field of a NULL struct counts as NULL.
  if (constraint.keeps_nulls && (nulls != 0 || is_nested)) return true;
  if (nulls == entry.rows && entry.rows > 0) return false;
  // The bounds leave NaN out.
  if (IsFloating(field.type) && entry.nan_counts.Lookup(*field.id).AsOptionalLong() != 0 &&
      AdmitsNan(constraint))
    return true;
  // Java compares the halves of a UUID as signed numbers, and other writers as bytes.
  if (field.type.id() == TypeId::kUuid) return true;
  const auto bound_in = [&](const AvroValue& bounds) {
    const AvroValue bound = bounds.Lookup(*field.id);
    return bound.is_null() ? std::nullopt : DecodeBound(bound.AsBytes(), field.type);
  };
  const std::optional<Value> lower = bound_in(entry.lower_bounds);
  const std::optional<Value> upper = bound_in(entry.upper_bounds);
  // Early writers let a NaN spoil both.
  return (lower && IsNan(*lower)) || (upper && IsNan(*upper)) || constraint.Overlaps(lower, upper);
}

}  // namespace

bool FileMayHold(const ContentFile& file, const LakeFields& columns, const ColumnPath& path,
                 const ColumnConstraint& constraint) {
  const LakeField& field = FieldAt(columns, path);
  if (!IsScalar(field.type.physical())) return true;
  const auto may_hold = [&]() -> Result<bool> {
    return PartitionMayHold(file, field, constraint) &&
           BoundsMayHold(*file.entry, field, !path.fields.empty(), constraint);
  };
  // What cannot be decoded rules nothing out.
  return Guarded(may_hold).ValueOr(true);
}

}  // namespace bowstring::iceberg
