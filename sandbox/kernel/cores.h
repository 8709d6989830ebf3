// The processors that the calling thread runs on.
#pragma once

#include <sched.h>

#include <optional>

namespace belay::sandbox {

int count_cores();

// Keeps the calling thread on its present core for as long as this lives. A thread that it starts inherits that.
class PinnedToCore {
 public:
  PinnedToCore();
  PinnedToCore(const PinnedToCore&) = delete;
  PinnedToCore& operator=(const PinnedToCore&) = delete;
  ~PinnedToCore();

 private:
  std::optional<cpu_set_t> former_;
};

}  // namespace belay::sandbox
