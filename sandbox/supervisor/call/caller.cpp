#include "sandbox/supervisor/call/caller.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/fs/files.h"
#include "base/text.h"
#include "sandbox/kernel/processes.h"
#include "sandbox/kernel/seccomp.h"

namespace belay::sandbox {
namespace {

// The kernel's ERESTARTSYS: it runs the handler, then restarts the call or fails it with EINTR, as the handler asks.
constexpr int kInterrupted = 512;

iovec remote_range(uint64_t address, size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr): another process's address
}

Status whole_transfer(ssize_t moved, size_t size) {
  if (moved == static_cast<ssize_t>(size)) return {};
  return refusal(moved < 0 ? errno : EFAULT);
}

}  // namespace

uint64_t Caller::argument(int index) const {
  const uint64_t value = call().args[index];
  return is_32_bit(call()) ? value & 0xffffffff : value;
}

int Caller::flags(const CallShape& shape) const {
  return shape.implied_flags | (shape.flags == kNoArgument ? 0 : int_argument(shape.flags));
}

int Caller::directory(PathArguments path) const {
  return path.directory == kNoArgument ? AT_FDCWD : int_argument(path.directory);
}

std::string Caller::link_to(int fd) const {
  return std::to_string(thread()) + (fd == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(fd));
}

std::string Caller::path_to(int fd) const { return proc_path(thread(), "fd/" + std::to_string(fd)); }

// Some container profiles refuse process_vm_readv and leave this way open.
Result<Fd> Caller::open_memory(int flags) const {
  auto memory = open_file(proc_path(thread(), "mem"), flags);
  if (!memory && (memory.error().code == EACCES || memory.error().code == EPERM) && is_waiting())
    turn_.note_unreadable_caller();
  return memory;
}

Status Caller::read(uint64_t address, void* into, size_t size) const {
  const iovec local = {into, size};
  const iovec remote = remote_range(address, size);
  const ssize_t moved = ::process_vm_readv(thread(), &local, 1, &remote, 1, 0);
  if (moved >= 0 || (errno != EPERM && errno != ENOSYS)) return whole_transfer(moved, size);
  BELAY_LET(memory, open_memory(O_RDONLY));
  return whole_transfer(std::max<ssize_t>(::pread(memory.get(), into, size, static_cast<off_t>(address)), 0), size);
}

Status Caller::write(uint64_t address, const void* from, size_t size) const {
  const iovec local = {const_cast<void*>(from), size};
  const iovec remote = remote_range(address, size);
  const ssize_t moved = ::process_vm_writev(thread(), &local, 1, &remote, 1, 0);
  if (moved >= 0 || (errno != EPERM && errno != ENOSYS)) return whole_transfer(moved, size);
  BELAY_LET(memory, open_memory(O_WRONLY));
  return whole_transfer(std::max<ssize_t>(::pwrite(memory.get(), from, size, static_cast<off_t>(address)), 0), size);
}

Result<std::string> Caller::read_string(uint64_t address) const {
  constexpr size_t kPage = 4096;
  std::string text;
  std::array<char, 512> piece;
  while (text.size() < PATH_MAX) {
    // The string may end just before a page that is not mapped.
    const uint64_t next = address + text.size();
    const size_t size = std::min({piece.size(), kPage - next % kPage, PATH_MAX - text.size()});
    BELAY_TRY(read(next, piece.data(), size));
    const std::string_view got(piece.data(), size);
    const size_t end = got.find('\0');
    text += got.substr(0, end);
    if (end != std::string_view::npos) return text;
  }
  return refusal(ENAMETOOLONG);
}

std::string Caller::status_field(std::string_view name) const {
  return std::string(proc_field(read_file(proc_path(thread(), "status")).value_or(""), name));
}

Result<mode_t> Caller::creation_mask() const {
  BELAY_LET(status, open_file(proc_path(thread(), "status"), O_RDONLY));
  std::array<char, 128> head;  // Umask is the second line.
  const ssize_t size = ::read(status.get(), head.data(), head.size());
  const auto mask =
      parse_number<mode_t>(proc_field({head.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, "Umask"), 8);
  if (!mask) return refusal(ESRCH);
  return *mask;
}

pid_t Caller::process() const { return parse_number<pid_t>(status_field("Tgid")).value_or(thread()); }

bool Caller::is_waiting() const { return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &notification_.id) == 0; }

bool Caller::has_signal_to_handle() const {
  const std::string status = read_file(proc_path(thread(), "status")).value_or("");
  const auto signals = [&](std::string_view name) {
    return parse_number<uint64_t>(proc_field(status, name), 16).value_or(0);
  };
  // A signal for the whole process goes to its first thread by preference, and any other may not be the one woken.
  const bool is_first = proc_field(status, "Tgid") == std::to_string(thread());
  return ((signals("SigPnd") | (is_first ? signals("ShdPnd") : 0)) & ~signals("SigBlk")) != 0;
}

Status Caller::wait_until(const std::function<bool()>& attempt) const {
  constexpr useconds_t kLongestPause = 10'000;
  Status outcome;
  turn_.step_aside([&] {
    for (useconds_t pause = 100; !attempt(); pause = std::min(pause * 2, kLongestPause)) {
      if (!is_waiting() || has_signal_to_handle()) {
        outcome = refusal(kInterrupted);
        return;
      }
      ::usleep(pause);
    }
  });
  return outcome;
}

int Caller::add_descriptor(const Fd& file, bool close_on_exec, unsigned flags) const {
  turn_.before_giving_file();
  seccomp_notif_addfd request = {notification_.id, flags, static_cast<uint32_t>(file.get()), 0,
                                 close_on_exec ? O_CLOEXEC : 0U};
  return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
}

Result<int> Caller::give(const Fd& file, bool close_on_exec) const {
  const int number = add_descriptor(file, close_on_exec, 0);
  if (number < 0) return refusal();
  return number;
}

bool Caller::answer(Reply reply) const {
  seccomp_notif_resp response = {.id = notification_.id, .val = reply.value, .error = -reply.error};
  if (reply.proceeds) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  if (reply.file) {
    // One step is quicker, but the flag is Linux 5.14's.
    if (!reply.close_first && add_descriptor(reply.file, reply.close_on_exec, SECCOMP_ADDFD_FLAG_SEND) >= 0)
      return true;
    const auto number = give(reply.file, reply.close_on_exec);
    reply.file.reset();
    if (!number && number.error().code == EMFILE && reply.take_back) reply.take_back();
    response.val = number.value_or(0);
    response.error = number ? 0 : -number.error().code;
  }
  return TEMP_FAILURE_RETRY(::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &response)) == 0;
}

}  // namespace belay::sandbox
