#include "runner/undo/rewind.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/fs/path.h"
#include "base/quantity.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/log_text.h"
#include "runner/cli/named_point.h"
#include "runner/cli/taking_back.h"
#include "runner/history/net_changes.h"
#include "runner/history/points.h"
#include "runner/report/changed_files.h"
#include "runner/terminal/console.h"
#include "runner/terminal/progress_line.h"

namespace belay {
namespace {

// Returns whether part of the span is out of reach.
bool say_gaps(const journal::Span& span) {
  const auto named = [](const journal::Run& run) { return "run " + run.id + " (" + abridged(run.command) + ")"; };
  for (const journal::Run& run : span.unrecorded) say(named(run) + " was not recorded, so whatever it changed stays");
  for (const journal::Run& run : span.begun_earlier) {
    say(named(run) + " began before that moment, so its changes stay; belay undo " + run.id + " takes them back");
  }
  for (const journal::Run& run : span.live) say(named(run) + " is still going; belay stop " + run.id + " ends it");
  for (const journal::Run& run : span.dropped) {
    say((run.dropped == journal::Dropped::All ? "" : "part of ") + named(run) + " has been dropped from the store");
  }
  return !span.live.empty() || !span.dropped.empty();
}

// In the words of undo.
std::string step_back(const journal::NetChange& change, const std::string& here) {
  using enum journal::NetKind;
  const auto shown = [&](const std::string& path) {
    return path_for_display(path, here) + (change.is_directory ? "/" : "");
  };
  if (change.kind != Renamed)
    return (change.kind == Created   ? "remove   "
            : change.kind == Removed ? "restore  "
                                     : "revert   ") +
           shown(change.path);
  return "rename   " + shown(change.path) + " -> " + shown(change.from) +
         (change.content_changed ? ", and revert it" : "");
}

// git's files are not named one by one.
std::vector<std::string> preview_rewind(const TakingBack& taking, const std::vector<journal::NetChange>& changes,
                                        const std::vector<journal::Leftover>& leftovers) {
  using enum journal::NetKind;
  const std::string& here = taking.places().current;
  const std::vector<std::string>& paths = taking.request().paths;
  std::set<std::string> left_alone;
  for (const journal::Leftover& leftover : leftovers) left_alone.insert(leftover.path);
  const auto goes_back = [&](const journal::NetChange& change) {
    const auto holds_it = [&](const std::string& path) {
      return is_within(change.path, path) || (!change.from.empty() && is_within(change.from, path));
    };
    return (paths.empty() || std::ranges::any_of(paths, holds_it)) && !left_alone.contains(change.path);
  };
  std::map<std::pair<std::string, journal::NetKind>, std::string> lines;
  for (const auto& [change, inside] : lines_for(changes, /*fold=*/true, goes_back)) {
    const std::string git(journal::git_directory_of(parent_path(change->path)));
    const auto is_in_git = [&](const std::string& path) { return is_within(path, git); };
    const bool is_new_object = change->kind == Created && is_within(change->path, git + "/objects");
    if (git.empty()) {
      lines[{change->path, change->kind}] = step_back(*change, here) + folded_files_text(inside);
    } else if (!is_new_object && std::ranges::none_of(left_alone, is_in_git)) {
      lines[{git, Modified}] = "revert   " + path_for_display(git, here) + "/";
    }
  }
  const auto texts = std::views::values(lines);
  return {texts.begin(), texts.end()};
}

int carry_out_rewind(const TakingBack& taking, const journal::Span& span, const std::string& point) {
  journal::Run run = taking.new_run(point);
  journal::RewindReport report;
  {
    ProgressLine line("rewinding");
    report =
        rewind(span, taking.request(), run, taking.recorder_options(), std::bind_front(&ProgressLine::update, &line));
  }
  taking.say_leftovers(report.leftovers, point);
  if (!run.changes.any() && run.exit == 0) say("nothing to rewind: all is as it was at " + point);
  return taking.conclude(run, report.steps, "Rewound");
}

}  // namespace

Result<int> rewind_command(const Options& options) {
  BELAY_LET(taking, TakingBack::begin(options, "rewind"));
  const policy::Places& places = taking.places();
  const std::string& point = options.operands.front();
  BELAY_LET(time, time_of_point(places, point));
  if (const uint64_t days = taking.days_kept();
      static_cast<uint64_t>((journal::current_time() - time) / kNanosecondsPerSecond / journal::kSecondsPerDay) >=
      days) {
    say("runs older than belay.undo.maxAgeDays (" + std::to_string(days) +
        ") may have left the history, and then stay");
  }
  BELAY_LET(span, journal::span_since(places, time));
  const bool has_gaps = say_gaps(span);
  // At the prompt the user decides, having read that.
  if (has_gaps && options.yes && !options.force) {
    say("nothing was changed; rewind to a later point, or leave out --yes to be asked about the rest");
    if (!options.dry_run) return kExitNotDone;
  }
  if (span.runs.empty()) {
    if (!has_gaps) say("nothing to rewind: no run has changed anything since " + point);
    return has_gaps ? kExitNotDone : 0;
  }

  // With nobody to decide, the conflicts need not be foreseen.
  std::vector<journal::Leftover> leftovers;
  if (!options.yes || options.dry_run) {
    BELAY_LET(foreseen, journal::foresee_leftovers(places.state, span, taking.request(), places.current));
    leftovers = std::move(foreseen);
    taking.say_leftovers(leftovers, point);
  }
  BELAY_LET(net, journal::net_changes_since(places, time));
  const std::string headline =
      "Rewinding " + count_text(span.runs.size(), "run") + ", to " + point + " (" + local_time_text(time) + ")";
  BELAY_LET(confirmed, taking.confirm(headline, preview_rewind(taking, net.changes, leftovers), "Rewind?"));
  if (!confirmed) return kExitRefused;
  if (options.dry_run) return has_gaps || !leftovers.empty() ? kExitNotDone : 0;
  return carry_out_rewind(taking, span, point);
}

}  // namespace belay
