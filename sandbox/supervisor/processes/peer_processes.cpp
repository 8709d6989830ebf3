#include "sandbox/supervisor/processes/peer_processes.h"

#include <fcntl.h>

#include <csignal>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "sandbox/kernel/processes.h"

namespace belay::sandbox {
namespace {

// A process and its group, as the sender numbers them. The group is 0 where it began outside the PID namespace.
std::pair<pid_t, pid_t> ids_inside(const SupervisorContext& run, const Caller& sender, const Process& process) {
  if (run.is.backend != Backend::Namespace) return {process.pid, process.group};
  const size_t depth = split(sender.status_field("NSpid"), '\t').size();
  const std::string status = read_file(proc_path(process.pid, "status")).value_or("");
  const auto id = [&](std::string_view name) {
    const std::vector<std::string_view> ids = split(proc_field(status, name), '\t');
    return depth <= ids.size() ? parse_number<pid_t>(ids[depth - 1]).value_or(0) : 0;
  };
  return {id("NSpid"), id("NSpgid")};
}

// `target` is a process's id or the negative of a group's, as the caller numbers them. Returns the ids that belay sees.
std::vector<pid_t> find_among_peers(const SupervisorContext& run, const Caller& caller, pid_t target) {
  std::vector<pid_t> found;
  for (const LiveJob& peer : run.peers->list()) {
    if (target > 0 && run.is.backend != Backend::Namespace && !is_descendant(target, peer.init)) continue;
    for (const Process& process : descendants_of(peer.init)) {
      const auto [pid, group] = ids_inside(run, caller, process);
      if (target > 0 ? pid == target : -group == target) found.push_back(process.pid);
    }
  }
  return found;
}

}  // namespace

bool signal_peers(const SupervisorContext& run, const Caller& caller) {
  const pid_t target = caller.int_argument(0);
  if (!run.is.signals_peers || target == 0 || target == -1) return false;
  bool any = false;
  for (const pid_t pid : find_among_peers(run, caller, target)) any |= ::kill(pid, caller.int_argument(1)) == 0;
  return any;
}

std::optional<std::string> find_peers_socket(const SupervisorContext& run, const Caller& caller,
                                             std::string_view path) {
  std::vector<std::string_view> parts = path_segments(path);
  if (!path.starts_with("/proc/") || parts.size() != 4 || parts[2] != "fd") return std::nullopt;
  const pid_t target = parse_number<pid_t>(parts[1]).value_or(0);
  if (target <= 0) return std::nullopt;
  for (const pid_t pid : find_among_peers(run, caller, target)) {
    std::string link = proc_path(pid, "fd/" + std::string(parts[3]));
    if (read_link(AT_FDCWD, link).value_or("").starts_with("socket:")) return link;
  }
  return std::nullopt;
}

}  // namespace belay::sandbox
