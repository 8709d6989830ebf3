#include "runner/cli/taking_back.h"

#include <algorithm>
#include <ranges>

#include "base/fs/files.h"
#include "base/quantity.h"
#include "base/text.h"
#include "runner/cli/named_run.h"
#include "runner/context/context.h"
#include "runner/terminal/console.h"
#include "runner/terminal/prompt.h"
#include "sandbox/sandbox.h"

namespace belay {
namespace {

template <typename Lines>
std::vector<std::string> shortened(const Lines& lines, const Options& options) {
  constexpr size_t kMostShown = 40;
  std::vector<std::string> shown(lines.begin(), lines.end());
  if (options.dry_run || shown.size() <= kMostShown) return shown;
  shown[kMostShown] = "and " + std::to_string(shown.size() - kMostShown) + " more; --dry-run lists all";
  shown.resize(kMostShown + 1);
  return shown;
}

}  // namespace

Result<TakingBack> TakingBack::begin(const Options& options, std::string verb) {
  if (sandbox::inside_sandbox()) {
    return fail("belay " + verb + " does not work from inside a sandbox; run it yourself, outside");
  }
  TakingBack taking(options, std::move(verb));
  BELAY_LET(places, load_places(options));
  taking.places_ = places;
  taking.request_ = {.paths = named_paths(options, places), .force = options.force, .merge = options.merge};
  // Broken settings may be the very thing to undo, so the defaults stand in for them.
  const Result<Context> context = load_context(options);
  const policy::UndoSettings settings = context ? context->policy.undo : policy::UndoSettings();
  taking.days_kept_ = settings.max_age_days.value;
  taking.recorder_options_ = {
      .state = places.state, .max_bytes = settings.max_bytes.value, .max_file_bytes = settings.max_file_bytes.value};
  for (const policy::PathSetting& place : context ? context->policy.files.append_only : policy::PathList()) {
    taking.request_.append_only.push_back(real_path(place.path).value_or(place.path));
  }
  return taking;
}

std::string TakingBack::command(const std::string& operand, bool force, bool merge) const {
  std::string text = "belay " + verb_ + (force ? " --force " : " ") + (merge ? "--merge " : "") + shell_quote(operand);
  if (!options_->arguments.empty()) text += " --";
  for (const std::string& path : options_->arguments) text += " " + shell_quote(path);
  return text;
}

void TakingBack::say_leftovers(const std::vector<journal::Leftover>& leftovers, const std::string& operand) const {
  for (const std::string& line : shortened(leftovers | std::views::transform(&journal::Leftover::text), *options_))
    say(line);
  if (std::ranges::any_of(leftovers, &journal::Leftover::may_merge)) {
    say(command(operand, false, true) + " takes back only the run's lines");
  }
  if (!options_->force && std::ranges::any_of(leftovers, &journal::Leftover::yields_to_force)) {
    say("conflicts are left alone; " + command(operand, true, options_->merge) + " overrides them");
  }
}

Result<bool> TakingBack::confirm(const std::string& headline, const std::vector<std::string>& steps,
                                 const std::string& question) const {
  std::vector<std::string> lines{headline};
  for (const std::string& step : shortened(steps, *options_)) lines.push_back("  " + step);
  const bool must_ask = !options_->yes && !options_->dry_run;
  if (must_ask && prompt::has_terminal())
    return prompt::ask({.lines = lines, .question = question}) == prompt::Answer::Yes;
  if (options_->dry_run) lines.emplace_back("This was a dry run, so nothing has changed.");
  if (must_ask || options_->dry_run || !options_->quiet) print_lines(lines);
  if (must_ask) return fail("there is no terminal to ask on, so nothing was undone; pass --yes to go ahead");
  return true;
}

journal::Run TakingBack::new_run(const std::string& operand) const {
  return journal::new_run(places_, command(operand, options_->force, options_->merge), this_session().id);
}

int TakingBack::conclude(const journal::Run& run, const journal::UndoReport& report, const std::string& done) const {
  for (const std::string& line : report.notes) say(line);
  for (const std::string& line : report.failures) say(line);
  if (!report.failures.empty()) {
    say(count_text(report.failures.size(), "step") + " failed; mend the cause, then run " + run.command + " again");
  } else if (!options_->quiet && run.changes.any()) {
    const bool is_whole = run.exit == 0 && (!run.undoes || run.undoes->whole);
    print(done + (is_whole ? "." : " in part.") + " belay undo " + run.id + " takes this back.\n");
  }
  return run.exit.value_or(kExitNotDone);
}

}  // namespace belay
