// `belay run`: joins a run to its caller, its report and the exit status.
#include <fcntl.h>

#include "base/text.h"
#include "runner/agents/shell/answers.h"
#include "runner/agents/shell/shell_call.h"
#include "runner/agents/shell/whole_agent.h"
#include "runner/cli/commands.h"
#include "runner/cli/startup.h"
#include "runner/report/report_file.h"
#include "runner/run/run_attempts.h"
#include "runner/terminal/secrets.h"

namespace belay {
namespace {

std::string command_text(const Options& options) {
  if (options.command) return *options.command;
  std::vector<std::string> words;
  words.reserve(options.arguments.size());
  for (const std::string& argument : options.arguments) words.push_back(shell_quote(argument));
  return join(words, " ");
}

// Called before belay opens anything, since one of its own files could otherwise take the number.
Status require_inherited(const std::vector<int>& descriptors) {
  for (const int fd : descriptors) {
    if (::fcntl(fd, F_GETFD) == 0) continue;
    const std::string number = std::to_string(fd);
    return fail("--keep-fd " + number + " names a descriptor that is not open; open it for belay, as in " + number +
                "<FILE");
  }
  return {};
}

bool serves_model(const Options& options) {
  const std::string name = program_invocation_name;
  return options.shell_prefix || options.no_prompt || invocation_of({&name, 1}) == Invocation::Shell;
}

Result<Exit> load_and_run(const Options& options, const ShellCall& shell, Report& report) {
  BELAY_LET(context, load_context(options));
  say_warnings(options, context.policy);
  const std::string command = options.command ? shell.command() : command_text(options);
  const auto answer = [&](const policy::Verdict& verdict) {
    return answer_from_agent(options, context, command, verdict);
  };
  const Caller caller{.adapt_plan =
                          [&](SourcedPlan& sourced) {
                            shell.adapt(sourced);
                            adapt_to_whole_agent(context, sourced);
                          },
                      .answer = answer,
                      .is_model = serves_model(options)};
  return run_job({options, context, caller, command}, report);
}

// A run that never got as far as the check.
journal::Run failed_run(const Options& options) {
  journal::Run run = journal::new_run({}, mask_secrets(command_text(options), Environment::of_this_process()), "");
  run.outcome = "failed";
  run.exit = kExitFailed;
  return run;
}

Result<std::optional<ReportFile>> prepare_if_named(const std::optional<std::string>& path, ReportFile::Kind kind) {
  if (!path) return std::nullopt;
  BELAY_LET(file, ReportFile::prepare(*path, kind));
  return std::move(file);
}

}  // namespace

Result<int> run_command(const Options& options) {
  BELAY_TRY(require_inherited(options.kept_descriptors));
  BELAY_LET(shell, options.command ? ShellCall::begin(options, Environment::of_this_process()) : ShellCall());
  BELAY_LET(report_file, prepare_if_named(options.report, ReportFile::Kind::Report));
  BELAY_LET(summary_file, prepare_if_named(options.summary, ReportFile::Kind::Summary));

  Report report;
  const Result<Exit> exit = load_and_run(options, shell, report);
  shell.finish();
  if (report.run.id.empty()) report.run = failed_run(options);
  const Status reported = report_file ? report_file->write(report_json(report)) : Status{};
  const Status summed_up = summary_file ? summary_file->write(summary_markdown(report)) : Status{};
  if (!exit) return fail(exit.error());
  BELAY_TRY(reported);
  BELAY_TRY(summed_up);
  if (exit->signal != 0) die_of(exit->signal);
  return exit->status;
}

}  // namespace belay
