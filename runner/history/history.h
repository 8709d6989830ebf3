// The list of runs, one JSON object a line. `state` is belay's state directory throughout.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "runner/journal/store/run.h"

namespace belay::policy {
struct UndoSettings;
}

namespace belay::journal {

// Adds a run that has ended or was refused, and now and then trims the store to the settings' bounds. Sets the run's
// end time if it has none. `notes` gets lines to say, of runs that the store had to drop. Call it with no other thread
// running.
Status record_run(const std::string& state, Run& run, const policy::UndoSettings& settings,
                  std::vector<std::string>* notes = nullptr);

// The same, with no trimming.
Status append_run(const std::string& state, Run& run);

// Outcomes of runs that have a journal but have not reached the history.
inline constexpr std::string_view kRunning = "running";
inline constexpr std::string_view kKilled = "killed";

// Every project's runs, oldest first. Damaged lines are skipped, and counted in `damaged`.
Result<std::vector<Run>> read_history(const std::string& state, size_t* damaged = nullptr);
// The same, but the current project's runs follow its folder if that has been renamed.
Result<std::vector<Run>> read_history(const policy::Places& places, size_t* damaged = nullptr);

// The one run whose id starts with `prefix`.
Result<Run> find_run(std::vector<Run> runs, std::string_view prefix);
Result<Run> find_run(const policy::Places& places, std::string_view prefix);

// A run as its journal tells of it, with one of those two outcomes.
std::optional<Run> unrecorded_run(const std::string& state, const std::string& id);

// Drops the entries that ended before `cutoff`, and returns how many went. If the file is too long, the oldest runs
// that changed nothing go too, and the others' commands are cut short. Only one process may do this at a time.
Result<uint64_t> trim_history(const std::string& state, int64_t cutoff);

}  // namespace belay::journal
