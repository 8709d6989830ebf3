#include "sandbox/supervisor/processes/true_metadata.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <algorithm>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "sandbox/kernel/capabilities.h"
#include "sandbox/kernel/descriptors.h"
#include "sandbox/kernel/identity.h"
#include "sandbox/kernel/processes.h"
#include "sandbox/supervisor/processes/peer_processes.h"

namespace belay::sandbox {
namespace {

constexpr gid_t kUnmappedId = 65534;

Fd open_below(const std::string& directory, const std::string& path, int flags, uint64_t confinement) {
  const Fd start(::open(directory.c_str(), O_PATH | O_CLOEXEC));
  const open_how how = {static_cast<uint64_t>(O_PATH | O_CLOEXEC | ((flags & kNoFollow) != 0 ? O_NOFOLLOW : 0)), 0,
                        confinement | RESOLVE_NO_MAGICLINKS};
  Fd found;
  // EAGAIN: something was renamed, anywhere, while a ".." was being followed.
  for (int attempts = 16; start && !found && attempts > 0; attempts = errno == EAGAIN ? attempts - 1 : 0)
    found = open_with_how(start.get(), path, how);
  return found;
}

// The file as the caller's mounts show it, or nothing.
Fd open_target(const Caller& caller, const CallShape& shape) {
  const int flags = caller.flags(shape);
  std::string start = "/proc/" + caller.link_to(caller.directory(shape.target));
  const bool has_path = shape.target.path != kNoArgument && caller.argument(shape.target.path) != 0;
  auto path = has_path ? caller.read_string(caller.argument(shape.target.path)) : std::string();
  if (!path || (path->empty() && shape.target.path != kNoArgument && (flags & AT_EMPTY_PATH) == 0)) return {};
  // How libraries spell a descriptor for the calls that take none.
  if (constexpr std::string_view kOwn = "/proc/self/fd/"; path->starts_with(kOwn)) {
    const size_t end = std::min(path->find('/', kOwn.size()), path->size());
    const auto number = parse_number<int>(std::string_view(*path).substr(kOwn.size(), end - kOwn.size()));
    if (!number || (end == path->size() && (flags & kNoFollow) != 0)) return {};
    start = caller.path_to(*number);
    path->erase(0, path->find_first_not_of('/', end));
  }
  if (path->empty()) return Fd(::open(start.c_str(), O_PATH | O_CLOEXEC));
  if (!path->starts_with('/')) {
    if (Fd found = open_below(start, *path, flags, RESOLVE_BENEATH); found || errno != EXDEV) return found;
    *path = read_link(AT_FDCWD, start).value_or("") + "/" + *path;
  }
  return open_below(proc_path(caller.thread(), "root"), *path, flags, RESOLVE_IN_ROOT);
}

Result<Reply> deliver(const Caller& caller, uint64_t address, const void* data, size_t size, size_t returned) {
  if (!caller.is_waiting()) return refusal(ESRCH);
  if (size > 0) BELAY_TRY(caller.write(address, data, size));
  return Reply::returning(returned);
}

bool is_mapped(uid_t user, gid_t group) { return user == ::geteuid() && group == ::getegid(); }

// Where the file has the run's own ids, the kernel's answer is as good, unless the caller could not reach it.
Result<Reply> answer_status(const Caller& caller, const CallShape& shape, const Fd& file, bool is_out_of_reach) {
  if (shape.call == Call::GetStatus) {
    const auto status = status_of(file.get(), "");
    if (!status || (!is_out_of_reach && is_mapped(status->st_uid, status->st_gid))) return Reply::proceed();
    return deliver(caller, caller.argument(shape.values), &*status, sizeof *status, 0);
  }
  struct statx status{};
  const int flags = caller.int_argument(shape.flags) | AT_EMPTY_PATH;
  if (::statx(file.get(), "", flags, static_cast<unsigned>(caller.argument(shape.values)), &status) != 0 ||
      (!is_out_of_reach && is_mapped(status.stx_uid, status.stx_gid)))
    return Reply::proceed();
  return deliver(caller, caller.argument(shape.values + 1), &status, sizeof status, 0);
}

Result<Reply> answer_about_socket(const Caller& caller, const CallShape& shape, const std::string& link) {
  if (shape.call != Call::ReadLink) {
    const Fd socket(::open(link.c_str(), O_PATH | O_CLOEXEC));
    return (caller.flags(shape) & kNoFollow) != 0 ? Reply::proceed() : answer_status(caller, shape, socket, true);
  }
  const std::string text = read_link(AT_FDCWD, link).value_or("");
  const size_t size = std::min<size_t>(text.size(), std::max(caller.int_argument(shape.values + 1), 0));
  return deliver(caller, caller.argument(shape.values), text.data(), size, size);
}

// An access control list names users and groups too.
Result<Reply> answer_attribute(const Caller& caller, const CallShape& shape) {
  const std::string name = caller.read_string(caller.argument(shape.values)).value_or("");
  if (!name.starts_with("system.posix_acl_")) return Reply::proceed();
  std::string value(std::min<uint64_t>(caller.argument(shape.values + 2), XATTR_SIZE_MAX), '\0');
  const Fd file = open_target(caller, shape);
  const ssize_t size = ::getxattr(descriptor_path(file.get()).c_str(), name.c_str(), value.data(), value.size());
  if (size < 0) return Reply::proceed();
  return deliver(caller, caller.argument(shape.values + 1), value.data(), std::min<size_t>(value.size(), size), size);
}

Result<Reply> answer_groups(const Caller& caller) {
  const std::vector<gid_t> groups = further_groups();
  if (caller.int_argument(0) < std::ssize(groups)) return Reply::proceed();
  return deliver(caller, caller.argument(1), groups.data(), groups.size() * sizeof(gid_t), groups.size());
}

std::string all_attribute_names(const std::string& path) {
  const FullCapabilities to_see_trusted;
  std::string names(std::max<ssize_t>(::listxattr(path.c_str(), nullptr, 0), 0), '\0');
  if (!names.empty()) ::listxattr(path.c_str(), names.data(), names.size());
  return names;
}

void report_hidden_attributes(const SupervisorContext& run, const Caller& caller, const CallShape& shape) {
  const Fd file = open_target(caller, shape);
  const std::string link = descriptor_path(file.get());
  const std::string names = all_attribute_names(link);
  for (const std::string_view name : split(names, '\0')) {
    if (!name.starts_with("trusted.")) continue;
    return run.observer.blocked({Operation::Read, read_link(AT_FDCWD, link).value_or(link), BlockCause::Privilege,
                                 std::nullopt, "the attribute " + std::string(name)});
  }
}

}  // namespace

Result<Reply> answer_metadata_query(const SupervisorContext& run, const Caller& caller, const CallShape& shape) {
  if (run.is.shows_peers_sockets && shape.call <= Call::ReadLink && shape.target.path != kNoArgument) {
    const std::string path = caller.read_string(caller.argument(shape.target.path)).value_or("");
    if (const auto link = find_peers_socket(run, caller, path)) return answer_about_socket(caller, shape, *link);
  }
  if (shape.call == Call::ListXattrs) report_hidden_attributes(run, caller, shape);
  if (!run.is.shows_owners) return Reply::proceed();
  switch (shape.call) {
    case Call::GetStatus:
    case Call::GetExtendedStatus: return answer_status(caller, shape, open_target(caller, shape), false);
    case Call::GetXattr: return answer_attribute(caller, shape);
    case Call::GetGroups: return answer_groups(caller);
    default: return Reply::proceed();
  }
}

Reply answer_id_change(const Caller& caller, const CallShape& shape) {
  const std::string_view name = shape.name;
  const auto own = static_cast<int>(name.ends_with("uid") ? ::geteuid() : ::getegid());
  for (int index = 0; index < shape.values && !name.starts_with("setfs"); ++index) {
    if (caller.int_argument(index) != own && caller.int_argument(index) != -1) return Reply::failure(EPERM);
  }
  return Reply::proceed();
}

void notice_lost_group(const SupervisorContext& run, const Caller& caller, const CallShape& shape) {
  if (!run.is.hides_owners || static_cast<gid_t>(caller.argument(shape.values + 1)) != kUnmappedId ||
      static_cast<uid_t>(caller.argument(shape.values)) != ::geteuid() || ::getegid() == kUnmappedId)
    return;
  caller.turn().exclude();
  run.findings->caveats.emplace(
      "a file of yours lost its group when it was copied or rewritten, since the sandbox showed that as 65534; "
      "`--backend landlock` shows every owner as it is");
}

}  // namespace belay::sandbox
