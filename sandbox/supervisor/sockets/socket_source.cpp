#include "sandbox/supervisor/sockets/socket_source.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <set>

#include "base/fs/files.h"
#include "sandbox/kernel/descriptors.h"
#include "sandbox/kernel/loopback.h"
#include "sandbox/kernel/processes.h"

namespace belay::sandbox {
namespace {

Result<Fd> take_by_pidfd(const Caller& caller, int fd) {
  const Fd process = open_pidfd(caller.process());
  Fd taken = process ? take_descriptor(process, fd) : Fd();
  if (!taken) return refusal();
  return taken;
}

Result<Fd> duplicate(const Fd& socket) {
  Fd copy(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) return refusal();
  return copy;
}

ino_t inode_of(const Fd& socket) {
  const auto status = status_of(socket.get(), "");
  return status ? status->st_ino : 0;
}

}  // namespace

bool SocketSource::can_take(const Caller& caller) {
  if (can_take_) return *can_take_;
  const int error = take_by_pidfd(caller, -1).error().code;
  if (error == EBADF || error == EPERM || error == ENOSYS || error == EACCES) can_take_ = error == EBADF;
  return can_take_.value_or(false);
}

Result<Reply> SocketSource::make(const Caller& caller, int family, int type, int protocol, bool altered) {
  if (can_take(caller) && !altered) return Reply::proceed();
  BELAY_LET(socket, run_.network->make_socket(family, type, protocol));
  if (altered) BELAY_TRY(keep_to_loopback(socket));
  if (!can_take(caller)) {
    if (copies_.size() >= next_sweep_) drop_closed();
    BELAY_LET(copy, duplicate(socket));
    copies_[inode_of(socket)] = std::move(copy);
  }
  return Reply::giving(std::move(socket), (type & SOCK_CLOEXEC) != 0);
}

Result<Fd> SocketSource::take(const Caller& caller, int fd) {
  if (can_take(caller)) return take_by_pidfd(caller, fd);
  struct stat status;
  if (::stat(caller.path_to(fd).c_str(), &status) != 0) return refusal(EBADF);
  if (!S_ISSOCK(status.st_mode)) return refusal(ENOTSOCK);
  const auto copy = copies_.find(status.st_ino);
  if (copy == copies_.end()) return refusal(EISCONN);
  return duplicate(copy->second);
}

void SocketSource::let_go(const Fd& socket) {
  if (!copies_.empty()) copies_.erase(inode_of(socket));
}

Reply SocketSource::claim_address(const std::function<int()>& call) {
  Reply reply = Reply::result_of(call());
  return reply.error == EADDRINUSE && drop_closed() ? Reply::result_of(call()) : std::move(reply);
}

bool SocketSource::drop_closed() {
  if (copies_.empty()) return false;
  std::set<std::string> open;
  for (OpenFile& file : files_open_below(run_.init)) open.insert(std::move(file.target));
  const size_t dropped = std::erase_if(
      copies_, [&](const auto& copy) { return !open.contains("socket:[" + std::to_string(copy.first) + "]"); });
  next_sweep_ = std::max(next_sweep_, 2 * copies_.size());
  return dropped > 0;
}

}  // namespace belay::sandbox
