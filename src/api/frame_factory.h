// How a session makes DataFrames.
#pragma once

#include <memory>
#include <string>

#include "api/session.h"
#include "bowstring/data_frame.h"
#include "formats/write/file_writer.h"

namespace bowstring {

struct DataFrame::Impl {
  std::shared_ptr<Session> session;
  LogicalPlanBuilder builder;
  // The SQL that the plan's spans point into, or null.
  std::shared_ptr<const std::string> source;
  Replan replan;
  bool has_result = true;
};

class FrameFactory {
 public:
  // Nothing makes the frame of a statement without a result.
  static DataFrame Make(std::shared_ptr<Session> session,
                        const Result<std::optional<Planned>>& planned,
                        std::shared_ptr<const std::string> source = nullptr);

  static Status Write(const DataFrame& frame, const Result<FileWriter>& writer);
};

}  // namespace bowstring
