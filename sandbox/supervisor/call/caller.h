// The thread whose system call is waiting for the supervisor, and the answer that it gets.
#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include <functional>
#include <string>

#include "base/fs/fd.h"
#include "base/result.h"
#include "sandbox/kernel/calls.h"

namespace belay::sandbox {

// In the supervisor an error is only ever the errno that the caller gets.
inline Failure refusal(int error = errno) { return fail(Error{{}, error}); }

struct Reply {
  // The kernel makes the call, reading its arguments anew. That never grants anything.
  static Reply proceed() { return {.proceeds = true}; }
  static Reply failure(int error) { return {.error = error}; }
  static Reply returning(size_t value) { return {.value = static_cast<int64_t>(value)}; }
  // Of a call that the supervisor has just made, which returned 0 or -1.
  static Reply result_of(long returned) { return {.error = returned < 0 ? errno : 0}; }
  static Reply giving(Fd file, bool close_on_exec) { return {.file = std::move(file), .close_on_exec = close_on_exec}; }

  bool proceeds = false;
  int error = 0;
  int64_t value = 0;
  Fd file;
  bool close_on_exec = false;
  bool close_first = false;         // The supervisor's copy must be gone before the caller goes on.
  std::function<void()> take_back;  // For when the caller has no free number for `file`.
};

// What a handler may ask of the thread that runs it.
class Turn {
 public:
  virtual ~Turn() = default;
  // From here on this call is decided beside others that share, on as many threads as there are cores.
  virtual void share() {}
  // From here on no other call is decided. After share(), others may have come in between.
  virtual void exclude() {}
  // Lets another thread receive calls, though they may wait for this one to be answered.
  virtual void hand_over() = 0;
  // Runs `work` while any other call may be answered.
  virtual void step_aside(const std::function<void()>& work) = 0;
  virtual void before_giving_file() {}
  virtual void note_unreadable_caller() = 0;
};

class Caller {
 public:
  Caller(int listener, const seccomp_notif& notification, Turn& turn)
      : listener_(listener), notification_(notification), turn_(turn) {}

  pid_t thread() const { return static_cast<pid_t>(notification_.pid); }
  const seccomp_data& call() const { return notification_.data; }
  uint64_t argument(int index) const;
  int int_argument(int index) const { return static_cast<int>(argument(index)); }
  int flags(const CallShape& shape) const;
  // The descriptor that a path is relative to, or AT_FDCWD.
  int directory(PathArguments path) const;
  // One of its descriptors or AT_FDCWD, relative to /proc.
  std::string link_to(int fd) const;
  // A descriptor's whole path. Here AT_FDCWD is a bad number like any other.
  std::string path_to(int fd) const;
  Turn& turn() const { return turn_; }

  Status read(uint64_t address, void* into, size_t size) const;
  Status write(uint64_t address, const void* from, size_t size) const;
  // ENAMETOOLONG where it does not end within PATH_MAX.
  Result<std::string> read_string(uint64_t address) const;

  // A field of /proc/TID/status.
  std::string status_field(std::string_view name) const;
  Result<mode_t> creation_mask() const;
  pid_t process() const;

  // False once the caller has died or been interrupted; its id may then be another thread's.
  bool is_waiting() const;
  // Repeats `attempt` until it returns true, as a blocking call would: a signal for the caller ends the wait.
  Status wait_until(const std::function<bool()>& attempt) const;

  // Returns the descriptor's number in the caller.
  Result<int> give(const Fd& file, bool close_on_exec) const;
  // False if the caller is no longer waiting.
  bool answer(Reply reply) const;

 private:
  Result<Fd> open_memory(int flags) const;
  bool has_signal_to_handle() const;
  int add_descriptor(const Fd& file, bool close_on_exec, unsigned flags) const;

  int listener_;
  const seccomp_notif& notification_;
  Turn& turn_;
};

}  // namespace belay::sandbox
