// The descriptors that belay inherited, and which of them the command gets.
#pragma once

#include <linux/openat2.h>
#include <sys/stat.h>

#include <string>
#include <vector>

#include "base/fs/fd.h"
#include "base/result.h"

namespace belay::sandbox {

struct Descriptor {
  int fd = -1;
  struct stat status{};
  bool writable = false;

  std::string path() const;
};

struct Descriptors {
  std::vector<Descriptor> passed;  // 0 to 2, pipes (process substitution, make's jobserver), and those asked for.
  std::vector<int> closed;         // Any other could write where the command may not.

  bool can_write_to(const struct stat& file) const;
};

Result<Descriptors> list_descriptors(const std::vector<int>& kept);

void close_all_except(std::vector<int> kept);

// openat2, pidfd_open and pidfd_getfd, which the C library lacks. Each sets errno if it gives no descriptor.
Fd open_with_how(int at, const std::string& path, const open_how& how);
Fd open_pidfd(pid_t pid, int flags = 0);
Fd take_descriptor(const Fd& pidfd, int fd);

// Whether the last call may have failed for being unknown. Older container profiles answer EPERM to those.
inline bool call_may_be_missing() { return errno == ENOSYS || errno == EPERM; }

inline bool same_file(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

}  // namespace belay::sandbox
