#include "watch.h"

#include <atomic>
#include <csignal>
#include <iostream>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

namespace bowstring::shell {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kClearLine = "\r\x1B[K";

std::atomic<int> interrupts = 0;

void OnInterrupt(int signal) {
  if (++interrupts == 2) std::signal(signal, SIG_DFL);
}

std::string Bar(double progress, std::chrono::duration<double> elapsed, size_t columns) {
  // What is left after reading the input cannot be told.
  const auto percent = static_cast<size_t>(std::min(progress, 0.99) * 100);
  const size_t width = std::min<size_t>(40, columns - std::min<size_t>(columns, 18));
  std::string bar;
  for (size_t i = 0; i < width; ++i) bar += i < width * percent / 100 ? "█" : "░";
  return fmt::format("{:3}% {} {:.1f} s", percent, bar, elapsed.count());
}

}  // namespace

Watch::Watch(const SessionContext& session)
    : session_(session), terminal_(STDERR_FILENO), may_draw_(terminal_.is_capable()) {
  interrupts = 0;
  previous_handler_ = std::signal(SIGINT, OnInterrupt);
  if (previous_handler_ == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  try {
    thread_ = std::thread([this] { Run(); });
  } catch (const std::system_error&) {
    // With no thread to pass it on, Ctrl-C ends the process.
    std::signal(SIGINT, previous_handler_);
  }
}

Watch::~Watch() {
  HideProgress();
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  ended_.notify_one();
  if (thread_.joinable()) thread_.join();
  std::signal(SIGINT, previous_handler_);
}

bool Watch::WasInterrupted() { return interrupts > 0; }

void Watch::HideProgress() {
  const std::scoped_lock lock(mutex_);
  may_draw_ = false;
  if (std::exchange(has_drawn_, false)) std::cerr << kClearLine;
}

// A statement may be several queries, so the interruption is repeated until it ends.
void Watch::Run() {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (int tick = 1; !ended_.wait_for(lock, 25ms, [&] { return has_ended_; }); ++tick) {
    if (WasInterrupted()) session_.Interrupt();
    const auto elapsed = std::chrono::steady_clock::now() - start;
    if (!may_draw_ || elapsed < 500ms || tick % 4 != 0) continue;
    std::cerr << fmt::format("{}{}", kClearLine,
                             Bar(session_.Progress(), elapsed, terminal_.Columns()));
    has_drawn_ = true;
  }
}

}  // namespace bowstring::shell
