// Results as text, so that tests can state them plainly.
#pragma once

#include <string>
#include <vector>

#include <bowstring/api.h>

namespace bowstring {

using Lines = std::vector<std::string>;

// The header, then each row. A failure is the one line "error CODE".
Lines LinesOf(const DataFrame& frame, const std::string& separator = " ");

// The same, with the rows in sorted order.
Lines SortedLinesOf(const DataFrame& frame, const std::string& separator = " ");

// The frame's ToSql. The test fails unless there is one, with the frame's types.
std::string CheckedSql(SessionContext& context, const DataFrame& frame);

// The code's name, or "ok".
std::string CodeOf(const arrow::Status& status);

}  // namespace bowstring
