// Parse, evaluate, then go through the commands in order and judge what each one removes.
#include "policy/removal/analysis.h"

#include "base/fs/path.h"
#include "policy/removal/findings.h"
#include "policy/shell/interp/evaluate.h"
#include "policy/shell/syntax/parser.h"

namespace belay::policy::removal {
namespace {

using programs::Changes;
using programs::KnownPrograms;

bool is_written_to(const shell::Command::Redirect& redirect) {
  return redirect.writes() && !redirect.target.text.empty() && redirect.target.text != "/dev/null";
}

class Examiner {
 public:
  Examiner(const Context& context, Analysis& analysis)
      : files_(context.files),
        context_{context.directory, context.project, context.added_directories, context.environment, files_},
        analysis_(analysis),
        judge_(context_, files_) {}

  void examine(const shell::Command& command) {
    for (const shell::Command::Redirect& redirect : command.redirects) {
      if (is_written_to(redirect)) examine_removal({redirect.target, Removal::Effect::Overwrite}, command);
    }
    examine_unknown_program(command);
    const programs::Program* program = programs::program_of(command);
    const auto call =
        program != nullptr && program->removes != nullptr ? call_of(*program, command, context_) : std::nullopt;
    if (!call) return;
    Changes changes;
    program->removes(*call, changes);
    for (const Removal& removal : changes.removals) examine_removal(removal, command);
    if (!command.within.dead_code && !command.within.unused_function) apply(changes, command);
  }

  void add(Finding finding) { add_to(analysis_.findings, std::move(finding)); }

 private:
  static void add_to(std::vector<Finding>& findings, Finding finding) {
    constexpr size_t kMaxFindings = 32;
    const auto same = std::ranges::find(findings, finding.reason, &Finding::reason);
    if (same != findings.end()) {
      same->is_move &= finding.is_move;
    } else if (findings.size() < kMaxFindings || (!finding.is_move && findings.size() < 2 * kMaxFindings)) {
      findings.push_back(std::move(finding));
    }
  }

  void examine_removal(const Removal& removal, const shell::Command& command) {
    const Aim aim = judge_.aim_of(removal, command);
    const std::optional<Hazard> hazard = judge_.hazard_of(removal, aim, command);
    if (hazard) add(describe(*hazard, removal, aim, command, context_));
    if (const auto folder = hazard ? std::nullopt : judge_.dot_folder_of(removal, aim, command))
      add_to(analysis_.dot_folders, describe(*folder, removal, aim, command, context_));
    if (!hazard && removal.effect == Removal::Effect::Overwrite) return;
    analysis_.targets.push_back({shell::shown(aim.path.text), shell::shown(aim.resolved),
                                 !shell::has_unknown(aim.path.text), shell::has_wildcards(aim.path.text)});
    if (removal.effect == Removal::Effect::Delete) files_.forget_link(aim.resolved);
  }

  void examine_unknown_program(const shell::Command& command) {
    if (!command.within.inline_script || command.words.empty() || !shell::has_unknown(base_name(command.words[0].text)))
      return;
    if (context_.environment.is_on("CLAUDE_CODE_STRICT_INLINE_SHELL_RM_PROMPT"))
      add(not_ruled_out("An inline script runs a command that is put together only at run time. Write it out."));
  }

  void apply(const Changes& changes, const shell::Command& command) {
    for (const Changes::Link& link : changes.links) files_.add_link(link.path.text, link.target.text);
    for (const Value& point : changes.mount_points) files_.add_mount_point(shell::enter(point, command.directory).text);
    for (const Value& point : changes.unmounted) files_.forget_mount_point(shell::enter(point, command.directory).text);
  }

  FileView files_;
  Context context_;  // With `files_` as its file system.
  Analysis& analysis_;
  Judge judge_;
};

Analysis examine(shell::Evaluation evaluation, const std::optional<shell::SyntaxError>& error, const Context& context) {
  Analysis analysis{.parsed = !error || error->is_limit,
                    .commands = std::move(evaluation.commands),
                    .scripts = std::move(evaluation.scripts)};
  for (const shell::Command& command : analysis.commands) {
    if (command.within.elsewhere) analysis.elsewhere.push_back(command);
  }
  std::erase_if(analysis.commands, [](const shell::Command& command) { return command.within.elsewhere; });
  Examiner examiner(context, analysis);
  for (const shell::Command& command : analysis.commands) examiner.examine(command);
  if (error) examiner.add(not_ruled_out(*error));
  if (!evaluation.is_complete)
    examiner.add(not_ruled_out("The command expands to more than can be checked. Split it into simpler ones."));
  if (std::ranges::any_of(evaluation.unreadable, programs::mentions_remover)) {
    examiner.add(not_ruled_out(
        "Code inside the command is not valid bash, and mentions a removal. Fix it; if it is only text, quote it."));
  }
  return analysis;
}

}  // namespace

Analysis analyze_script(std::string_view text, const Context& context) {
  // No shell can be given a NUL byte, and here it would pass for a mark.
  const size_t nul = text.find('\0');
  auto script = shell::parse(std::string(text.substr(0, nul)));
  if (nul != std::string_view::npos && !script->error)
    script->error = {"a NUL byte", *script->position_of(script->text.substr(nul))};
  const std::optional<shell::SyntaxError> error = script->error;
  const KnownPrograms programs(context);
  return examine(shell::evaluate(std::move(script), {context.directory, context.environment, context.files, programs}),
                 error, context);
}

Analysis analyze_arguments(std::span<const std::string> arguments, const Context& context) {
  const KnownPrograms programs(context);
  return examine(shell::evaluate(arguments, {context.directory, context.environment, context.files, programs}),
                 std::nullopt, context);
}

}  // namespace belay::policy::removal
