#include "sandbox/kernel/descriptors.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/fs/files.h"
#include "base/text.h"

namespace belay::sandbox {
namespace {

Result<std::vector<int>> open_descriptors() {
  const auto names = list_directory("/proc/self/fd");
  if (!names) {
    const bool no_proc = names.error().code == ENOENT;
    return fail(names.error().message + (no_proc ? "; belay needs /proc to be mounted" : "; try a higher `ulimit -n`"));
  }
  std::vector<int> numbers;
  for (const std::string& name : *names) numbers.push_back(parse_number<int>(name).value_or(-1));
  return numbers;
}

}  // namespace

std::string Descriptor::path() const { return read_link(AT_FDCWD, descriptor_path(fd)).value_or(""); }

bool Descriptors::can_write_to(const struct stat& file) const {
  return std::ranges::any_of(passed,
                             [&](const Descriptor& one) { return one.writable && same_file(one.status, file); });
}

Result<Descriptors> list_descriptors(const std::vector<int>& kept) {
  for (const int fd : kept) {
    if (::fcntl(fd, F_GETFD) < 0)
      return fail("cannot pass descriptor " + std::to_string(fd) + " to the command: it is not open");
  }
  BELAY_LET(numbers, open_descriptors());
  Descriptors found;
  for (const int fd : numbers) {
    Descriptor descriptor{fd};
    const bool asked_for = std::ranges::find(kept, fd) != kept.end();
    // belay's own descriptors are all close-on-exec.
    if ((!asked_for && ::fcntl(fd, F_GETFD) != 0) || ::fstat(fd, &descriptor.status) != 0) continue;
    if (asked_for || fd <= STDERR_FILENO || S_ISFIFO(descriptor.status.st_mode)) {
      descriptor.writable = (::fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
      found.passed.push_back(descriptor);
    } else {
      found.closed.push_back(fd);
    }
  }
  return found;
}

void close_all_except(std::vector<int> kept) {
  std::erase(kept, -1);
  std::ranges::sort(kept);
  unsigned first = 0;
  for (const int fd : kept) {
    if (static_cast<unsigned>(fd) > first) ::syscall(SYS_close_range, first, fd - 1, 0);
    first = fd + 1;
  }
  if (::syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  for (const int fd : open_descriptors().value_or(std::vector<int>())) {
    if (!std::ranges::binary_search(kept, fd)) ::close(fd);
  }
}

Fd open_with_how(int at, const std::string& path, const open_how& how) {
  return Fd(static_cast<int>(::syscall(SYS_openat2, at, path.c_str(), &how, sizeof how)));
}

Fd open_pidfd(pid_t pid, int flags) { return Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid, flags))); }

Fd take_descriptor(const Fd& pidfd, int fd) {
  return Fd(static_cast<int>(::syscall(SYS_pidfd_getfd, pidfd.get(), fd, 0)));
}

}  // namespace belay::sandbox
