#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include <csignal>

#include "base/fs/files.h"
#include "sandbox/kernel/seccomp.h"
#include "sandbox/supervisor/files/broker.h"

namespace belay::sandbox {
namespace {

template <typename Times>
Result<Reply> with_times(const Caller& caller, int index, const std::function<int(const Times*)>& set) {
  Times times{};
  const uint64_t address = caller.argument(index);
  if (address != 0) BELAY_TRY(caller.read(address, &times, sizeof times));
  return Reply::result_of(set(address != 0 ? &times : nullptr));
}

// `set` is setxattr or fsetxattr, whichever takes `file`.
template <typename File, typename Set>
Result<Reply> broker_xattr(const Caller& caller, const FileCall& call, Set set, File file) {
  const uint64_t size = caller.argument(call.values + 2);
  if (size > XATTR_SIZE_MAX) return refusal(E2BIG);
  std::string value(size, '\0');
  if (size > 0) BELAY_TRY(caller.read(caller.argument(call.values + 1), value.data(), size));
  return Reply::result_of(set(file, call.attribute.c_str(), value.data(), size, caller.int_argument(call.values + 3)));
}

Result<Reply> broker_inode_flags(const Caller& caller, const FileCall& call, const char* path) {
  if (!call.target.is(S_IFREG) && !call.target.is(S_IFDIR)) return refusal(ENOTTY);
  const auto request = static_cast<uint32_t>(caller.argument(call.values));
  const bool extended = request == FS_IOC_FSSETXATTR;
  fsxattr attributes{};  // The other requests take just its first field's worth.
  BELAY_TRY(caller.read(caller.argument(call.values + 1), &attributes, extended ? sizeof attributes : sizeof(int)));
  BELAY_LET(file, open_file(path, O_RDONLY));
  return Reply::result_of(::ioctl(file.get(), request == FS_IOC32_SETFLAGS ? FS_IOC_SETFLAGS : request, &attributes));
}

// /proc shows an O_PATH descriptor as a link that can be neither read nor written.
bool is_path_only(const Caller& caller) {
  const auto link = status_of(caller.path_to(caller.int_argument(0)));
  return link && (link->st_mode & (S_IRUSR | S_IWUSR)) == 0;
}

// The commonest calls, without the detour through /proc.
std::optional<Result<Reply>> broker_directly(const Caller& caller, const FileCall& call) {
  const Location& target = call.target;
  const bool by_file = target.is_open_file && call.by_descriptor;
  if (!by_file && !target.parent) return std::nullopt;
  const int at = by_file ? target.object.get() : target.parent->fd.get();
  const char* name = target.name.c_str();
  if (call.call == Call::Chmod && by_file) return Reply::result_of(::fchmod(at, call.mode));
  if (call.call == Call::Chown) {
    return Reply::result_of(by_file ? ::fchown(at, call.owner, call.group)
                                    : ::fchownat(at, name, call.owner, call.group, AT_SYMLINK_NOFOLLOW));
  }
  if (call.call == Call::SetNanoseconds) {
    return with_times<timespec[2]>(caller, call.values, [&](const auto* times) {
      const timespec* pair = times ? *times : nullptr;
      return by_file ? ::futimens(at, pair) : ::utimensat(at, name, pair, AT_SYMLINK_NOFOLLOW);
    });
  }
  if (call.call == Call::SetXattr && by_file) return broker_xattr(caller, call, ::fsetxattr, at);
  if (by_file && (::fcntl(at, F_GETFL) & O_PATH) != 0) return refusal(EBADF);
  return std::nullopt;
}

}  // namespace

Status check_size_limit(const Caller& caller, const struct stat& file, uint64_t new_size) {
  if (!S_ISREG(file.st_mode) || static_cast<off_t>(new_size) <= file.st_size) return {};
  if (new_size <= limit_of(caller, "Max file size").value_or(new_size)) return {};
  ::tgkill(caller.process(), caller.thread(), SIGXFSZ);
  return refusal(EFBIG);
}

Result<Reply> broker_attributes(const Caller& caller, const FileCall& call) {
  // 32-bit programs lay ids, lengths and times out differently.
  if (is_32_bit(caller.call()) && call.call != Call::Chmod && call.call < Call::SetXattr) return refusal(ENOSYS);
  if (call.by_descriptor && !call.target.is_open_file && is_path_only(caller)) return refusal(EBADF);
  if (auto reply = broker_directly(caller, call)) return std::move(*reply);
  BELAY_LET(file, call.target.open());
  const std::string link = descriptor_path(file.get());
  const char* path = link.c_str();
  switch (call.call) {
    case Call::TestAccess:
      return Reply::result_of(::faccessat(AT_FDCWD, path, static_cast<int>(call.mode), AT_EACCESS));
    case Call::Truncate:
      BELAY_TRY(check_size_limit(caller, *call.target.entry.status, caller.argument(call.values)));
      return Reply::result_of(::truncate(path, static_cast<off_t>(caller.argument(call.values))));
    case Call::Chmod:
      return call.target.is(S_IFLNK) ? Reply::failure(EOPNOTSUPP) : Reply::result_of(::chmod(path, call.mode));
    case Call::Chown: return Reply::result_of(::chown(path, call.owner, call.group));
    case Call::SetSeconds:
      return with_times<utimbuf>(caller, call.values, [&](const auto* times) { return ::utime(path, times); });
    case Call::SetMicroseconds:
      return with_times<timeval[2]>(caller, call.values,
                                    [&](const auto* times) { return ::utimes(path, times ? *times : nullptr); });
    case Call::SetNanoseconds:
      return with_times<timespec[2]>(caller, call.values, [&](const auto* times) {
        return ::utimensat(AT_FDCWD, path, times ? *times : nullptr, 0);
      });
    case Call::SetInodeFlags: return broker_inode_flags(caller, call, path);
    case Call::RemoveXattr: return Reply::result_of(::removexattr(path, call.attribute.c_str()));
    default: return broker_xattr(caller, call, ::setxattr, path);
  }
}

}  // namespace belay::sandbox
