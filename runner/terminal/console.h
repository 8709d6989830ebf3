#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "runner/terminal/github.h"

namespace belay {

// Some or all of what a subcommand was asked to do is left undone.
inline constexpr int kExitNotDone = 1;
// The one status that every agent takes for a refusal. After most others it runs the command.
inline constexpr int kExitHookBlocks = 2;
inline constexpr int kExitTimedOut = 124;
inline constexpr int kExitFailed = 125;
inline constexpr int kExitRefused = 126;
inline constexpr int kExitNotFound = 127;

// One line on standard error: "belay: " and the text, with secrets masked and control characters escaped.
void say(std::string_view text);

// Text on standard error, as it is.
void print_on_stderr(std::string_view text);

// Whole lines on standard output, as they are. In a job on GitHub, the runner is told not to obey them.
void print(std::string_view text);
Status print_checked(std::string_view text);
// Raw text, escaped to one line each.
void print_lines(const std::vector<std::string>& lines);

// Does nothing outside a job on GitHub.
void annotate(github::Severity severity, std::string_view text);

// Ends belay as its command ended: a shell's loop stops on a Ctrl-C only then. Process 1 of a container survives it.
void die_of(int signal);

// Whether `fd` is a terminal and NO_COLOR is unset or empty.
bool wants_colour(int fd);

}  // namespace belay
