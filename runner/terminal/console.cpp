#include "runner/terminal/console.h"

#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>

#include "base/fs/files.h"
#include "base/text.h"
#include "runner/terminal/secrets.h"

namespace belay {

namespace {

std::string safe_line(std::string_view text) {
  const std::string line = printable(mask_secrets(text, Environment::of_this_process()));
  return github::is_running_job() ? github::escape_commands(line) : line;
}

}  // namespace

void say(std::string_view text) { print_on_stderr("belay: " + safe_line(text) + "\n"); }

// A closed or full stream leaves nowhere to complain to. Nor may its SIGPIPE end belay before a rollback or a report.
void print_on_stderr(std::string_view text) {
  sigset_t broken_pipe;
  sigset_t before;
  ::sigemptyset(&broken_pipe);
  ::sigaddset(&broken_pipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const timespec at_once{};
  if (!write_all(STDERR_FILENO, text, "standard error")) ::sigtimedwait(&broken_pipe, nullptr, &at_once);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// The one kind of line that does not start with "belay: ": GitHub reads a command only at the start of a line.
void annotate(github::Severity severity, std::string_view text) {
  if (github::is_running_job()) print_on_stderr(github::annotation(severity, safe_line(text)));
}

Status print_checked(std::string_view text) {
  if (github::is_running_job())
    return write_all(STDOUT_FILENO, github::suspend_commands_around(text), "standard output");
  return write_all(STDOUT_FILENO, text, "standard output");
}

void print(std::string_view text) { (void)print_checked(text); }

void print_lines(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) print(printable(line) + "\n");
}

void die_of(int signal) {
  ::prctl(PR_SET_DUMPABLE, 0);
  ::signal(signal, SIG_DFL);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
}

bool wants_colour(int fd) {
  const char* no_colour = std::getenv("NO_COLOR");
  return (no_colour == nullptr || *no_colour == '\0') && ::isatty(fd) == 1;
}

}  // namespace belay
