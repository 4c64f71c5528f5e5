// Arrow cuts the file into cells, all as text. A column then takes the first type that keeps what
// every one of its cells says, so that 007 and a 25-digit number stay text.
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/csv/api.h>
#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <arrow/util/utf8.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/files.h"
#include "formats/memory_table.h"
#include "functions/cast.h"
#include "functions/convert/parse.h"
#include "vector/from_arrow.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using Column = std::shared_ptr<arrow::ChunkedArray>;

char GuessDelimiter(std::string_view start, int skip) {
  constexpr std::string_view kCandidates = ",;\t|";
  std::array<int, kCandidates.size()> counts{};
  for (; skip > 0; --skip) start.remove_prefix(start.find('\n') + 1);
  start.remove_prefix(std::min(start.find_first_not_of("\r\n"), start.size()));
  bool quoted = false;
  for (const char c : start) {
    quoted ^= c == '"';
    if (quoted) continue;
    if (c == '\n' || c == '\r') break;
    if (const size_t found = kCandidates.find(c); found != std::string_view::npos) ++counts[found];
  }
  return kCandidates[std::ranges::max_element(counts) - counts.begin()];
}

// Codes such as 007 and +4420 are not numbers.
bool LooksLikeCode(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" -"), text.size()));
  return text.starts_with('+') ||
         (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9');
}

bool IsDouble(std::string_view text) {
  constexpr Int128 kLargestExact = Int128{1} << 53;
  if (LooksLikeCode(text) || !ParseDouble(text)) return false;
  if (text.find_first_not_of(" -0123456789") != std::string_view::npos) return true;
  const auto integer = ParseInteger(text);
  return integer && *integer <= kLargestExact && *integer >= -kLargestExact;
}

template <bool kHasZone>
bool IsMoment(std::string_view text) {
  const auto parsed = ParseDateTime(text);
  return parsed && parsed->zone.has_value() == kHasZone && parsed->nanos % 1000 == 0;
}

TypePtr InferType(const arrow::ChunkedArray& cells) {
  const std::pair<TypePtr, bool (*)(std::string_view)> candidates[] = {
      {arrow::boolean(),
       [](std::string_view text) {
         return EqualsIgnoreCase(text, "true") || EqualsIgnoreCase(text, "false");
       }},
      {arrow::int64(),
       [](std::string_view text) {
         const auto integer = ParseInteger(text);
         return integer && IfFits<int64_t>(*integer) && !LooksLikeCode(text);
       }},
      {arrow::float64(), IsDouble},
      {arrow::date32(),
       [](std::string_view text) {
         return IsMoment<false>(text) && text.find(':') == std::string_view::npos;
       }},
      {TimestampType(), IsMoment<false>},
      {TimestampType("UTC"), IsMoment<true>},
      {TimeType(),
       [](std::string_view text) {
         return std::ranges::count(text, ':') == 2 && ParseTime(text).value_or(1) % 1000 == 0;
       }},
  };
  if (cells.null_count() == cells.length()) return arrow::utf8();
  for (const auto& [type, fits] : candidates) {
    const auto all_fit = [&](const std::shared_ptr<arrow::Array>& chunk) {
      const auto& texts = static_cast<const arrow::StringArray&>(*chunk);
      return std::all_of(texts.begin(), texts.end(), [&](std::optional<std::string_view> cell) {
        return !cell || cell->empty() || fits(*cell);
      });
    };
    const auto has_text = [](const auto& chunk) {
      return static_cast<const arrow::StringArray&>(*chunk).total_values_length() > 0;
    };
    if (std::ranges::any_of(cells.chunks(), has_text) &&
        std::ranges::all_of(cells.chunks(), all_fit))
      return type;
  }
  return arrow::utf8();
}

// Only an empty cell in quotes fails to convert, and it is NULL.
Result<Column> Convert(const Column& cells) {
  const TypePtr type = InferType(*cells);
  if (IsText(type)) return cells;
  ASSIGN_OR_RETURN(const FunctionPtr cast, BindCast(arrow::utf8(), type, CastMode::kTry, {}));
  ASSIGN_OR_RETURN(
      auto chunks,
      TryMap(cells->chunks(), [&](const auto& chunk) -> Result<std::shared_ptr<arrow::Array>> {
        ASSIGN_OR_RETURN(const Vector texts, ArrowReader().Read(chunk->data(), 0, chunk->length()));
        ASSIGN_OR_RETURN(const Vector values, cast->scalar->Evaluate({&texts, 1}, texts.size()));
        return ToArrow(values, type);
      }));
  return arrow::ChunkedArray::Make(std::move(chunks), type);
}

Result<std::shared_ptr<arrow::Table>> ReadCells(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file, const CsvOptions& options) {
  constexpr int kBlockSize = 8 << 20;
  ASSIGN_OR_RETURN(const auto start, file->ReadAt(0, kBlockSize / 8));
  ASSIGN_OR_RETURN(const int64_t size, file->GetSize());
  ASSIGN_OR_RETURN(const auto stream, arrow::io::RandomAccessFile::GetStream(file, 0, size));
  arrow::csv::ReadOptions read;
  read.block_size = kBlockSize;
  read.skip_rows = options.skip;
  read.autogenerate_column_names = !options.header;
  read.use_threads = false;  // So that an error has its row's number.
  arrow::csv::ParseOptions parse;
  parse.delimiter =
      options.delimiter.value_or(GuessDelimiter(std::string_view(*start), options.skip));
  parse.newlines_in_values = true;
  arrow::csv::ConvertOptions convert;
  convert.default_column_type = arrow::utf8();
  convert.null_values = {""};
  convert.strings_can_be_null = true;
  convert.quoted_strings_can_be_null = false;
  ASSIGN_OR_RETURN(const auto reader, arrow::csv::TableReader::Make(arrow::io::default_io_context(),
                                                                    stream, read, parse, convert));
  return reader->Read();
}

}  // namespace

Result<ProviderPtr> OpenCsv(const std::string& path, const CsvOptions& options) {
  ASSIGN_OR_RETURN(const auto file, OpenForReading(path));
  const auto cells = ReadCells(file, options);
  if (!cells.ok()) {
    return CannotRead(path, Error(ErrorCode::kInvalidArgument, cells.status().message())
                                .Hint("the file must be UTF-8 with as many cells in each row; "
                                      "read_csv takes delim and skip")
                                .ToStatus());
  }
  arrow::FieldVector fields;
  std::vector<Column> columns = (*cells)->columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!options.all_varchar) {
      ASSIGN_OR_RETURN(columns[i], Convert(columns[i]));
    }
    const std::string& name = (*cells)->field(static_cast<int>(i))->name();
    if (!arrow::util::ValidateUTF8(name) || name.find('\0') != std::string::npos) {
      return CannotRead(path, Status::Invalid("the header is not UTF-8"));
    }
    fields.push_back(arrow::field(options.header && !name.empty() ? name : Concat("column", i),
                                  columns[i]->type()));
  }
  return MemoryTable::Make(arrow::Table::Make(arrow::schema(fields), columns));
}

}  // namespace bowstring
