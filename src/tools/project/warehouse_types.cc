#include "tools/project/warehouse_types.h"

#include <array>
#include <utility>

#include "sql/parse.h"
#include "tools/analysis/token_cursor.h"
#include "types/type_name.h"

namespace bowstring {
namespace {

constexpr auto kOtherTypeNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bigdecimal", "DECIMAL(76,38)"},
    {"bignumeric", "DECIMAL(76,38)"},
    {"bigserial", "BIGINT"},
    {"byteint", "TINYINT"},
    {"bytes", "BLOB"},
    {"datetime2", "TIMESTAMP"},
    {"datetimeoffset", "TIMESTAMPTZ"},
    {"float64", "DOUBLE"},
    {"int64", "BIGINT"},
    {"jsonb", "JSON"},
    {"mediumint", "INTEGER"},
    {"money", "DECIMAL(19,4)"},
    {"object", "JSON"},
    {"serial", "INTEGER"},
    {"smalldatetime", "TIMESTAMP"},
    {"smallmoney", "DECIMAL(10,4)"},
    {"super", "JSON"},
    {"timestamp_ltz", "TIMESTAMPTZ"},
    {"timestamp_ntz", "TIMESTAMP"},
    {"timestamp_tz", "TIMESTAMPTZ"},
    {"timetz", "TIME"},
    {"uniqueidentifier", "UUID"},
    {"varbyte", "BLOB"},
    {"variant", "JSON"},
});

// For the word at the cursor, which is a type's name.
std::string OurWord(const TokenCursor& in) {
  const bool has_arguments = in.AtAny({"(", "<"}, 1);
  // Without arguments these have any number of digits, or elements of any type.
  if (in.AtAny({"number", "numeric"})) return has_arguments ? "DECIMAL" : "DECIMAL(38,9)";
  if (in.At("array") && !has_arguments) return "JSON[]";
  for (const auto& [theirs, ours] : kOtherTypeNames) {
    if (in.At(theirs)) return std::string(ours);
  }
  return in.Peek().text;
}

// Replaces the names of types at any depth, and keeps those of fields.
std::string Translated(const std::string& theirs) {
  size_t position = 0;
  const std::vector<Token> tokens = LexStatement(theirs, &position);
  std::string ours;
  for (TokenCursor in(tokens); !in.AtEnd(); in.Skip()) {
    const Span span = in.Peek().span;
    const bool is_type = in.Peek().kind == Token::Kind::kWord && !in.AtWord(1) && !in.At(":", 1);
    ours += (is_type ? OurWord(in) : theirs.substr(span.begin, span.end - span.begin)) + ' ';
  }
  return ours;
}

}  // namespace

std::string NearestType(const std::string& theirs) {
  // The first word alone serves for `int unsigned`, `TIMESTAMP_NTZ(9)` or `time with time zone`.
  for (const std::string& text : {theirs, theirs.substr(0, theirs.find_first_of(" (<"))}) {
    const Result<LogicalType> type = ParseType(Translated(text));
    if (type.ok()) return ExactName(*type);
  }
  return theirs.ends_with("[]") ? "VARCHAR[]" : "VARCHAR";
}

}  // namespace bowstring
