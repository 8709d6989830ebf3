#include "sandbox/supervisor/files/location.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "base/fs/path.h"
#include "sandbox/kernel/descriptors.h"
#include "sandbox/supervisor/call/caller.h"

namespace belay::sandbox {

std::optional<DirectoryId> DirectoryId::of(int at, const std::string& path) {
  struct statx status;
  if (::statx(at, path.c_str(), AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) != 0) return std::nullopt;
  return DirectoryId{status.stx_mnt_id, makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino};
}

Result<Fd> Location::open() const {
  Fd file(object ? ::fcntl(object.get(), F_DUPFD_CLOEXEC, 0)
                 : ::openat(parent->fd.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!file) return refusal();
  return file;
}

bool is_on_procfs(int fd) {
  struct statfs file_system;
  return ::fstatfs(fd, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC;
}

Result<Fd> open_on_host(std::string_view path) {
  constexpr int kFlags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
  Fd file = open_with_how(AT_FDCWD, std::string(path), {.flags = kFlags, .resolve = RESOLVE_NO_SYMLINKS});
  if (file) return file;
  if (errno != ENAMETOOLONG && !call_may_be_missing()) return refusal();
  file.reset(::open("/", kFlags));
  for (const std::string_view name : path_segments(path)) {
    if (file) file.reset(::openat(file.get(), std::string(name).c_str(), kFlags));
  }
  if (!file) return refusal();
  return file;
}

}  // namespace belay::sandbox
