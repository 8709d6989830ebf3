#include "runner/history/jobs.h"

#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/log_text.h"
#include "runner/context/context.h"
#include "runner/terminal/console.h"
#include "sandbox/sandbox.h"

namespace belay {
namespace {

std::string jobs_as_table(const std::vector<journal::RunningJob>& jobs, const policy::Places& places) {
  const auto row = [&](std::string id, std::string time, const std::string& command) {
    id.resize(jobs.front().run.id.size() + 2, ' ');
    time.resize(local_time_text(0).size() + 2, ' ');
    return id + time + printable(command) + "\n";
  };
  std::string table = row("RUN", "STARTED", "COMMAND");
  for (const auto& [run, live] : jobs) {
    const std::string project = run.project == places.project ? "" : run.project + ": ";
    table += row(run.id, local_time_text(run.started), project + abridged(run.command));
  }
  return table;
}

}  // namespace

Result<int> jobs_command(const Options& options) {
  if (sandbox::inside_sandbox()) return fail("jobs cannot be listed from inside a run; `ps` shows the session's");
  BELAY_LET(places, load_places(options));
  const std::vector<journal::RunningJob> jobs = journal::running_jobs(places.state);
  if (options.json) {
    JsonWriter json;
    journal::write_jobs(json, jobs);
    BELAY_TRY(print_checked(json.text() + "\n"));
  } else if (!jobs.empty()) {
    BELAY_TRY(print_checked(jobs_as_table(jobs, places)));
  } else if (!options.quiet) {
    say("no jobs are running");
  }
  return 0;
}

}  // namespace belay
