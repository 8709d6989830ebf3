#include "runner/undo/undo.h"

#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/log_text.h"
#include "runner/cli/named_run.h"
#include "runner/cli/taking_back.h"
#include "runner/terminal/console.h"
#include "runner/terminal/progress_line.h"

namespace belay {
namespace {

int carry_out_undo(const TakingBack& taking, journal::Undo& undo, const journal::Run& target) {
  journal::Run run = taking.new_run(target.id);
  if (run.project != target.project)
    run.top = journal::Anchor::of(target.moved_to.empty() ? target.top.path : target.moved_to);
  run.project = target.project;
  journal::UndoReport report;
  {
    ProgressLine line("undoing");
    report = undo.carry_out(run, taking.recorder_options(), std::bind_front(&ProgressLine::update, &line));
  }
  return taking.conclude(run, report, "Undone");
}

}  // namespace

Result<int> undo_command(const Options& options) {
  BELAY_LET(taking, TakingBack::begin(options, "undo"));
  const auto opened = open_named_run(options, taking.places(), journal::Purpose::Undo);
  if (!opened && opened.error().code != journal::kNoRun) return fail(opened.error());
  if (!opened) {
    say("nothing to undo: " + opened.error().message);
    return kExitNotDone;
  }
  const journal::Recording& recording = **opened;
  const journal::Run& run = recording.run;
  journal::UndoRequest request = taking.request();
  request.run_is_named = !options.operands.empty();
  for (const std::string& path : request.paths) {
    if (changed_any_of(*recording.changes, {path})) continue;
    return fail("run " + run.id + " changed nothing at " + path + "; belay log -- " + shell_quote(path) +
                " lists the runs that did");
  }

  journal::Undo undo(recording, request);
  const std::string& here = taking.places().current;
  const std::vector<journal::Leftover> leftovers = undo.leftovers(here);
  taking.say_leftovers(leftovers, run.id);
  if (!run.undo_complete && leftovers.empty()) say("not all that run " + run.id + " changed was kept");
  const int expected = leftovers.empty() && !recording.damaged ? 0 : kExitNotDone;
  if (undo.has_steps()) {
    const std::string headline =
        "Undoing run " + run.id + " of " + local_time_text(run.started) + ": " + abridged(run.command);
    BELAY_LET(confirmed, taking.confirm(headline, undo.preview(here), "Undo it?"));
    if (!confirmed) return kExitRefused;
    // The question may have stood open for a long time.
    if (!options.yes && !options.dry_run && !undo.still_holds()) {
      return fail("files have changed while the question was open, so nothing was undone; run belay undo again");
    }
  } else {
    if (expected == 0) say("nothing to undo: all is as it was before run " + run.id);
    if (expected != 0 || !undo.resumes()) return expected;
  }
  return options.dry_run ? expected : carry_out_undo(taking, undo, run);
}

}  // namespace belay
