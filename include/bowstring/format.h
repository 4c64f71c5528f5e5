#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowstring/export.h"
#include "bowstring/file_options.h"

namespace bowstring {

/// \brief Each value as `CAST(x AS VARCHAR)` writes it; NULL stays null. Takes any Arrow type. A
/// timestamp with a zone is shown in that zone.
BOWSTRING_API arrow::Result<std::shared_ptr<arrow::StringArray>> FormatValues(
    const arrow::Array& values);

/// \brief The type as SQL spells it, such as `DECIMAL(15,2)` or `VARCHAR[]`.
BOWSTRING_API std::string FormatType(const arrow::DataType& type);
/// \brief The same for a result's column, whose metadata may say that it is an ENUM or a HUGEINT.
BOWSTRING_API std::string FormatType(const arrow::Field& field);

/// \brief A dotted name as SQL spells it, with quotes only where they are needed.
BOWSTRING_API std::string FormatName(const std::vector<std::string>& parts);

/// \brief How `FormatTable` draws rows. A limit of 0 is none.
struct TableStyle {
  /// Of more rows, the first half and the last are shown.
  size_t max_rows = 0;
  /// Columns are narrowed and left out until the table fits. Markdown is never narrowed.
  size_t max_width = 0;
  /// Whether to use a terminal's bold and faint text.
  bool colors = false;
  bool markdown = false;
};

/// \brief Rows as a table for people to read, as the shell shows them.
BOWSTRING_API arrow::Result<std::string> FormatTable(arrow::RecordBatchReader* rows,
                                                     const TableStyle& style = {});

/// \brief The text with escapes for what a terminal would act on, but for the bytes in `kept`.
BOWSTRING_API std::string Harmless(std::string_view text, std::string_view kept = {});

/// \brief The columns of a terminal that harmless text takes.
BOWSTRING_API size_t DisplayWidth(std::string_view text);

/// \brief Write rows to a stream, which is left open, with COPY's options. The default is CSV.
BOWSTRING_API arrow::Status WriteRows(arrow::RecordBatchReader* rows, const FileOptions& options,
                                      arrow::io::OutputStream* out);

}  // namespace bowstring
