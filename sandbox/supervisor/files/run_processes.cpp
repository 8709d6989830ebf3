#include "sandbox/supervisor/files/run_processes.h"

#include <fcntl.h>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "sandbox/kernel/descriptors.h"
#include "sandbox/kernel/processes.h"
#include "sandbox/supervisor/files/location.h"

namespace belay::sandbox {
namespace {

std::optional<pid_t> process_named_by(std::string_view path) {
  if (!path.starts_with("/proc/")) return std::nullopt;
  const std::string_view rest = path_below(path, "/proc");
  return parse_number<pid_t>(rest.substr(0, rest.find('/')));
}

}  // namespace

void RunProcesses::meet(const Caller& caller) {
  if (run_.is.backend != Backend::Namespace) return;
  std::call_once(met_, [&] {
    auto proc = open_file(proc_path(caller.thread(), "root/proc"), O_PATH);
    if (!proc) proc = open_file(proc_path(run_.init, "root/proc"), O_PATH);
    if (proc && is_on_procfs(proc->get())) inner_proc_ = std::move(*proc);
  });
}

// The runs of a session share their PID namespace.
bool RunProcesses::descends_from_init(pid_t inner_pid) const {
  const std::string of_init = read_file(proc_path(run_.init, "status")).value_or("");
  const auto init = parse_number<pid_t>(split(proc_field(of_init, "NSpid"), '\t').back());
  constexpr int kAttempts = 4;  // A parent that exits during the walk hands its children to another.
  std::optional<pid_t> pid;
  for (int attempt = 0; attempt < kAttempts && !pid; ++attempt) {
    for (pid = inner_pid; pid > 0;) {
      const auto status = read_file(descriptor_path(inner_proc_.get()) + "/" + std::to_string(*pid) + "/status");
      pid = status ? parse_number<pid_t>(proc_field(*status, "PPid")) : std::nullopt;
      if (pid && pid == init) return true;
    }
  }
  return false;
}

bool RunProcesses::is_own(std::string_view path) const {
  const auto pid = process_named_by(path);
  return pid && (run_.is.backend == Backend::Namespace ? descends_from_init(*pid) : is_descendant(*pid, run_.init));
}

bool RunProcesses::is_foreign(std::string_view path) const { return process_named_by(path) && !is_own(path); }

Result<Fd> RunProcesses::take(const Caller& caller, int fd, bool for_any_thread) {
  constexpr int kOfThread = O_EXCL;  // PIDFD_THREAD, Linux 6.9. Before it, only a first thread has a handle.
  constexpr size_t kMostHandles = 32;
  const std::lock_guard lock(mutex_);
  if (handles_.size() > kMostHandles) handles_.clear();
  for (int attempt = 0; can_take_ && attempt < 2; ++attempt) {
    Fd& handle = handles_[caller.thread()];
    if (!handle) handle = open_pidfd(caller.thread(), kOfThread);
    if (!handle) handle = open_pidfd(caller.thread());
    // Not kept, since it would outlive the thread whose id it is filed under.
    const Fd of_process = !handle && for_any_thread ? open_pidfd(caller.process()) : Fd();
    if (!handle && !of_process) break;
    Fd taken = take_descriptor(handle ? handle : of_process, fd);
    if (taken) return taken;
    if (errno == EBADF && attempt > 0) return refusal();
    if (errno == ENOSYS || (errno == EPERM && !take_descriptor(Fd(), 0) && errno != EBADF)) can_take_ = false;
    handle.reset();
  }
  return refusal(ENOSYS);
}

Result<mode_t> RunProcesses::creation_mask(const Caller& caller) {
  // Far shorter than it takes for a thread's id to be used again.
  constexpr std::chrono::milliseconds kMaskLifetime(50);
  if (!run_.is.brokers_files) return caller.creation_mask();
  const std::lock_guard lock(mutex_);
  const Time time = Time::clock::now();
  if (time >= masks_expiry_) {
    masks_.clear();
    masks_expiry_ = time + kMaskLifetime;
  }
  if (const auto known = masks_.find(caller.thread()); known != masks_.end()) return known->second;
  BELAY_LET(mask, caller.creation_mask());
  if (time >= masks_settled_) masks_.emplace(caller.thread(), mask);
  return mask;
}

void RunProcesses::forget_creation_masks() {
  constexpr std::chrono::milliseconds kUntilItIsMade(20);  // The kernel has yet to make the call.
  const std::lock_guard lock(mutex_);
  masks_.clear();
  masks_settled_ = Time::clock::now() + kUntilItIsMade;
}

std::optional<uint64_t> limit_of(const Caller& caller, std::string_view row) {
  const std::string table = read_file(proc_path(caller.thread(), "limits")).value_or("");
  const size_t start = table.find(row);
  if (start == std::string::npos) return std::nullopt;
  const std::string_view values = trim(std::string_view(table).substr(start + row.size()));
  return parse_number<uint64_t>(values.substr(0, values.find(' ')));
}

}  // namespace belay::sandbox
