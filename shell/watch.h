// What goes on beside a running statement: Ctrl-C, and the progress bar.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include <bowstring/api.h>

#include "terminal.h"

namespace bowstring::shell {

// While one lives, Ctrl-C cancels the session's queries. A third in a row ends the process, for
// work that does not stop.
class Watch {
 public:
  explicit Watch(const SessionContext& session);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  // Removes the bar for good, before anything else is written to the terminal.
  void HideProgress();
  static bool WasInterrupted();

 private:
  void Run();

  const SessionContext& session_;
  const Terminal terminal_;
  void (*previous_handler_)(int);
  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  bool may_draw_;
  bool has_drawn_ = false;
  std::thread thread_;
};

}  // namespace bowstring::shell
