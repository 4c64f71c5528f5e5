#include "formats/write/grid.h"

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "common/display.h"
#include "common/error.h"
#include "types/logical_type.h"

namespace bowstring {
namespace {

using Column = Grid::Column;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr std::string_view kNull = "NULL";
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
// A column's border and the spaces round its text.
constexpr size_t kFrame = 3;

std::string Padded(const std::string& text, size_t width, bool on_right) {
  const std::string padding(width - std::min(width, DisplayWidth(text)), ' ');
  return on_right ? padding + text : text + padding;
}

size_t NaturalWidth(const Column& column) {
  size_t width = std::max({size_t{1}, DisplayWidth(column.name), DisplayWidth(column.type)});
  for (const Grid::Cell& cell : column.cells)
    width = std::max(width, DisplayWidth(cell ? *cell : kNull));
  return width;
}

// A null column stands for those that are left out.
struct Placed {
  const Column* column;
  size_t width;
};

// Text is narrowed, but never a number, which would then seem to be another.
std::vector<Placed> Fit(const std::vector<Column>& columns, size_t room) {
  constexpr size_t kNarrowest = 12;
  std::deque<Placed> left, right;
  size_t used = 1;
  const auto least = [&](const Column& column) {
    return column.is_number ? NaturalWidth(column) : std::min(NaturalWidth(column), kNarrowest);
  };
  for (size_t placed = 0; placed < columns.size(); ++placed) {
    const bool takes_left = left.size() <= right.size();
    const Column& next = columns[takes_left ? left.size() : columns.size() - 1 - right.size()];
    const size_t gap = placed + 1 < columns.size() ? kFrame + 1 : 0;
    if (placed > 0 && used + kFrame + least(next) + gap > room) {
      left.push_back({nullptr, 1});
      used += kFrame + 1;
      break;
    }
    used += kFrame + least(next);
    if (takes_left)
      left.push_back({&next, least(next)});
    else
      right.push_front({&next, least(next)});
  }
  std::vector<Placed> all(left.begin(), left.end());
  all.insert(all.end(), right.begin(), right.end());
  std::vector<size_t> wanted;
  for (const Placed& placed : all)
    wanted.push_back(placed.column ? NaturalWidth(*placed.column) : 1);
  for (size_t before = 0; before != used;) {
    before = used;
    for (size_t i = 0; i < all.size() && used < room; ++i) {
      if (all[i].width < wanted[i]) ++all[i].width, ++used;
    }
  }
  return all;
}

std::string Counted(size_t count, std::string_view noun, size_t shown) {
  return fmt::format("{} {}{}{}", count, noun, count == 1 ? "" : "s",
                     shown < count ? fmt::format(" ({} shown)", shown) : "");
}

std::string MarkdownText(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\|*_`<>[]&~$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' ? "<br>" : std::string(1, c);
  }
  return escaped;
}

Status AddRows(const arrow::RecordBatch& batch, std::string_view kept, Grid* grid) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    ASSIGN_OR_RETURN(const auto texts, FormatValues(*batch.column(i)));
    for (const auto text : *texts)
      grid->columns[i].cells.push_back(text ? Grid::Cell(Harmless(*text, kept)) : std::nullopt);
  }
  grid->shown_rows += batch.num_rows();
  return Status::OK();
}

}  // namespace

Result<Grid> Grid::Read(arrow::RecordBatchReader* rows, size_t most_rows, std::string_view kept) {
  Grid grid;
  for (const auto& field : rows->schema()->fields()) {
    const LogicalType type = LogicalType::Of(field->type());
    grid.columns.push_back({Harmless(field->name()), Harmless(FormatType(*field)),
                            IsNumeric(type) || IsWideDecimal(type)});
  }
  const size_t half = most_rows / 2;
  std::deque<BatchPtr> tail;
  size_t tail_rows = 0;
  for (const auto& next : *rows) {
    ASSIGN_OR_RETURN(const BatchPtr batch, next);
    grid.total_rows += batch->num_rows();
    const auto first = static_cast<int64_t>(
        std::min<size_t>(most_rows - half - grid.shown_rows, batch->num_rows()));
    if (first > 0) RETURN_IF_ERROR(AddRows(*batch->Slice(0, first), kept, &grid));
    if (first < batch->num_rows()) tail_rows += tail.emplace_back(batch->Slice(first))->num_rows();
    while (tail_rows > half) {
      const size_t dropped = std::min<size_t>(tail_rows - half, tail.front()->num_rows());
      tail.front() = tail.front()->Slice(static_cast<int64_t>(dropped));
      if (tail.front()->num_rows() == 0) tail.pop_front();
      tail_rows -= dropped;
    }
  }
  for (const BatchPtr& batch : tail) RETURN_IF_ERROR(AddRows(*batch, kept, &grid));
  return grid;
}

std::string Grid::Boxed(const TableStyle& style) const {
  const std::vector<Placed> placed = Fit(columns, style.max_width > 0 ? style.max_width : SIZE_MAX);
  const auto paint = [&](const std::string& plain, std::string_view look) {
    return style.colors && !look.empty() ? fmt::format("\x1B[{}m{}\x1B[0m", look, plain) : plain;
  };
  const std::string bar = paint("│", kFaint);
  std::string text;
  const auto rule = [&](std::string_view first, std::string_view joint, std::string_view last) {
    std::string line(first);
    for (const Placed& each : placed) {
      for (size_t i = 0; i < each.width + 2; ++i) line += "─";
      line += &each == &placed.back() ? last : joint;
    }
    text += paint(line, kFaint) + '\n';
  };
  using Styled = std::pair<std::string_view, std::string_view>;
  const auto line = [&](const auto& cell_of) {
    for (const auto& [column, width] : placed) {
      const auto [cell, look] = column ? Styled(cell_of(*column)) : Styled("…", kFaint);
      const std::string fitted = Padded(Shortened(cell, width), width, column && column->is_number);
      text += bar + ' ' + paint(fitted, look) + ' ';
    }
    text += bar + '\n';
  };
  rule("┌", "┬", "┐");
  line([](const Column& column) { return Styled(column.name, kBold); });
  line([](const Column& column) { return Styled(column.type, kFaint); });
  if (shown_rows > 0) rule("├", "┼", "┤");
  for (size_t row = 0; row < shown_rows; ++row) {
    line([&](const Column& column) {
      const Cell& cell = column.cells[row];
      return cell ? Styled(*cell, "") : Styled(kNull, kFaint);
    });
    if (shown_rows < total_rows && row == (shown_rows - 1) / 2)
      line([](const Column&) { return Styled("⋮", kFaint); });
  }
  rule("└", "┴", "┘");
  const size_t shown = std::ranges::count_if(placed, [](const Placed& p) { return p.column; });
  const std::string across =
      shown < columns.size() ? ", " + Counted(columns.size(), "column", shown) : "";
  const std::string down = Counted(total_rows, "row", shown_rows) + (has_more ? " and more" : "");
  return text + paint(down + across, kFaint) + '\n';
}

std::string Grid::Markdown() const {
  std::vector<std::string> lines(shown_rows + 2);
  for (const Column& column : columns) {
    Column escaped{MarkdownText(column.name)};
    for (const Cell& cell : column.cells)
      escaped.cells.emplace_back(MarkdownText(cell ? *cell : kNull));
    const size_t width = NaturalWidth(escaped);
    lines[0] += "| " + Padded(escaped.name, width, column.is_number) + ' ';
    lines[1] += '|' + std::string(width + 1, '-') + (column.is_number ? ':' : '-');
    for (size_t row = 0; row < shown_rows; ++row)
      lines[row + 2] += "| " + Padded(*escaped.cells[row], width, column.is_number) + ' ';
  }
  std::string text;
  for (const std::string& line : lines) text += line + "|\n";
  return text;
}

Result<std::string> FormatTable(arrow::RecordBatchReader* rows, const TableStyle& style) {
  if (rows == nullptr) return Error(ErrorCode::kInvalidArgument, "the reader is null").ToStatus();
  return Guarded([&]() -> Result<std::string> {
    ASSIGN_OR_RETURN(const Grid grid,
                     Grid::Read(rows, style.max_rows > 0 ? style.max_rows : SIZE_MAX,
                                style.markdown ? "\n" : ""));
    return style.markdown ? grid.Markdown() : grid.Boxed(style);
  });
}

}  // namespace bowstring
