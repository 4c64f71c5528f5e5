// Casts to and from JSON.
#include "functions/convert/conversion.h"
#include "functions/json/columns.h"
#include "functions/json/reader.h"
#include "functions/json/writer.h"

namespace bowstring {

Result<Converter> JsonConverter(const Conversion& c, const BindContext& context) {
  const bool is_try = c.mode == CastMode::kTry;
  if (c.to.id() != TypeId::kJson) {
    return json::MakeReader(c.to, is_try ? json::Strictness::kTryCast : json::Strictness::kCast,
                            context);
  }
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(context.time_zone));
  return Converter([type = c.from, zone, is_try](const Vector& values) -> Result<Vector> {
    json::Writer writer(zone);
    json::TextColumn texts;
    for (size_t row = 0; row < values.size(); ++row) {
      writer.Clear();
      const Status status = writer.WriteValue(values, row, type);
      if (!is_try) RETURN_IF_ERROR(status);
      status.ok() && !values.IsNull(row) ? texts.Add(writer.text()) : texts.AddNull();
    }
    return texts.Finish();
  });
}

}  // namespace bowstring
