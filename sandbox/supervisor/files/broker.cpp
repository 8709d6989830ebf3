#include "sandbox/supervisor/files/broker.h"

#include <linux/major.h>
#include <poll.h>
#include <sys/sysmacros.h>

#include <cstdio>

#include "base/fs/files.h"
#include "sandbox/kernel/descriptors.h"
#include "sandbox/kernel/processes.h"
#include "sandbox/supervisor/call/controlling_terminal.h"

namespace belay::sandbox {
namespace {

// open ignores flags that it does not know; openat2 would refuse them.
constexpr int kOpenFlags = O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_ASYNC |
                           O_DIRECT | O_NOFOLLOW | O_NOATIME | O_TMPFILE;

Fd open_location(const Location& target, int flags, mode_t mode) {
  flags = (flags & kOpenFlags) | O_CLOEXEC | O_NOCTTY;
  if (target.object) return Fd(::open(descriptor_path(target.object.get()).c_str(), flags & ~O_NOFOLLOW, mode));
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const open_how how = {static_cast<uint64_t>(flags), creates ? mode & 07777 : 0, RESOLVE_NO_SYMLINKS};
  Fd opened = open_with_how(target.parent->fd.get(), target.name, how);
  if (!opened && call_may_be_missing())
    opened.reset(::openat(target.parent->fd.get(), target.name.c_str(), flags | O_NOFOLLOW, mode));
  return opened;
}

// Whether a writer has the FIFO open or has been and gone. tee looks without taking anything out.
bool has_met_writer(const Fd& reader) {
  std::array<int, 2> ends{};
  pollfd state = {reader.get(), POLLIN};
  if (::poll(&state, 1, 0) != 0 || ::pipe2(ends.data(), O_CLOEXEC) != 0) return true;
  const Fd unread(ends[0]);
  const Fd unwritten(ends[1]);
  return ::tee(reader.get(), unwritten.get(), 1, SPLICE_F_NONBLOCK) != 0;
}

// Opening a FIFO waits for its other end, which may be the next call in line.
Result<Fd> open_fifo(const Caller& caller, const FileCall& call) {
  BELAY_LET(fifo, call.target.open());
  const Location pinned{.object = std::move(fifo)};
  Fd opened;
  int error = 0;
  const auto attempt = [&] {
    if (!opened) opened = open_location(pinned, (call.flags & ~O_CREAT) | O_NONBLOCK, 0);
    error = opened ? 0 : errno;
    return opened ? (call.flags & O_ACCMODE) != O_RDONLY || has_met_writer(opened) : error != ENXIO;
  };
  if (!attempt()) BELAY_TRY(caller.wait_until(attempt));
  if (!opened) return refusal(error);
  ::fcntl(opened.get(), F_SETFL, call.flags & ~O_ASYNC);
  return opened;
}

// /dev/tty is another device for each session.
Status check_same_terminal(const Caller& caller, const Location& target) {
  if (!target.is(S_IFCHR) || target.entry.status->st_rdev != makedev(TTYAUX_MAJOR, 0)) return {};
  const auto theirs = read_process(caller.thread());
  const auto ours = read_process(::getpid());
  if (!theirs || !ours || theirs->terminal != ours->terminal) return refusal(ENXIO);
  return {};
}

// The kernel finds a free number before it opens, so a failure for lack of one must leave the file alone.
Status check_free_descriptor(const Caller& caller) {
  const auto limit = limit_of(caller, "Max open files");
  for (uint64_t number = limit.value_or(0); number-- > 0;) {
    if (!status_of(caller.path_to(static_cast<int>(number)))) return {};
  }
  return limit ? refusal(EMFILE) : Status();
}

Result<Fd> open_for(const Caller& caller, const FileCall& call, RunProcesses& processes) {
  const Location& target = call.target;
  if (target.is(S_IFIFO) && !target.is_nameless() && (call.flags & O_NONBLOCK) == 0) return open_fifo(caller, call);
  BELAY_TRY(check_same_terminal(caller, target));
  if ((call.flags & O_TRUNC) != 0 && target.is(S_IFREG) && target.entry.status->st_size > 0)
    BELAY_TRY(check_free_descriptor(caller));
  std::optional<BorrowedUmask> mask;
  if (!target.exists() || call.opens_unnamed_file()) {
    BELAY_LET(callers, processes.creation_mask(caller));
    mask.emplace(callers);
  }
  Fd opened = open_location(target, call.flags, call.mode);
  if (!opened) return refusal();
  return opened;
}

Result<Reply> broker_open(const Caller& caller, const FileCall& call, RunProcesses& processes) {
  if (call.restricts_lookup) return refusal(ENOSYS);  // Programs fall back to openat.
  BELAY_LET(opened, open_for(caller, call, processes));
  if (call.target.is(S_IFCHR) && give_as_controlling_terminal(caller, opened, call.flags))
    return refusal(EALREADY);  // It has had its answer.
  Reply reply = Reply::giving(std::move(opened), (call.flags & O_CLOEXEC) != 0);
  // A program cannot be run while anyone has it open for writing.
  const mode_t mode = call.target.exists() ? call.target.entry.status->st_mode : call.mode;
  reply.close_first = call.opens_for_writing() && (mode & 0111) != 0;
  if (!call.target.exists() && (call.flags & O_EXCL) != 0)
    reply.take_back = [parent = call.target.parent, name = call.target.name] {
      ::unlinkat(parent->fd.get(), name.c_str(), 0);
    };
  return reply;
}

Result<Reply> broker_creation(const Caller& caller, const FileCall& call, RunProcesses& processes) {
  const int parent = call.target.parent->fd.get();
  const std::string name = call.target.written_name();
  if (call.call == Call::Symlink) {
    BELAY_LET(text, caller.read_string(caller.argument(call.values)));
    return Reply::result_of(::symlinkat(text.c_str(), parent, name.c_str()));
  }
  BELAY_LET(callers, processes.creation_mask(caller));
  const BorrowedUmask mask(callers);
  if (call.call == Call::MakeDirectory) return Reply::result_of(::mkdirat(parent, name.c_str(), call.mode));
  if (S_ISCHR(call.mode) || S_ISBLK(call.mode)) return refusal(EPERM);
  return Reply::result_of(::mknodat(parent, name.c_str(), call.mode, 0));
}

Result<Reply> broker_link(const FileCall& call) {
  const Location& source = call.source;
  const int parent = call.target.parent->fd.get();
  const char* name = call.target.name.c_str();
  if (!source.object) return Reply::result_of(::linkat(source.parent->fd.get(), source.name.c_str(), parent, name, 0));
  return Reply::result_of(
      ::linkat(AT_FDCWD, descriptor_path(source.object.get()).c_str(), parent, name, AT_SYMLINK_FOLLOW));
}

Reply broker_rename(const FileCall& call) {
  const auto attempt = [&](int flags) {
    return Reply::result_of(::renameat2(call.source.parent->fd.get(), call.source.written_name().c_str(),
                                        call.target.parent->fd.get(), call.target.written_name().c_str(), flags));
  };
  Reply reply = attempt(call.flags);
  // NFS and others do not know the flag. The name was free a moment ago.
  return reply.error == EINVAL && call.flags == RENAME_NOREPLACE ? attempt(0) : std::move(reply);
}

}  // namespace

Result<Reply> carry_out(const Caller& caller, const FileCall& call, RunProcesses& processes) {
  const Location& target = call.target;
  switch (call.call) {
    case Call::Open: return broker_open(caller, call, processes);
    case Call::MakeDirectory:
    case Call::MakeNode:
    case Call::Symlink: return broker_creation(caller, call, processes);
    case Call::Link: return broker_link(call);
    case Call::Unlink:
      return Reply::result_of(::unlinkat(target.parent->fd.get(), target.written_name().c_str(), call.flags));
    case Call::Rename: return broker_rename(call);
    default: return broker_attributes(caller, call);
  }
}

}  // namespace belay::sandbox
