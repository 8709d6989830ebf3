#include "runner/cli/startup.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/fs/path.h"
#include "runner/cli/option_table.h"
#include "runner/report/find_program.h"

namespace belay {
namespace {

// A bare word that names no program is more likely a mistyped subcommand.
bool is_command_line(const std::string& word) {
  if (word.empty() || word.starts_with('-') || word == "help" || find_subcommand(word) != nullptr) return false;
  const bool bare =
      std::ranges::all_of(word, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; });
  return !bare || std::getenv("CLAUDE_CODE_SHELL_PREFIX") != nullptr ||
         find_program(word, Environment::of_this_process());
}

}  // namespace

Status reserve_standard_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) >= 0) continue;
    const int useless_direction = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    if (::open("/dev/null", useless_direction | O_CLOEXEC) != fd) return fail_errno("open", "/dev/null");
  }
  return {};
}

Invocation invocation_of(std::span<const std::string> words) {
  if (words.empty()) return Invocation::Subcommand;
  // A login shell's name starts with a dash.
  if (base_name(words[0]) == "belay-sh" || words[0] == "-belay-sh") return Invocation::Shell;
  return words.size() == 2 && is_command_line(words[1]) ? Invocation::Prefix : Invocation::Subcommand;
}

}  // namespace belay
