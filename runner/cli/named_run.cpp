#include "runner/cli/named_run.h"

#include "base/environment.h"
#include "base/fs/files.h"
#include "base/fs/path.h"
#include "runner/context/context.h"
#include "runner/history/history.h"
#include "runner/terminal/console.h"

namespace belay {
namespace {

Result<std::unique_ptr<journal::Recording>> open_chosen_run(const Options& options, const policy::Places& places,
                                                            journal::Purpose purpose) {
  if (options.operands.empty()) {
    const std::vector<std::string> paths = named_paths(options, places);
    auto last = journal::open_last_changes(places, this_session(), purpose, paths);
    // Where no run has changed the paths, the last one stands in, and the caller finds them unchanged.
    const bool is_settled = last || paths.empty() || last.error().code != journal::kNoRun;
    return is_settled ? std::move(last) : journal::open_last_changes(places, this_session(), purpose);
  }
  Result<journal::Run> run = journal::find_run(places, options.operands.front());
  if (!run && status_of(options.operands.front())) run.error().message += ", and a path goes after --";
  return run ? journal::open_changes(places.state, *run) : fail(run.error());
}

// Its directories may have been removed.
std::string resolve_existing_part(const std::string& path) {
  if (std::optional<std::string> resolved = real_path(path)) return *resolved;
  return path == "/" ? path : join_path(resolve_existing_part(std::string(parent_path(path))), base_name(path));
}

}  // namespace

journal::Session this_session() {
  const std::string id = session_id(Environment::of_this_process());
  return {id, id != session_id(Environment())};
}

Result<std::unique_ptr<journal::Recording>> open_named_run(const Options& options, const policy::Places& places,
                                                           journal::Purpose purpose) {
  BELAY_LET(recording, open_chosen_run(options, places, purpose));
  const journal::Run& run = recording->run;
  if (recording->damaged) {
    say("the journal of run " + run.id +
        " is damaged, so some of its changes are unknown; the files that it kept are in " +
        recording->contents.folder().path());
  } else if (run.outcome == journal::kKilled) {
    say("belay was killed during run " + run.id + ", so later changes to the same files may count as that run's");
  }
  return std::move(recording);
}

std::vector<std::string> named_paths(const Options& options, const policy::Places& places) {
  std::vector<std::string> paths;
  for (const std::string& argument : options.arguments) {
    const std::string path = absolute_path(argument, places.current);
    paths.push_back(join_path(resolve_existing_part(std::string(parent_path(path))), base_name(path)));
  }
  return paths;
}

}  // namespace belay
