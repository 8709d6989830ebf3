#include "runner/undo/undo.h"

#include <algorithm>

#include "runner/history/history.h"

namespace belay::journal {

Undo::Undo(const Recording& recording, const UndoRequest& request)
    : recording_(recording),
      request_(request),
      progress_(read_progress(recording.contents.folder())),
      present_(recording, progress_),
      plan_(plan_undo(recording, present_, request)) {}

bool Undo::has_steps() const { return std::ranges::any_of(plan_.steps, &Step::acts); }

bool Undo::still_holds() const {
  const UndoPlan fresh = plan_undo(recording_, CurrentTree(recording_, progress_), request_);
  return fresh.steps == plan_.steps && fresh.merged == plan_.merged && fresh.strays == plan_.strays;
}

std::vector<std::string> Undo::preview(const std::string& directory) const {
  return describe_steps(situation(), plan_, directory);
}

std::vector<Leftover> Undo::leftovers(const std::string& directory) const {
  return describe_leftovers(situation(), plan_, directory);
}

std::vector<std::string> Undo::problems(const std::string& directory) const {
  std::vector<std::string> lines;
  for (Leftover& leftover : leftovers(directory)) lines.push_back(std::move(leftover.text));
  return lines;
}

UndoReport Undo::apply(JournaledFs& editor, const OnStep& on_step) {
  return restore(recording_, plan_, progress_, present_, editor, on_step);
}

UndoReport Undo::carry_out(Run& run, RecorderOptions options, const OnStep& on_step) {
  run.undoes = {.run = recording_.run.id, .automatic = request_.is_rollback};
  options.writable = recording_.writable;
  options.append_only = recording_.append_only;
  // Somebody's later work may only go where it can be brought back.
  options.required = !plan_.strays.empty() || std::ranges::any_of(plan_.steps, [](const Step& step) {
    return step.merge || step.overridden != Problem::None;
  });
  return record_as_run(run, std::move(options), [&](JournaledFs& editor) {
    UndoReport report = apply(editor, on_step);
    const auto is_clean = [](const Step& step) { return step.problem == Problem::None; };
    run.undoes->whole = plan_.whole && report.failures.empty();
    const bool is_done = plan_.holds.empty() && std::ranges::all_of(plan_.steps, is_clean);
    run.exit = is_done && report.failures.empty() && !recording_.damaged ? 0 : 1;
    return report;
  });
}

UndoReport record_as_run(Run& run, RecorderOptions options, const std::function<UndoReport(JournaledFs&)>& work) {
  options.scratch.clear();
  options.warn = {};
  options.required_by = "an undo keeps the later work that it overrides";
  Recorder recorder(run, std::move(options));
  UndoReport report;
  {
    JournaledFs editor(recorder);
    report = work(editor);
  }
  for (std::string& line : recorder.finish()) report.notes.push_back("if this undo is undone: " + line);
  run.outcome = "exited";
  run.derived_only = false;
  if (const Status added = append_run(recorder.options().state, run); !added) {
    report.notes.push_back(added.error().message);
  }
  return report;
}

}  // namespace belay::journal
