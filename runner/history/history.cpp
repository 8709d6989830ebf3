#include "runner/history/history.h"

#include <algorithm>

#include "base/fs/files.h"
#include "runner/history/garbage.h"
#include "runner/history/line_file.h"
#include "runner/history/project.h"
#include "runner/history/usage.h"
#include "runner/journal/store/json_fields.h"
#include "runner/journal/store/layout.h"
#include "runner/journal/store/records.h"

namespace belay::journal {
namespace {

constexpr size_t kLongestHistory = 32 << 20;
constexpr size_t kHistorySlack = kLongestHistory / 4;

// Returns whether the history is due for a trim.
Result<bool> append_entry(const std::string& state, Run& run) {
  if (run.ended == 0 && run.outcome != kKilled) run.ended = current_time();
  if (state.empty()) return no_state_directory();
  const std::string line = run_json(run);
  BELAY_LET(before, append_line(history_path(state), line));
  const auto size = static_cast<size_t>(before.st_size);
  const size_t new_size = size + line.size() + 1;
  const bool first_today = before.st_mtime / kSecondsPerDay < run.ended / kNanosecondsPerSecond / kSecondsPerDay;
  // Not after every run: one that cannot be cut down must not be tried again and again.
  return first_today || (new_size >= kLongestHistory && size / kHistorySlack != new_size / kHistorySlack);
}

void compare_with_store(const std::string& state, std::vector<Run>& runs) {
  std::set<std::string> names = names_of_runs(state);
  for (Run& run : runs) {
    const bool kept = names.erase(run.id) > 0;
    if (names.erase(run.id + kThinnedSuffix) > 0) run.dropped = Dropped::Rebuildable;
    if (!kept && (run.changes.any() || run.outcome == kKilled)) run.dropped = Dropped::All;
  }
  for (const std::string& id : names) {
    if (std::optional<Run> run = unrecorded_run(state, id)) runs.push_back(std::move(*run));
  }
}

}  // namespace

Status append_run(const std::string& state, Run& run) {
  BELAY_TRY(append_entry(state, run));
  if (run.kept_bytes > 0) add_to_usage(state, static_cast<int64_t>(run.kept_bytes));
  return {};
}

Status record_run(const std::string& state, Run& run, const policy::UndoSettings& settings,
                  std::vector<std::string>* notes) {
  BELAY_LET(due, append_entry(state, run));
  const Bounds bounds{settings.max_age_days.value, std::max<uint64_t>(settings.max_bytes.value, 1), true};
  const bool too_large =
      run.kept_bytes > 0 && add_to_usage(state, static_cast<int64_t>(run.kept_bytes)).is_over(bounds.max_bytes);
  if (too_large || due) {
    collect_garbage_aside(state, bounds, due ? std::optional(settings.max_cache_bytes.value) : std::nullopt);
  }
  if (notes != nullptr && (run.kept_bytes > 0 || due)) *notes = take_notes(state);
  return {};
}

std::optional<Run> unrecorded_run(const std::string& state, const std::string& id) {
  std::optional<Preamble> preamble =
      decode_preamble(read_file(join_path(run_path(state, id), kJournalFile)).value_or(""));
  if (!preamble || preamble->run.id != id) return std::nullopt;
  const Result<RunFolder> folder = RunFolder::open(state, id);
  preamble->run.outcome = !folder && folder.error().code == EWOULDBLOCK ? kRunning : kKilled;
  return std::move(preamble->run);
}

Result<std::vector<Run>> read_history(const std::string& state, size_t* damaged) {
  if (state.empty()) return no_state_directory();
  BELAY_LET(text, read_lines(history_path(state)));
  std::vector<Run> runs;
  for (const std::string_view line : split(text, '\n')) {
    if (std::optional<Run> run = parse_run(last_object_of(line))) {
      runs.push_back(std::move(*run));
    } else if (!line.empty() && damaged != nullptr) {
      ++*damaged;
    }
  }
  compare_with_store(state, runs);
  std::ranges::stable_sort(runs, {}, &Run::started);
  return runs;
}

Result<std::vector<Run>> read_history(const policy::Places& places, size_t* damaged) {
  BELAY_LET(runs, read_history(places.state, damaged));
  RenamedProjects renamed(places);
  // Twice, since an old run that changed nothing learns its project's identity from one that has a journal.
  for (Run& run : runs) {
    if (run.changes.any()) renamed.follow(run);
  }
  for (Run& run : runs) {
    if (!run.changes.any()) renamed.follow(run);
  }
  return std::move(runs);
}

Result<Run> find_run(std::vector<Run> runs, std::string_view prefix) {
  std::erase_if(runs, [&](const Run& run) { return prefix.empty() || !run.id.starts_with(prefix); });
  if (runs.empty()) return fail("there is no run " + shell_quote(prefix) + "; belay log lists the runs");
  if (runs.front().id != runs.back().id) {
    return fail("more than one run starts with " + shell_quote(prefix) + "; give more of its id");
  }
  return std::move(runs.back());
}

Result<Run> find_run(const policy::Places& places, std::string_view prefix) {
  BELAY_LET(runs, read_history(places));
  return find_run(std::move(runs), prefix);
}

Result<uint64_t> trim_history(const std::string& state, int64_t cutoff) {
  constexpr size_t kShortCommand = 500;
  const auto status = status_of(history_path(state));
  int64_t excess = status && status->st_size >= off_t{kLongestHistory} ? status->st_size - off_t{3 * kHistorySlack} : 0;
  uint64_t dropped = 0;
  BELAY_TRY(rewrite_lines(history_path(state), [&](std::string_view line) {
    std::optional<Run> run = parse_run(last_object_of(line));
    const bool expired = run && std::max(run->started, run->ended) < cutoff;
    if (!expired && excess <= 0) return std::string(line);
    std::string shorter;
    if (!expired && run && (run->changes.any() || run->outcome == kKilled)) {
      if (run->command.size() > kShortCommand) run->command.replace(kShortCommand, std::string::npos, "...");
      shorter = run_json(*run);
    }
    dropped += shorter.empty() ? 1U : 0U;
    excess -= std::ssize(line) - std::ssize(shorter);
    return shorter;
  }));
  return dropped;
}

}  // namespace belay::journal
