#include "runner/agents/shell/job_keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/fs/fd.h"
#include "runner/terminal/console.h"

namespace belay {
namespace {

// Asks the child to stand on its own, and comes back as the answer. Programs ignore it by default.
constexpr int kRelease = SIGURG;

// Jobs that the command has just killed get this long to end, so that the run can still finish in the ordinary way.
constexpr int kGraceMilliseconds = 100;

// The caller may be waiting for the end of belay's output, so the child lets go of it.
void release_child(int /*signal*/) {
  const Fd null(::open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null.get(), stream);
  ::prctl(PR_SET_PDEATHSIG, 0);
  ::kill(::getppid(), kRelease);
}

void become_child(pid_t parent) {
  struct sigaction action{};
  action.sa_handler = release_child;
  action.sa_flags = SA_RESTART;
  ::sigaction(kRelease, &action, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // When a call ends, Codex kills its process group, and a terminal that closes hangs it up.
  ::setsid();
  if (::getppid() != parent) ::_exit(kExitFailed);
}

[[noreturn]] void end_as(int wait_status) {
  if (!WIFSIGNALED(wait_status)) ::_exit(WEXITSTATUS(wait_status));
  die_of(WTERMSIG(wait_status));
  ::_exit(128 + WTERMSIG(wait_status));
}

[[noreturn]] void stand_in_for(pid_t child, int signals, int report_reader,
                               const std::function<void(const ShellReport&)>& hand_back) {
  std::optional<ShellReport> report;
  bool is_releasing = false;
  while (true) {
    pollfd sources[] = {{signals, POLLIN}, {report_reader, POLLIN}};
    const bool only_jobs_left = report && report->has_jobs && !is_releasing;
    if (::poll(sources, 2, only_jobs_left ? kGraceMilliseconds : -1) == 0) {
      is_releasing = ::tgkill(child, child, kRelease) == 0;
    }
    if (auto latest = read_shell_report(report_reader)) report = std::move(latest);

    signalfd_siginfo signal{};
    if (::read(signals, &signal, sizeof signal) <= 0) continue;
    int status = 0;
    const bool has_ended = ::waitpid(child, &status, WNOHANG) == child;
    if (has_ended || (is_releasing && signal.ssi_signo == kRelease)) {
      if (report) hand_back(*report);
      end_as(has_ended ? status : W_EXITCODE(report->status & 0xff, 0));
    }
    if (signal.ssi_signo == SIGCHLD || signal.ssi_signo == kRelease) continue;
    // What the terminal sends is meant for the whole group.
    ::kill(signal.ssi_code == SI_KERNEL ? -child : child, static_cast<int>(signal.ssi_signo));
  }
}

}  // namespace

Status fork_job_keeper(int report_reader, const std::function<void(const ShellReport&)>& hand_back) {
  sigset_t handled;
  sigset_t previous;
  ::sigemptyset(&handled);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD, kRelease}) {
    ::sigaddset(&handled, signal);
  }
  const Fd signals(::signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) return fail_errno("watch signals for --keep-jobs");
  std::signal(SIGCHLD, SIG_DFL);  // Where it is ignored, the child's status would be lost.
  ::sigprocmask(SIG_BLOCK, &handled, &previous);

  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child > 0) stand_in_for(child, signals.get(), report_reader, hand_back);
  if (child == 0) become_child(parent);
  const Status status = child == 0 ? Status() : fail_errno("start a process for --keep-jobs");
  ::sigprocmask(SIG_SETMASK, &previous, nullptr);
  return status;
}

}  // namespace belay
