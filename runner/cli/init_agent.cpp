#include "runner/cli/init_agent.h"

#include <algorithm>

#include "base/fs/path.h"
#include "base/text.h"
#include "runner/agents/setup/coverage.h"
#include "runner/agents/setup/set_up_change.h"
#include "runner/cli/describe_change.h"
#include "runner/terminal/console.h"
#include "sandbox/sandbox.h"

namespace belay {
namespace {

void advise_on_agent(Agent agent, const policy::Places& places, const Environment& environment) {
  for (const std::string& gap : coverage_gaps(agent, places, environment)) say("not covered: " + gap);
  const std::string prefix = agent == Agent::Claude ? effective_shell_prefix(places, environment) : "";
  if (!prefix.empty() && base_name(prefix) != "belay") {
    say("CLAUDE_CODE_SHELL_PREFIX is taken by " + prefix +
        ", so the hook rewrites commands, which hides them from Claude Code's own rules");
  }
  if (agent == Agent::Codex) say("Codex runs commands without belay until you trust the new hooks with /hooks");
  say("`belay doctor " + std::string(agent_name(agent)) +
      "` checks the set-up; an agent that is running needs a restart");
}

}  // namespace

Status set_up_agent(const Options& options, const policy::Places& places) {
  const Environment environment = Environment::of_this_process();
  BELAY_LET(agent, parse_agent(options.operands.front()));
  BELAY_LET(files, set_up_files(agent, options.user, places, environment));
  // All are read first, so that one broken file leaves every other as it is.
  std::vector<SetUpChange> changes;
  for (const SetUpFile& file : files) {
    BELAY_LET(change, SetUpChange::plan(file, options.remove, places.state));
    if (change.after() != change.before()) changes.push_back(std::move(change));
  }
  if (options.remove) std::ranges::reverse(changes);
  if (changes.empty()) {
    print(printable(files.front().path) +
          (options.remove ? " has no hook of belay's\n" : " already has belay's hook\n"));
  }
  for (const SetUpChange& change : changes) {
    print(printable(change.path()) + "\n" + describe_change(change.before(), change.after()));
    if (options.dry_run) continue;
    if (sandbox::inside_sandbox())
      return fail("`belay init` changes no settings from inside a sandbox: run it yourself");
    BELAY_TRY(change.carry_out());
  }
  if (options.remove) return {};
  if (options.user) {
    say("`belay init` turns the guards on for one project; for all, list them as belay.guards in " +
        join_path(places.config, "settings.yaml"));
  }
  advise_on_agent(agent, places, environment);
  return {};
}

}  // namespace belay
