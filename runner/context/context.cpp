#include "runner/context/context.h"

#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "base/users.h"
#include "policy/settings/keys.h"
#include "policy/settings/load.h"
#include "runner/terminal/console.h"
#include "runner/terminal/secrets.h"
#include "sandbox/kernel/processes.h"

namespace belay {
namespace {

Result<std::string> current_directory() {
  const std::unique_ptr<char, decltype(&std::free)> path(::getcwd(nullptr, 0), &std::free);
  if (path) return std::string(path.get());
  if (errno == ENOENT) return fail("the current directory has been removed; cd to one that exists");
  return fail_errno("find the current directory");
}

// The lookup can be slow, so it is made only where HOME is of no use.
std::string fallback_home(const Environment& environment) {
  if (environment.get("HOME").starts_with('/')) return "";
  const std::string home = home_of_user(::geteuid()).value_or("");
  return home.starts_with('/') ? normalize_path(home) : "";
}

// After a run has removed the directory that the shell stands in, its history must still be within reach.
Result<std::string> starting_directory(const Options& options, const Environment& environment) {
  Result<std::string> directory = current_directory();
  const bool needs_directory = options.subcommand == Subcommand::Run || options.subcommand == Subcommand::Init;
  const std::string_view last_known = environment.get("PWD");
  if (directory || needs_directory || !last_known.starts_with('/')) return directory;
  return policy::resolve_symlinks(policy::RealFileSystem(), last_known);
}

Result<policy::SettingsRequest> request_for(const Options& options, const Environment& environment,
                                            const std::optional<std::string>& directory) {
  policy::SettingsRequest request{.project = options.project,
                                  .fallback_home = fallback_home(environment),
                                  .user = ::geteuid(),
                                  .discover = options.discover,
                                  .named = options.settings,
                                  .flags = options.flag_settings};
  if (directory && directory->starts_with('/')) {
    request.current_directory = *directory;
  } else {
    BELAY_LET(start, starting_directory(options, environment));
    request.current_directory = absolute_path(directory.value_or("."), start);
  }
  return request;
}

// Only for what acts on the project: a check may be about paths that do not exist, and undo may bring it back.
Status require_project(const Options& options, const policy::Places& places, const policy::FileSystem& files) {
  const bool acts = options.subcommand == Subcommand::Run || options.subcommand == Subcommand::Trust ||
                    options.subcommand == Subcommand::AddDir;
  if (!acts || places.project == places.current || files.info(places.project).kind == policy::FileKind::Directory)
    return {};
  return fail(std::string(places.project_named ? "--project" : "CLAUDE_PROJECT_DIR") + " names " + places.project +
              ", which is not a directory");
}

}  // namespace

Result<Context> load_context(const Options& options, Surroundings surroundings) {
  Context context{surroundings.environment ? std::move(*surroundings.environment) : Environment::of_this_process()};
  BELAY_LET(request, request_for(options, context.environment, surroundings.directory));
  request.given = surroundings.settings;
  for (std::string& directory : surroundings.added_directories) {
    request.flags.push_back({"--add-dir", policy::key::kAdditionalDirectories, std::move(directory)});
  }
  BELAY_LET(loaded, policy::load_policy(request, context.environment, context.files));
  BELAY_TRY(require_project(options, loaded.places, context.files));
  context.policy = std::move(loaded);
  return context;
}

void say_warnings(const Options& options, const policy::Policy& policy) {
  if (options.quiet) return;
  for (const std::string& warning : policy.warnings) say(warning);
}

Result<policy::Places> load_places(const Options& options) {
  const Environment environment = Environment::of_this_process();
  const policy::RealFileSystem files;
  BELAY_LET(request, request_for(options, environment, std::nullopt));
  policy::Places places = policy::find_places(request, environment, files);
  BELAY_TRY(require_project(options, places, files));
  return places;
}

policy::Verdict with_secrets_masked(policy::Verdict verdict, const Environment& environment) {
  for (std::string* text : {&verdict.reason, &verdict.hint}) *text = mask_secrets(*text, environment);
  return verdict;
}

std::string session_id(const Environment& environment) {
  for (const std::string_view name : {"BELAY_SESSION_ID", "CLAUDE_CODE_SESSION_ID"}) {
    if (!environment.get(name).empty()) return std::string(environment.get(name));
  }
  // Process ids are used again, so the session's leader is told apart by when it started.
  const pid_t id = ::getsid(0);
  const auto leader = sandbox::read_process(id);
  return "terminal-" + std::to_string(id) + (leader ? "-" + std::to_string(leader->started) : "");
}

}  // namespace belay
