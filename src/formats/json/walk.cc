#include "formats/json/walk.h"

#include "functions/convert/text_cursor.h"

namespace bowstring {

static_assert(Buffer::kPadding >= simdjson::SIMDJSON_PADDING);

std::string_view TokenOf(JsonValue& value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token;
}

JsonKind KindOf(std::string_view token) {
  const char first = token.empty() ? '\0' : token[0];
  if (first == '"') return JsonKind::kString;
  if (first == '{') return JsonKind::kObject;
  if (first == '[') return JsonKind::kList;
  if (token == "null") return JsonKind::kNull;
  if (token == "true" || token == "false") return JsonKind::kBoolean;
  TextCursor number{token};
  number.Take('-');
  if (number.text == "NaN" || number.text == "Infinity") return JsonKind::kNumber;
  const auto digits = [&] { return !number.While(IsDigit).empty(); };
  bool is_valid = digits() && (!number.Take('.') || digits());
  if (number.Take('e') || number.Take('E')) is_valid &= number.Sign() != 0 && digits();
  if (is_valid && number.text.empty()) return JsonKind::kNumber;
  throw JsonFault{Excerpt(token) + " is no value"};
}

Status RecordParser::Parse(const Chunk& chunk, std::string_view record,
                           const std::function<void(JsonObject)>& visit) {
  std::string_view text = record;
  if (!record.starts_with('{')) {
    wrapped_.assign("{\"value\":").append(record).append("}").append(Buffer::kPadding, ' ');
    text = std::string_view(wrapped_).substr(0, wrapped_.size() - Buffer::kPadding);
  }
  std::string problem;
  ErrorCode code = ErrorCode::kInvalidFile;
  try {
    simdjson::ondemand::document document =
        parser_.iterate(text.data(), text.size(), text.size() + Buffer::kPadding);
    visit(document.get_object());
    if (document.at_end()) return Status::OK();
    problem = "more follows the record";
  } catch (const simdjson::simdjson_error& error) {
    // It is no fault of the record's, which ignore_errors would drop.
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    // Such as "TAPE_ERROR: The JSON document has an improper structure: missing commas. More."
    problem = error.what();
    problem.erase(0, problem.find(": ") + 2);
    problem.erase(std::min(problem.find(". "), problem.size()));
  } catch (const JsonFault& fault) {
    problem = fault.problem;
    code = fault.code;
  }
  return Error(code, "the record on ", chunk.Where(record), " cannot be read: ", Excerpt(record))
      .Detail(problem)
      .Hint("set ignore_errors = true to drop such records")
      .ToStatus();
}

}  // namespace bowstring
