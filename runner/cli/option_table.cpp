#include "runner/cli/option_table.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "policy/settings/keys.h"
#include "runner/agents/agent.h"

namespace belay {
namespace {

namespace key = policy::key;

constexpr std::string_view kPointNames = "turn session";

constexpr auto kSubcommands = std::to_array<SubcommandSpec>({
    {Subcommand::Run, "run", "[OPTIONS] -- PROGRAM [ARG...]\n[OPTIONS] -c 'COMMAND'",
     "Check a command, then run it in the sandbox",
     "The word `run` can be left out. `-c` runs bash; after `--` the arguments reach the program byte for byte.", 0, 0,
     Completion::Program},
    {Subcommand::Check, "check",
     "[OPTIONS] [--json] -c 'COMMAND'\n[OPTIONS] [--json] -- PROGRAM [ARG...]\n[OPTIONS] --batch",
     "Give the verdict on a command without running it", "Exits 0 for allow, 2 for deny and 3 for ask.", 0, 0,
     Completion::Program},
    {Subcommand::Explain, "explain", "[OPTIONS] [--json] [PATH...]",
     "Show the effective policy, or what it means for a path",
     "Each value comes with the file or flag that set it, and each rule of the sandbox with its grade.", 0, SIZE_MAX,
     Completion::File},
    {Subcommand::Doctor, "doctor", "[--json] [AGENT]",
     "Say what this machine gives, or whether an agent is covered here",
     "Tries each kernel mechanism. With an AGENT, finds the settings that it will load and sends a probe through them.",
     0, 1, Completion::Words, kAgentNames},
    {Subcommand::Status, "status", "[--json] [--since POINT]", "Show the net changes since a point, and running jobs",
     "With no POINT, since the start of the session."},
    {Subcommand::Log, "log", "[--json] [--all] [-n N] [--stat] [-p] [--since POINT] [RUN] [-- PATH...]",
     "List past runs, or show one", "This project's runs, oldest first. With PATHs, those that changed one of them.", 0,
     1},
    {Subcommand::Diff, "diff", "[--stat] [--since POINT] [RUN] [-- PATH...]",
     "Show what a run changed, or all since a point", "", 0, 1, Completion::File},
    {Subcommand::Undo, "undo", "[--yes] [--force] [--merge] [--dry-run] [RUN] [-- PATH...]",
     "Take back what a run changed",
     "With no RUN, the project's last run that changed something, or that changed one of the PATHs.", 0, 1,
     Completion::File},
    {Subcommand::Rewind, "rewind", "[--yes] [--force] [--merge] [--dry-run] POINT [-- PATH...]",
     "Take back every change since a point, as one run",
     "A POINT is a run's id, a mark, turn, turn~N, session, or an age such as 10m.", 1, 1, Completion::Words,
     kPointNames},
    {Subcommand::Mark, "mark", "NAME", "Name this moment, to compare with it or rewind to it later", "", 1, 1},
    {Subcommand::Jobs, "jobs", "[--json]", "List the runs whose processes are still alive", ""},
    {Subcommand::Stop, "stop", "[--all] [RUN]", "End a job and all its processes", "", 0, 1},
    {Subcommand::Allow, "allow", "[--yes] [--user] [RUN]", "Grant what a run was refused",
     "With no RUN, the last run that was blocked. Shows the narrowest grant, asks, and writes it to the local "
     "settings.",
     0, 1},
    {Subcommand::Gc, "gc", "[--all]", "Drop the runs that are too old or do not fit the store", ""},
    {Subcommand::Hook, "hook", "[OPTIONS] AGENT", "Answer a coding agent's hook request on standard input", "", 0, 1,
     Completion::Words, kAgentNames},
    {Subcommand::Init, "init", "[--yes] [--user] [--dry-run] [--remove] [AGENT]\n--from RUN",
     "Set this project up, and put belay around an agent", "", 0, 1, Completion::Words, kAgentNames},
    {Subcommand::Trust, "trust", "[--yes] [--remove]", "Let this project's settings loosen the policy",
     "Records the loosening values as they are now. A value that is added or changed later needs trust again."},
    {Subcommand::AddDir, "add-dir", "[--remove] PATH...", "Add a working directory to this project, for all later runs",
     "It is recorded in belay's state directory, not in the project.", 1, SIZE_MAX, Completion::Directory},
    {Subcommand::ProxyConnect, "proxy-connect", "PROXY_PORT HOST PORT", "", "", 3, 3},
});

template <auto Member, bool On = true>
Status set_switch(Options& options, const std::string& /*value*/) {
  options.*Member = On;
  return {};
}

template <auto Member>
Status set_text(Options& options, const std::string& value) {
  if (value.empty()) return fail("needs a value that is not empty");
  options.*Member = value;
  return {};
}

template <auto Member>
Status set_seconds(Options& options, const std::string& value) {
  const double seconds = parse_decimal(value).value_or(0);
  if (seconds <= 0 || seconds >= 1e9) {
    return fail("takes a number of seconds above zero, not \"" + value + '"');
  }
  options.*Member = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  return {};
}

Status set_command(Options& options, const std::string& value) {
  if (options.command) return fail("can be given only once");
  options.command = value;
  return {};
}

Status add_settings(Options& options, const std::string& value) {
  if (value.empty()) return fail("takes a file or a JSON object");
  options.settings.push_back(value);
  return {};
}

Status set_max_count(Options& options, const std::string& value) {
  options.max_count = parse_number<size_t>(value);
  if (!options.max_count) return fail("takes a number of runs, not \"" + value + '"');
  return {};
}

Result<int> parse_descriptor(const std::string& value) {
  const auto descriptor = parse_number<int>(value);
  if (!descriptor || *descriptor < 0) return fail("takes a descriptor's number, not \"" + value + '"');
  return *descriptor;
}

Status keep_descriptor(Options& options, const std::string& value) {
  BELAY_LET(descriptor, parse_descriptor(value));
  options.kept_descriptors.push_back(descriptor);
  return {};
}

Status set_cwd_descriptor(Options& options, const std::string& value) {
  BELAY_LET(descriptor, parse_descriptor(value));
  options.cwd_descriptor = descriptor;
  return {};
}

namespace table {

using enum Subcommand;
constexpr SubcommandSet kAll = ~SubcommandSet{0};
constexpr SubcommandSet kPolicy = only(Run) | only(Check) | only(Explain) | only(Hook);
constexpr SubcommandSet kUndoing = only(Undo) | only(Rewind);
constexpr SubcommandSet kLoading = kAll & ~(only(Trust) | only(AddDir) | only(ProxyConnect));

constexpr auto kFlags = std::to_array<FlagSpec>({
    {"command", "COMMAND", only(Run) | only(Check), "The command, as text for bash", "", set_command, "", 'c'},
    {"batch", "", only(Check), "Read one JSON request a line, and print one verdict a line", "",
     set_switch<&Options::batch>},
    {"json", "", only(Check) | only(Explain) | only(Doctor) | only(Log) | only(Subcommand::Status) | only(Jobs),
     "Print JSON", "", set_switch<&Options::json>},
    {"yes", "", kUndoing | only(Init) | only(Trust) | only(Allow), "Go ahead without asking", "",
     set_switch<&Options::yes>, "", 'y'},
    {"force", "", kUndoing, "Also restore files that have changed since the run", "", set_switch<&Options::force>},
    {"merge", "", kUndoing, "In a text file that was edited since, take back only the run's lines", "",
     set_switch<&Options::merge>},
    {"since", "POINT", only(Subcommand::Status) | only(Log) | only(Diff),
     "Start at a run, a mark, turn, turn~N, session, or an age such as 10m", "", set_text<&Options::since>},
    {"max-count", "N", only(Log), "Show only the last N runs", "", set_max_count, "", 'n'},
    {"stat", "", only(Log) | only(Diff), "List the changed files, with their counts of lines", "",
     set_switch<&Options::stat>},
    {"patch", "", only(Log) | only(Diff), "Show the patch, also beside --stat", "", set_switch<&Options::patch>, "",
     'p'},
    {"all", "", only(Log) | only(Gc) | only(Stop),
     "For log, every project's runs; for gc, all that is kept; for stop, every job", "", set_switch<&Options::all>},
    {"remove", "", only(Init) | only(Trust) | only(AddDir), "Take back what this subcommand added", "",
     set_switch<&Options::remove>},
    {"from", "RUN", only(Init), "Propose the grants that a blocked run needed", "", set_text<&Options::from_run>},
    {"user", "", only(Init) | only(Allow), "Change the user's settings, not the project's", "",
     set_switch<&Options::user>},
    {"dry-run", "", only(Run) | kUndoing | only(Init), "Show the changes, and leave everything as it was", "",
     set_switch<&Options::dry_run>},

    {"settings", "FILE|JSON", kLoading, "Read more settings; can be repeated", "", add_settings},
    {"no-discover", "", kLoading, "Read no settings files but managed and named ones", "",
     set_switch<&Options::discover, false>},
    {"project", "DIR", kAll, "The working directory of the rules", "", set_text<&Options::project>},
    {"strict", "", kPolicy, "No way out of the sandbox, no prompts, and every rule enforced", key::kStrict},
    {"permission-mode", "MODE", kPolicy, "When to ask", key::kDefaultMode},

    {"add-dir", "DIR", kPolicy, "Add a working directory", key::kAdditionalDirectories},
    {"allow-write", "PATH", kPolicy, "Make a path writable", key::kAllowWrite},
    {"deny-write", "PATH", kPolicy, "Protect a path, a glob, or a drive as UUID=... or LABEL=...", key::kDenyWrite},
    {"deny-read", "PATH", kPolicy, "Make a path or a glob unreadable", key::kDenyRead},
    {"allow-read", "PATH", kPolicy, "Reopen part of what is unreadable", key::kAllowRead},
    {"allow-protected", "PATH", kPolicy, "Lift the built-in protection of a path", key::kUnprotect},
    {"append-only", "DIR", kPolicy, "Let the run add entries there, and change only those", key::kAppendOnly},
    {"preset", "NAME", kPolicy, "Open a toolchain's caches, an agent's state or a backup tool's bookkeeping",
     "belay.presets"},
    {"share-tmp", "", kPolicy, "Make the host's /tmp writable", "belay.shareTmp"},
    {"allow-git-config", "", kPolicy, "Make the repository's git config writable", "belay.allowGitConfig"},
    {"allow-unix-socket", "PATH", kPolicy, "Let the run reach a unix socket of the host's", "belay.unixSockets"},
    {"allow-device", "PATH", kPolicy, "Let the run open a device", "belay.devices"},
    {"allow-nested-userns", "", kPolicy, "Let the run create user namespaces", key::kNestedNamespaces},

    {"network", "MODE", kPolicy, "The run's network", key::kNetwork},
    {"allow-domain", "HOST", kPolicy, "Let the proxy reach HOST[:PORT] or *.HOST", key::kAllowedDomains},
    {"deny-domain", "HOST", kPolicy, "Refuse a host, whatever allows it", key::kDeniedDomains},
    {"publish", "PORT", kPolicy, "Show a port of the run's to the host's loopback", "belay.publish"},

    {"backend", "NAME", kPolicy | only(Doctor), "How the sandbox is made", "belay.backend"},
    {"no-sandbox", "", kPolicy, "Run unconfined, if the permission rules allow it", "",
     set_switch<&Options::no_sandbox>},
    {"no-undo", "", kPolicy, "Keep nothing for undo", "belay.undo.enabled", nullptr, "false"},
    {"undo-on-failure", "", kPolicy, "Roll back a command that fails", "belay.undo.onFailure"},
    {"fail-on-blocked", "", kPolicy, "Fail if anything was blocked", "belay.failOnBlocked"},
    {"max-memory", "SIZE", kPolicy, "Limit the run's memory, as in 512M or 2G", "belay.limits.maxMemory"},
    {"max-processes", "N", kPolicy, "Limit the run's processes and threads", "belay.limits.maxProcesses"},
    {"max-file-size", "SIZE", kPolicy, "Limit the size of each file that the run writes", "belay.limits.maxFileSize"},
    {"timeout", "SECONDS", kPolicy, "End the run after this long, with status 124", "", set_seconds<&Options::timeout>},
    {"prompt-timeout", "SECONDS", kPolicy, "The countdown of a timed prompt, in place of 120", "",
     set_seconds<&Options::prompt_timeout>},
    {"report", "FILE", kPolicy, "Write a JSON report of the run", "", set_text<&Options::report>},
    {"summary", "FILE", only(Run), "Add a Markdown summary of the run to this file", "", set_text<&Options::summary>},
    {"keep-fd", "N", kPolicy, "Pass this descriptor on to the command", "", keep_descriptor},

    // For the text that a hook hands to an agent's shell. docs/agents.md describes them.
    {"no-prompt", "", only(Run), "", "", set_switch<&Options::no_prompt>},
    {"keep-jobs", "", only(Run), "", "", set_switch<&Options::keep_jobs>},
    {"cwd-fd", "N", only(Run), "", "", set_cwd_descriptor},
    {"approval", "NAME", only(Run), "", "", set_text<&Options::approval>},
    {"session", "ID", only(Run), "", "", set_text<&Options::session>},
    {"ticket", "NAME", only(Run), "", "", set_text<&Options::ticket>},
    {"add-path", "DIR", only(Run), "", "", set_text<&Options::added_path>},
    {"within", "DIR", only(Hook), "", "", set_text<&Options::within>},

    {"quiet", "", kAll, "Leave out warnings and notes", "", set_switch<&Options::quiet>, "", 'q'},
    {"help", "", kAll, "Show this help", "", set_switch<&Options::help>, "", 'h'},
    {"version", "", kAll, "Show the version", "", set_switch<&Options::version>, "", 'V'},
});

}  // namespace table

using table::kFlags;

}  // namespace

std::vector<SubcommandSpec> listed_subcommands() {
  std::vector<SubcommandSpec> listed(kSubcommands.begin(), kSubcommands.end());
  std::erase_if(listed, [](const SubcommandSpec& spec) { return spec.summary.empty(); });
  return listed;
}

const SubcommandSpec& spec_of(Subcommand subcommand) {
  return *std::ranges::find(kSubcommands, subcommand, &SubcommandSpec::id);
}

const SubcommandSpec* find_subcommand(std::string_view name) {
  const auto* found = std::ranges::find(kSubcommands, name, &SubcommandSpec::name);
  return found == kSubcommands.end() ? nullptr : found;
}

std::span<const FlagSpec> flag_specs() { return kFlags; }

std::vector<FlagSpec> listed_flags() {
  std::vector<FlagSpec> flags(kFlags.begin(), kFlags.end());
  std::erase_if(flags, [](const FlagSpec& flag) { return flag.help.empty(); });
  return flags;
}

std::vector<FlagSpec> flags_of(Subcommand subcommand) {
  std::vector<FlagSpec> flags = listed_flags();
  std::erase_if(flags, [&](const FlagSpec& flag) { return !flag.belongs_to(subcommand); });
  return flags;
}

std::vector<std::string_view> choices_of(const FlagSpec& flag) {
  if (flag.value_name == "POINT") return split(kPointNames, ' ');
  return flag.key.empty() ? std::vector<std::string_view>() : policy::choices_of(*policy::find_key(flag.key));
}

Completion completion_of(const FlagSpec& flag) {
  if (flag.value_name == "DIR") return Completion::Directory;
  if (flag.value_name == "PATH" || flag.value_name.starts_with("FILE")) return Completion::File;
  return choices_of(flag).empty() ? Completion::Nothing : Completion::Words;
}

std::string synopsis_of(const FlagSpec& flag) {
  std::string synopsis = flag.letter != '\0' ? std::string{'-', flag.letter, ',', ' '} : "";
  synopsis.append("--").append(flag.name);
  if (!flag.value_name.empty()) synopsis.append(" ").append(flag.value_name);
  return synopsis;
}

std::string description_of(const FlagSpec& flag) {
  const std::vector<std::string_view> choices = choices_of(flag);
  return std::string(flag.help) + (choices.empty() || flag.key.empty() ? "" : ": " + join(choices, ", "));
}

}  // namespace belay
