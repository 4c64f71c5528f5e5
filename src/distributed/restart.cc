#include "distributed/restart.h"

#include <string>

#include <arrow/buffer.h>

namespace bowstring {
namespace {

// Neither an Arrow IPC stream nor the name of a written file starts so.
constexpr std::string_view kRestartMarker = "bowstring restart\n";

}  // namespace

arrow::BufferVector RestartRequests(std::string_view message, int outputs) {
  arrow::BufferVector requests(outputs, arrow::Buffer::FromString(std::string(kRestartMarker)));
  requests.at(0) = arrow::Buffer::FromString(std::string(kRestartMarker).append(message));
  return requests;
}

std::optional<std::string_view> FindRestartRequest(const std::vector<arrow::BufferVector>& inputs) {
  std::optional<std::string_view> message;
  for (const arrow::BufferVector& buffers : inputs) {
    for (const auto& buffer : buffers) {
      const auto bytes = buffer != nullptr ? std::string_view(*buffer) : std::string_view();
      if (bytes.starts_with(kRestartMarker) && (!message || message->empty()))
        message = bytes.substr(kRestartMarker.size());
    }
  }
  return message;
}

}  // namespace bowstring
