#include <algorithm>

#include "base/quantity.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/context/context.h"
#include "runner/history/jobs.h"
#include "runner/terminal/console.h"
#include "sandbox/sandbox.h"

namespace belay {
namespace {

// Narrows `jobs` to the one that RUN names, or else to this project's only one. Returns why it could not.
std::optional<std::string> choose_job(std::vector<journal::RunningJob>& jobs, const Options& options,
                                      const policy::Places& places) {
  const bool named = !options.operands.empty();
  const std::string name = named ? options.operands.front() : "";
  std::erase_if(jobs, [&](const journal::RunningJob& job) {
    return named ? name.empty() || !job.run.id.starts_with(name) : job.run.project != places.project;
  });
  if (jobs.size() == 1) return std::nullopt;
  return (jobs.empty() ? "no job is" : count_text(jobs.size(), "job") + " are") + " running " +
         (named ? "with an id that starts with '" + name + "'" : "in " + places.project) +
         "; `belay jobs` lists them, and `belay stop RUN` ends one";
}

}  // namespace

Result<int> stop_command(const Options& options) {
  if (sandbox::inside_sandbox()) return fail("jobs cannot be stopped from inside a run; `kill` reaches the session's");
  if (options.all && !options.operands.empty()) return fail("give stop either --all or a run's id");
  BELAY_LET(places, load_places(options));
  std::vector<journal::RunningJob> jobs = journal::running_jobs(places.state);
  if (const auto why_not = options.all ? std::nullopt : choose_job(jobs, options, places)) {
    say(*why_not);
    return kExitNotDone;
  }
  std::vector<sandbox::LiveJob> chosen;
  chosen.reserve(jobs.size());
  for (const journal::RunningJob& job : jobs) chosen.push_back(job.live);
  const std::vector<sandbox::LiveJob> left = sandbox::stop_jobs(std::move(chosen));
  for (const auto& [run, live] : jobs) {
    if (std::ranges::count(left, live.launcher, &sandbox::LiveJob::launcher) > 0) {
      say(run.id + " has not ended; `kill -9 " + std::to_string(live.launcher) +
          "` ends it without closing its journal");
    } else if (!options.quiet) {
      say("stopped " + run.id + ": " + abridged(run.command));
    }
  }
  return left.empty() ? 0 : kExitNotDone;
}

}  // namespace belay
