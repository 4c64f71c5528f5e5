#include "functions/json/casts.h"

#include "functions/json/columns.h"
#include "functions/json/reader.h"
#include "functions/json/writer.h"

namespace bowstring {
namespace json {
namespace {

// The text keeps its spelling, so the result shares its bytes.
Result<Vector> CheckTexts(const Conversion& c, const Vector& texts) {
  Parser parser;
  const auto if_json = [&](const StringRef& text) {
    return parser.TryParse(text.view()) != nullptr ? std::optional(text) : std::nullopt;
  };
  ASSIGN_OR_RETURN(Vector checked, (c.Rows<StringRef, StringRef>(texts, if_json)));
  checked.KeepAlive(texts.heap());
  return checked;
}

}  // namespace

Converter MakeWriter(const LogicalType& type, CastMode mode) {
  return [type, mode](const Vector& values) -> Result<Vector> {
    Writer writer;
    TextColumn texts;
    for (size_t row = 0; row < values.size(); ++row) {
      writer.Clear();
      const Status status = writer.WriteValue(values, row, type);
      if (mode == CastMode::kStrict) RETURN_IF_ERROR(status);
      status.ok() && !values.IsNull(row) ? texts.Add(writer.text()) : texts.AddNull();
    }
    return texts.Finish();
  };
}

}  // namespace json

Result<Converter> JsonConverter(const Conversion& c, const BindContext& context) {
  using enum json::Strictness;
  if (IsText(c.from))
    return Converter([c](const Vector& texts) { return json::CheckTexts(c, texts); });
  if (c.to.id() == TypeId::kJson) return json::MakeWriter(c.from, c.mode);
  return json::MakeReader(c.to, c.mode == CastMode::kTry ? kTryCast : kCast, context);
}

}  // namespace bowstring
