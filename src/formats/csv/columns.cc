#include "formats/csv/columns.h"

#include "common/identifier.h"
#include "formats/text/dates.h"
#include "formats/text/numbers.h"
#include "functions/cast.h"

namespace bowstring {
namespace {

bool IsDated(const TypePtr& type) { return IsTimestamp(type) || type->id() == arrow::Type::DATE32; }

// The convention of the columns that fit only one, if they agree.
std::optional<bool> Evidence(std::span<const Guess> guesses, bool (Reading::*is_of_kind)() const) {
  std::array<bool, 2> seen = {};
  for (const Guess& guess : guesses) {
    for (const bool alternate : {false, true}) {
      seen[alternate] |=
          (guess.Best(alternate).*is_of_kind)() && guess.Best(!alternate).kind == Reading::kText;
    }
  }
  return seen[0] != seen[1] ? std::optional(seen[1]) : std::nullopt;
}

Status Ambiguous(const std::string& column, std::string_view value, bool is_number,
                 const ReadRequest& request) {
  return Error(ErrorCode::kAmbiguousFile, "column ", Quoted(column), " of ",
               QuoteString(request.files[0].name()),
               request.files.size() > 1 ? " and the other files" : "", " can be read in two ways")
      .Detail(is_number ? "the mark in " : "the date ", Excerpt(value),
              is_number ? " may set off decimals or thousands" : " may have day or month first")
      .Hint(is_number ? "set decimal_separator = '.' or ','"
                      : "set date_order = 'dmy' or 'mdy', or dateformat = '%d/%m/%Y'")
      .ToStatus();
}

// As CAST would take it.
std::string Standardized(std::string_view text, const CsvColumn& column,
                         const TimeFormats& formats) {
  const bool alternate = column.reading.is_alternate.value_or(false);
  if (IsNumeric(column.declared)) {
    // With a decimal comma, 1.5 must not pass.
    return ParseWrittenNumber(text, alternate ? ',' : '.').value_or(WrittenNumber()).plain;
  }
  for (const Reading::Kind kind : {Reading::kTimestamp, Reading::kInstant, Reading::kTime}) {
    const Reading reading{kind, alternate};
    const bool suits = kind == Reading::kTime ? column.declared->id() == arrow::Type::TIME64
                                              : IsDated(column.declared);
    if (Vector value; suits && reading.Read({&text, 1}, formats, &value) == 1)
      return ValueText(Value::FromRow(reading.type(), value, 0));
  }
  return std::string(text);
}

}  // namespace

std::vector<CsvColumn> DecideColumns(const std::vector<std::string>& names,
                                     std::span<const Guess> guesses, const ReadRequest& request,
                                     const CsvOptions& options, char delimiter) {
  const std::optional<bool> comma = Evidence(guesses, &Reading::is_number);
  const std::optional<bool> month_first = Evidence(guesses, &Reading::is_dated);
  std::vector<CsvColumn> columns;
  for (size_t i = 0; i < names.size(); ++i) {
    const Guess& guess = guesses[i];
    CsvColumn& column = columns.emplace_back(names[i]);
    column.declared = request.declared.TypeOf(names[i]);
    if (!column.declared && options.all_varchar) column.declared = arrow::utf8();
    const Reading fitting = guess.Best(guess.Best(false).kind == Reading::kText);
    const bool is_number = column.declared ? IsNumeric(column.declared) : fitting.is_number();
    const bool is_dated = column.declared ? IsDated(column.declared) : fitting.is_dated();
    std::optional<bool> alternate = is_number ? options.decimal_comma : options.month_first;
    const std::string_view doubt = guess.Ambiguity();
    if (!alternate && fitting.kind != Reading::kText &&
        guess.Best(!*fitting.is_alternate).kind == Reading::kText)
      alternate = fitting.is_alternate;
    if (!alternate) alternate = is_number ? comma : month_first;
    // Those who write 1.234 for a thousand and more separate their cells with semicolons. Elsewhere
    // another column's 1,2 is too little to multiply this one by a thousand.
    if (is_number && !options.decimal_comma && delimiter != ';' &&
        doubt.find('.') != std::string_view::npos)
      alternate = comma == true ? std::nullopt : std::optional(false);
    if (!alternate && !doubt.empty() && (is_number || is_dated))
      column.ambiguity = Ambiguous(names[i], doubt, is_number, request);
    column.reading = {guess.Best(alternate.value_or(false)).kind, alternate};
  }
  return columns;
}

Result<Vector> ConvertDeclared(const CsvColumn& column, std::span<const std::string_view> texts,
                               const TimeFormats& formats, const BindContext& context) {
  const Reading direct{IsFloating(column.declared)    ? Reading::kDouble
                       : IsInteger(column.declared)   ? Reading::kInteger
                       : IsTimestamp(column.declared) ? Reading::kTimestamp
                                                      : Reading::kDate,
                       column.reading.is_alternate};
  TypePtr type = direct.type();
  Vector values;
  // Most columns can be read as a guessed one is, which is far quicker.
  if ((!IsNumeric(column.declared) && !IsDated(column.declared)) || IsDecimal(column.declared) ||
      direct.Read(texts, formats, &values) < texts.size()) {
    type = arrow::utf8();
    values = Vector::Allocate(PhysicalType::kString, texts.size());
    StringHeap heap;
    for (size_t i = 0; i < texts.size(); ++i) {
      if (texts[i].empty())
        values.SetNull(i);
      else
        values.mutable_values<StringRef>()[i] = heap.Add(Standardized(texts[i], column, formats));
    }
    values.KeepAlive(heap.owner());
  }
  if (type->Equals(column.declared)) return values;
  ASSIGN_OR_RETURN(const FunctionPtr cast,
                   BindCast(type, column.declared, CastMode::kTry, context));
  return cast->scalar->Evaluate({&values, 1}, values.size());
}

}  // namespace bowstring
