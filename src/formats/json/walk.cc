#include "formats/json/walk.h"

#include "formats/file_limits.h"
#include "formats/json/records.h"
#include "types/text_cursor.h"

namespace bowstring {

static_assert(Buffer::kPadding >= simdjson::SIMDJSON_PADDING);

namespace {

// simdjson passes over what is not asked for, and looks only at its brackets.
void Check(JsonValue value, int depth) {
  const JsonKind kind = KindOf(TokenOf(value));
  if (kind != JsonKind::kList && kind != JsonKind::kObject) return;
  if (depth > kDeepestFileType)
    throw JsonFault{FileTypeTooDeep().message(), ErrorCode::kLimitExceeded};
  if (kind == JsonKind::kList) {
    for (const JsonValue& item : value.get_array()) Check(item, depth + 1);
    return;
  }
  for (simdjson::ondemand::field field : value.get_object()) Check(field.value(), depth + 1);
}

// `offset` is where in the record the parser stopped, if it knows.
Status Unreadable(const Chunk& chunk, std::string_view record, JsonFault fault,
                  std::optional<size_t> offset) {
  if (const auto end = BreakingPoint(record); end && fault.code == ErrorCode::kInvalidFile) {
    fault.problem = *end < record.size() ? "a string is never closed" : "it is never closed";
    offset = std::min(offset.value_or(*end), *end);
  }
  const int64_t line = chunk.LineOf(record.substr(std::min(offset.value_or(0), record.size())));
  return Error(fault.code, "the record on ", chunk.Where(record),
               " cannot be read: ", Excerpt(record))
      .Detail(fault.problem, line > chunk.LineOf(record) ? Concat("; see line ", line) : "")
      .Hint("set ignore_errors = true to drop such records")
      .ToStatus();
}

}  // namespace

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

std::string_view CheckedText(JsonValue& value) {
  const auto check = [](auto container, auto value_of) {
    for (auto each : container) Check(value_of(std::move(each)), 1);
    if (const auto error = container.reset().error()) throw simdjson::simdjson_error(error);
    return Trim(container.raw_json());
  };
  if (KindOf(TokenOf(value)) == JsonKind::kList)
    return check(value.get_array().value(), [](JsonValue item) { return item; });
  return check(value.get_object().value(),
               [](simdjson::ondemand::field field) { return field.value(); });
}

Status RecordParser::Parse(const Chunk& chunk, std::string_view entry, const Visitor& visit) {
  // The parser finds the end of an object sooner than SplitRecords does.
  if (entry.starts_with('{') && entry.ends_with('}')) {
    ASSIGN_OR_RETURN(entry, ParseFirst(chunk, entry, visit));
    if (entry.empty()) return Status::OK();
  }
  for (const std::string_view record : SplitRecords(entry)) {
    ASSIGN_OR_RETURN(const std::string_view rest, ParseFirst(chunk, record, visit));
    if (!rest.empty()) return Unreadable(chunk, record, {"more follows the record"}, std::nullopt);
  }
  return Status::OK();
}

Result<std::string_view> RecordParser::ParseFirst(const Chunk& chunk, std::string_view text,
                                                  const Visitor& visit) {
  const std::string_view opening = text.starts_with('{') ? "" : "{\"value\":";
  // In a broken record simdjson takes the byte after the end for a token, and after a comma or a
  // bracket there it would read on, out of bounds.
  const bool ends_safely = text.end() < chunk.text.end() && IsLineBreak(*text.end());
  std::string_view input = text;
  if (!opening.empty() || !ends_safely) {
    copy_.assign(opening).append(text).append(opening.empty() ? "" : "}");
    copy_.append(Buffer::kPadding, ' ');
    input = std::string_view(copy_).substr(0, copy_.size() - Buffer::kPadding);
  }
  simdjson::ondemand::document document;
  bool has_begun = false;
  const auto offset = [&]() -> std::optional<size_t> {
    const char* at = nullptr;
    if (!has_begun || document.current_location().get(at) != simdjson::SUCCESS) return std::nullopt;
    return std::clamp<size_t>(at - input.data(), opening.size(), opening.size() + text.size()) -
           opening.size();
  };
  try {
    if (!opening.empty() && !text.starts_with('[')) KindOf(text);
    document = parser_.iterate(input.data(), input.size(), input.size() + Buffer::kPadding);
    const JsonObject object = document.get_object();
    has_begun = true;
    visit(object);
    if (document.at_end()) return std::string_view();
    const std::optional<size_t> rest = offset();
    if (!rest || !opening.empty()) throw JsonFault{"more follows the record"};
    return text.substr(*rest);
  } catch (const simdjson::simdjson_error& error) {
    // It is no fault of the record's, which ignore_errors would drop.
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    // Such as "TAPE_ERROR: The JSON document has an improper structure: missing commas. More."
    std::string problem = error.what();
    problem.erase(0, problem.find(": ") + 2);
    problem.erase(std::min(problem.find(". "), problem.size()));
    if (error.error() == simdjson::STRING_ERROR)
      problem = "an escape in a string is no character, or half of a surrogate pair";
    return Unreadable(chunk, text, {problem}, offset());
  } catch (const JsonFault& fault) {
    return Unreadable(chunk, text, fault, offset());
  }
}

}  // namespace bowstring
