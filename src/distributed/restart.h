// How a worker has the client start a query over, without the scheduler knowing of it.
//
// The task gives restart requests in the place of its outputs. A task that finds one among its
// inputs runs nothing and does the same, so the request reaches the client with the last stage's
// outputs. Only the first output has the message, as it may be large; every output is read by some
// task.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

namespace bowstring {

arrow::BufferVector RestartRequests(std::string_view message, int outputs);

// The message, which points into one of the buffers, or nothing if none is a restart request. It is
// empty if it travels in another task's input.
std::optional<std::string_view> FindRestartRequest(const std::vector<arrow::BufferVector>& inputs);

}  // namespace bowstring
