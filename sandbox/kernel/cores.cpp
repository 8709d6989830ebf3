#include "sandbox/kernel/cores.h"

namespace belay::sandbox {
namespace {

std::optional<cpu_set_t> allowed_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::optional(cores) : std::nullopt;
}

}  // namespace

int count_cores() {
  const auto cores = allowed_cores();
  return cores ? CPU_COUNT(&*cores) : 1;
}

PinnedToCore::PinnedToCore() : former_(allowed_cores()) {
  cpu_set_t present{};
  CPU_SET(::sched_getcpu(), &present);
  if (former_) ::sched_setaffinity(0, sizeof present, &present);
}

PinnedToCore::~PinnedToCore() {
  if (former_) ::sched_setaffinity(0, sizeof *former_, &*former_);
}

}  // namespace belay::sandbox
