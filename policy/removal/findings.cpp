#include "policy/removal/findings.h"

#include "base/fs/path.h"
#include "policy/removal/places.h"

namespace belay::policy::removal {
namespace {

// `written` with each plain $NAME and ${NAME} as ${NAME:?}.
std::string guarded(std::string_view written) {
  std::string rewritten;
  for (size_t dollar = written.find('$'); dollar != std::string_view::npos; dollar = written.find('$')) {
    rewritten += written.substr(0, dollar + 1);
    written.remove_prefix(dollar + 1);
    const std::string_view rest = written.substr(written.starts_with('{') ? 1 : 0);
    const size_t length = !rest.empty() && (shell::is_digit(rest[0]) || rest[0] == '@') ? 1 : shell::name_length(rest);
    const bool is_braced = rest.size() != written.size();
    if (length == 0 || (is_braced && !rest.substr(length).starts_with('}'))) continue;
    rewritten += "{" + std::string(rest.substr(0, length)) + ":?}";
    written = rest.substr(length + (is_braced ? 1 : 0));
  }
  return rewritten += written;
}

std::string reason_for(Danger danger, const std::string& path, const std::string& written) {
  const std::string start = "Dangerous rm operation on ";
  switch (danger) {
    case Danger::WorkingDirectory: return start + "working directory or its ancestor: " + path;
    case Danger::MountedDrive: return start + "mounted drive path: " + path;
    case Danger::DotFolder: return start + "a whole dot folder of home: " + path;
    case Danger::Repository: return start + "git repository: " + path;
    case Danger::EmptyVariable: return start + "possibly-empty variable path: " + written;
    case Danger::Substitution: return start + "command substitution output: " + written;
    case Danger::Unresolvable: return start + "statically-unresolvable target: " + path;
    case Danger::BlockDevice: return "Dangerous write operation on block device: " + path;
    default: return start + "critical path: " + path;
  }
}

// For a target that is critical only because of how the command gets there.
std::optional<std::string> hint_on_cause(const Removal& removal, const Aim& aim, const std::string& path) {
  if (removal.operand.has(shell::kEmptySubstitution))
    return "If the substitution prints nothing, the target is " + path + ". Run it first, then name the literal path.";
  if (aim.path.has(shell::kAfterFailedCd))
    return "If an earlier cd fails, the target is " + path + ". Write `cd DIR && ...` or `cd DIR || exit`.";
  if (aim.path.has(shell::kEmptyVariable | shell::kEmptySubstitution))
    return "If the name of the directory is empty, the command stays here or goes home, and the target is " + path +
           ". Write \"${DIR:?}\".";
  return std::nullopt;
}

std::string hint_for(Danger danger, const std::string& path) {
  switch (danger) {
    case Danger::WorkingDirectory:
      return "Name the files or folders to remove by their literal paths, such as `rm -rf build dist`.";
    case Danger::MountedDrive:
      return "This is, holds or lies at the top of a mounted drive. Name the files or deeper folders to remove, or "
             "ask the user to run it.";
    case Danger::Repository:
      return "This holds the project's history. Use git to change it, or ask the user to run it.";
    case Danger::DotFolder:
      return "Neither the sandbox nor undo protects it here. Name the files, or the one program's folder, to remove.";
    case Danger::Substitution:
      return "Run the substitution first, look at what it prints, then name the literal paths.";
    case Danger::Unresolvable:
      return "List what the pattern matches first, then name the folders by their literal paths.";
    case Danger::BlockDevice:
      return "This overwrites a disk. Write to an image file instead, or ask the user to run it.";
    default: return "Name what to remove inside " + path + " by its literal path, or ask the user to run it.";
  }
}

}  // namespace

std::string_view code_of(Danger danger) {
  switch (danger) {
    case Danger::CriticalPath: return "critical-path";
    case Danger::WorkingDirectory: return "working-directory";
    case Danger::MountedDrive: return "mounted-drive";
    case Danger::Repository: return "repository";
    case Danger::EmptyVariable: return "empty-variable";
    case Danger::Substitution: return "substitution";
    case Danger::Unresolvable: return "unresolvable-target";
    case Danger::BlockDevice: return "block-device";
    case Danger::DotFolder: return "dot-folder";
    case Danger::NotRuledOut: break;
  }
  return "not-ruled-out";
}

Finding describe(const Hazard& hazard, const Removal& removal, const Aim& aim, const shell::Command& command,
                 const Context& context) {
  const std::string path = shell::shown(hazard.path);
  const std::string written =
      shell::excerpt(removal.operand.written.empty() ? removal.operand.text : removal.operand.written, "…");
  Finding finding{hazard.danger, reason_for(hazard.danger, path, written)};
  const bool is_astray = hazard.danger == Danger::DotFolder && removal.operand.has(shell::kEmptyVariable);
  if (hazard.danger != Danger::EmptyVariable && !is_astray) {
    finding.hint = hint_on_cause(removal, aim, path).value_or(hint_for(hazard.danger, path));
  } else {
    const std::string flagged = shell::excerpt(command.node != nullptr ? command.node->source : written, "…");
    const std::string rewrite = guarded(written) == written ? "\"${NAME:?}\"" : guarded(written);
    finding.hint = "If a variable is empty, `" + flagged + "` reaches " + path + ". Guard every expansion, as in " +
                   rewrite + ", or name the literal path.";
  }
  if (hazard.path.starts_with('/') && shell::is_literal(hazard.path)) finding.path = hazard.path;
  const bool removes = removal.effect != Removal::Effect::ChangeAccess && removal.effect != Removal::Effect::Overwrite;
  finding.removes_repository = removes && (hazard.danger == Danger::Repository || covers(hazard.path, context.project));
  finding.is_move = removal.effect == Removal::Effect::Move;
  return finding;
}

Finding not_ruled_out(std::string hint) {
  return {Danger::NotRuledOut,
          "Dangerous rm operation not ruled out — the shell may read this command differently than it was parsed",
          std::move(hint)};
}

Finding not_ruled_out(const shell::SyntaxError& error) {
  if (error.is_limit)
    return not_ruled_out("The command cannot be checked: " + error.message + ". Split it into simpler ones.");
  return {.reason = "Syntax error at line " + std::to_string(error.position.line) + ", column " +
                    std::to_string(error.position.column) + ": " + shell::shown(error.message),
          .hint = "The command is not valid bash, so it cannot be checked. Fix it and run it again.",
          .is_syntax_error = true};
}

}  // namespace belay::policy::removal
