#include "sandbox/kernel/namespaces.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/fs/files.h"
#include "base/text.h"
#include "sandbox/kernel/capabilities.h"
#include "sandbox/kernel/processes.h"

namespace belay::sandbox {
namespace {

Status write_proc_file(pid_t pid, std::string_view name, std::string_view text) {
  const std::string path = proc_path(pid, name);
  BELAY_LET(file, open_file(path, O_WRONLY));
  return write_all(file.get(), text, path);
}

std::string identity_range(std::string_view first, std::string_view count) {
  return join(std::array{first, first, count}, " ") + "\n";
}

// Every id that this process's own namespace has, each mapped to itself.
Status map_every_id(pid_t child, std::string_view map) {
  BELAY_LET(own, read_file("/proc/self/" + std::string(map)));
  std::string ranges;
  for (const std::string_view line : split(own, '\n')) {
    std::vector<std::string_view> fields = words_of(line);
    if (fields.size() == 3) ranges += identity_range(fields[0], fields[2]);
  }
  return write_proc_file(child, map, ranges);
}

}  // namespace

bool needs_user_namespace() {
  return ::geteuid() != 0 || !has_capability(CAP_SYS_ADMIN) || !has_capability(CAP_NET_ADMIN);
}

Result<pid_t> fork_into_namespaces(bool with_user_namespace) {
  const long flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | (with_user_namespace ? CLONE_NEWUSER : 0);
  const auto child = static_cast<pid_t>(::syscall(SYS_clone, flags | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
  if (child < 0) return fail_errno("create namespaces");
  return child;
}

std::string SharedNamespaces::name() const { return read_link(AT_FDCWD, descriptor_path(pid.get())).value_or(""); }

Result<SharedNamespaces> open_namespaces(pid_t holder, int pid, int network, bool with_user_namespace) {
  const auto open_held = [&](int fd) -> Result<Fd> {
    return fd < 0 ? Fd() : open_file(proc_path(holder, "fd/" + std::to_string(fd)), O_RDONLY | O_NONBLOCK | O_NOCTTY);
  };
  BELAY_LET(processes, open_held(pid));
  BELAY_LET(loopback, open_held(network));
  Fd user(with_user_namespace ? ::ioctl(processes.get(), NS_GET_USERNS) : -1);
  if (with_user_namespace && !user) return fail_errno("find the session's user namespace");
  return SharedNamespaces{std::move(processes), std::move(loopback), std::move(user)};
}

// A PID namespace is entered only by children, and a user namespace for good. So a go-between enters them, and starts
// the child as its sibling.
Result<pid_t> fork_beside(const SharedNamespaces& namespaces) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("create a pipe");
  const Fd reader(ends[0]);
  Fd writer(ends[1]);
  const pid_t go_between = ::fork();
  if (go_between < 0) return fail_errno("start a process");
  long child = -ECHILD;
  if (go_between == 0) {
    const auto enter = [](const Fd& one) { return !one || ::setns(one.get(), 0) == 0; };
    constexpr long kFlags = CLONE_NEWNS | CLONE_NEWIPC | CLONE_PARENT | SIGCHLD;
    const bool entered = enter(namespaces.user) && enter(namespaces.network) && enter(namespaces.pid);
    child = entered ? ::syscall(SYS_clone, kFlags, nullptr, nullptr, nullptr, nullptr) : -1;
    if (child == 0) return 0;
    if (child < 0) child = -errno;
    ::_exit(::write(writer.get(), &child, sizeof child) < 0 ? 1 : 0);
  }
  writer.reset();
  const bool heard = TEMP_FAILURE_RETRY(::read(reader.get(), &child, sizeof child)) == sizeof child;
  TEMP_FAILURE_RETRY(::waitpid(go_between, nullptr, 0));
  if (!heard || child < 0) return fail_errno("join the session's namespaces", {}, static_cast<int>(-child));
  return static_cast<pid_t>(child);
}

bool maps_every_id() { return ::geteuid() == 0 && has_capability(CAP_SETUID) && has_capability(CAP_SETGID); }

Status map_ids(pid_t child) {
  if (maps_every_id()) {
    BELAY_TRY(map_every_id(child, "uid_map"));
    return map_every_id(child, "gid_map");
  }
  BELAY_TRY(write_proc_file(child, "setgroups", "deny"));
  BELAY_TRY(write_proc_file(child, "uid_map", identity_range(std::to_string(::geteuid()), "1")));
  return write_proc_file(child, "gid_map", identity_range(std::to_string(::getegid()), "1"));
}

Status unshare_network() {
  if (::unshare(CLONE_NEWNET) != 0) return fail_errno("create a network namespace");
  const Fd control(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{};
  std::strcpy(loopback.ifr_name, "lo");
  loopback.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  if (!control || ::ioctl(control.get(), SIOCSIFFLAGS, &loopback) != 0)
    return fail_errno("bring up the sandbox's loopback");
  return {};
}

}  // namespace belay::sandbox
