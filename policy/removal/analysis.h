// What a command would run and remove, found without running anything.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/programs/program.h"

namespace belay::policy::removal {

using programs::Context;

// Something that a command removes, moves away or overwrites, critical or not.
struct Target {
  std::string path;      // Absolute if is_known, wildcards as written.
  std::string resolved;  // The same with symlinks followed as the program would.
  bool is_known = true;  // False if part of it is known only at run time.
  bool has_wildcard = false;
};

enum class Danger {
  CriticalPath,
  WorkingDirectory,
  MountedDrive,
  Repository,
  EmptyVariable,
  Substitution,
  Unresolvable,
  BlockDevice,
  DotFolder,
  NotRuledOut,
};

// A stable word for the verdict's `code`: "critical-path", "mounted-drive", "not-ruled-out", ...
std::string_view code_of(Danger danger);

// A removal that no allow rule can approve.
struct Finding {
  Danger danger = Danger::NotRuledOut;
  std::string reason;
  std::string hint;
  std::string path;                 // What would be lost, if that is one known path.
  bool removes_repository = false;  // The project's .git is, or is inside, what would be lost.
  bool is_move = false;
  bool is_syntax_error = false;
};

// Replaces a NotRuledOut finding's reason where `auto` or `bypassPermissions` denies the command.
constexpr std::string_view kNotCheckedReason =
    "This command could not be checked for dangerous rm operations: the shell may read it differently than it was "
    "parsed.";

struct Analysis {
  bool parsed = true;                     // False if the command's own text is not valid bash.
  std::vector<shell::Command> commands;   // Every simple command in the text, in order of execution.
  std::vector<shell::Command> elsewhere;  // Those that are Within::elsewhere, which only the guards look at.
  std::vector<Target> targets;
  std::vector<Finding> findings;     // Report the first. What cannot be parsed or exceeds a limit gives a NotRuledOut.
  std::vector<Finding> dot_folders;  // These are critical only where neither the sandbox nor undo protects them.
  // Own what `commands` point to. For a script, the first is the tree of its own text.
  std::vector<std::unique_ptr<shell::Script>> scripts;
};

Analysis analyze_script(std::string_view text, const Context& context);
Analysis analyze_arguments(std::span<const std::string> arguments, const Context& context);

}  // namespace belay::policy::removal
