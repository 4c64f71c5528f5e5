// How a session makes DataFrames.
#pragma once

#include <memory>
#include <string>

#include "api/session.h"
#include "bowstring/data_frame.h"

namespace bowstring {

struct DataFrame::Impl {
  std::shared_ptr<Session> session;
  LogicalPlanBuilder builder;
  // The SQL that the plan's spans point into, or null.
  std::shared_ptr<const std::string> source;
  bool has_result = true;
};

class FrameFactory {
 public:
  // Nothing makes the frame of a statement without a result.
  static DataFrame Make(std::shared_ptr<Session> session,
                        const Result<std::optional<Relation>>& relation,
                        std::shared_ptr<const std::string> source = nullptr);
};

}  // namespace bowstring
