#include "sandbox/supervisor/files/rewrites.h"

#include "base/fs/files.h"
#include "sandbox/kernel/seccomp.h"
#include "sandbox/supervisor/files/broker.h"

namespace belay::sandbox {

Result<Reply> rewrite_open_file(const Caller& caller, Call call, const SupervisorContext& run, const Guard& guard,
                                RunProcesses& processes) {
  const int fd = caller.int_argument(0);
  const auto file = processes.take(caller, fd, true);
  if (!file && file.error().code != ENOSYS) return fail(file.error());
  struct stat status;
  const std::string link = caller.path_to(fd);
  if ((file ? ::fstat(file->get(), &status) : ::stat(link.c_str(), &status)) != 0) return refusal(EBADF);
  if (const Verdict verdict = guard.judge_rewrite(status); verdict.block)
    return run.block(*verdict.block, verdict.error);
  // If the call went on, another thread could put the old file in the place of this one. Docker leaves no other way.
  if (!file) return Reply::proceed();
  if (!caller.is_waiting()) return refusal(ESRCH);
  if (call == Call::SetSignalOwner) return Reply::result_of(::fcntl(file->get(), F_SETFL, caller.int_argument(2)));
  // 32-bit programs lay lengths out differently.
  if (is_32_bit(caller.call())) return refusal(ENOSYS);
  const auto length = [&](int index) { return static_cast<off_t>(caller.argument(index)); };
  if (call == Call::Resize) {
    BELAY_TRY(check_size_limit(caller, status, caller.argument(1)));
    return Reply::result_of(::ftruncate(file->get(), length(1)));
  }
  if ((caller.int_argument(1) & FALLOC_FL_KEEP_SIZE) == 0)
    BELAY_TRY(check_size_limit(caller, status, caller.argument(2) + caller.argument(3)));
  return Reply::result_of(::fallocate(file->get(), caller.int_argument(1), length(2), length(3)));
}

}  // namespace belay::sandbox
