#include "runner/run/attempt.h"

#include <algorithm>
#include <csignal>
#include <memory>

#include "base/fs/path.h"
#include "base/quantity.h"
#include "runner/history/jobs.h"
#include "runner/proxy/proxy.h"
#include "runner/report/hidden_programs.h"
#include "runner/report/names.h"
#include "runner/run/approval.h"
#include "runner/run/command_words.h"
#include "runner/run/hindrances.h"
#include "runner/run/remarks.h"
#include "runner/run/run_plan.h"
#include "runner/terminal/held_signals.h"
#include "runner/undo/roll_back.h"
#include "sandbox/sandbox.h"

namespace belay {
namespace {

using sandbox::Ending;

constexpr int64_t kLongestScript = 60 * kNanosecondsPerSecond;

Exit exit_of(const sandbox::Outcome& outcome) {
  switch (outcome.ending) {
    case Ending::Signalled: return Exit::by_signal(outcome.code);
    case Ending::TimedOut: return {kExitTimedOut};
    case Ending::NotFound: return {kExitNotFound};
    case Ending::NotExecutable: return {kExitRefused};
    case Ending::Exited: break;
  }
  // A command that cleans up and exits 0 has still not done its job.
  return outcome.code == 0 && outcome.cancelled_by != 0 ? Exit::by_signal(outcome.cancelled_by) : Exit{outcome.code};
}

std::string outcome_word(Ending ending, Exit exit) {
  if (ending == Ending::TimedOut) return "timeout";
  if (ending == Ending::NotFound || ending == Ending::NotExecutable) return "failed";
  return exit.signal != 0 ? "signalled" : "exited";
}

class Launch : public std::enable_shared_from_this<Launch> {
 public:
  Launch(const Job& job, Report& report, SourcedPlan sourced)
      : job_(job),
        policy_(job.policy()),
        report_(report),
        run_(report.run),
        sourced_(std::move(sourced)),
        recorder_(run_, recorder_options(job, sourced_)),
        witness_(job, job.keeps_changes() ? &recorder_ : nullptr, sourced_.plan) {}

  Result<Attempt> run(bool may_remove_repository) {
    for (const std::string& note : sourced_.notes) job_.advise(note);
    witness_.on_block = block_announcer(job_, sourced_);
    proxy::Proxy gateway(policy_, job_.context.environment, user_of_proxy(job_));
    sandbox::JobPlan listing = journal::job_plan(policy_, run_, job_.options.keep_jobs);
    if (job_.options.dry_run) listing.kind = "dry run " + run_.id;  // It must not reach the session's servers.
    const auto outcome = sandbox::run(sourced_.plan, witness_, &gateway, listing);
    // A second Ctrl-C must not cut a rollback short.
    const prompt::HeldSignals signals;
    // Even after a failure of belay's own, the command may have been blocked and have changed files.
    const std::vector<proxy::Refusal> refusals = gateway.finish();
    report_.connections = gateway.connections();
    for (const std::string& line : recorder_.finish()) say(line);
    if (recorder_.recording() != nullptr && (job_.options.report || job_.options.summary || job_.options.dry_run))
      report_.changed = journal::net_changes(*recorder_.recording());
    const bool wrecked = !may_remove_repository && destroyed_repository();
    if (outcome) note_outcome(*outcome);
    if (may_hide_programs(sourced_.plan)) note_what_was_hidden(outcome);
    explain_hindrances(job_, sourced_, witness_, refusals, wrecked ? sourced_.repository : std::vector<std::string>(),
                       report_);
    say_hindrances(job_, witness_, report_);
    Attempt attempt = conclude(outcome.value_or(sandbox::Outcome{.code = kExitFailed}), wrecked);
    if (!outcome) return fail(outcome.error());
    const int late_signal = signals.take();
    return late_signal != 0 ? Attempt{Exit::by_signal(late_signal)} : attempt;
  }

 private:
  void note_outcome(const sandbox::Outcome& outcome) {
    const Exit exit = exit_of(outcome);
    run_.backend = backend_name(outcome.backend);
    run_.outcome = outcome_word(outcome.ending, exit);
    if (!outcome.watched || !job_.keeps_changes()) run_.undo_complete = false;
    report_.audited = policy_.network.mode.value == policy::NetworkMode::Audit &&
                      sourced_.plan.network.mode == sandbox::Network::Proxy;
  }

  void note_what_was_hidden(const Result<sandbox::Outcome>& outcome) {
    const Exit exit = outcome ? exit_of(*outcome) : Exit{kExitFailed};
    if (exit.status == 0 || exit.signal != 0) return;
    const auto wanted = outcome ? CommandWords(job_).programs() : std::vector{sourced_.plan.directory};
    for (const sandbox::Block& block : find_hidden_programs(sourced_.plan, wanted, exit.status == kExitNotFound))
      witness_.blocks.add(block);
  }

  Attempt conclude(const sandbox::Outcome& outcome, bool wrecked) {
    Exit exit = exit_of(outcome);
    say_how_it_ended(job_, sourced_.plan, outcome, exit.status);
    say_what_the_audit_found(report_);
    const bool was_blocked = !report_.hindrances.empty() || witness_.blocks.overflowed();
    const bool failed_by_itself = outcome.ending == Ending::Exited && outcome.code != 0 && outcome.cancelled_by == 0;
    const bool must_fail =
        wrecked || witness_.hindered_git || ((was_blocked || witness_.refused_change) && policy_.fail_on_blocked.value);
    if (exit.status == 0 && must_fail) {
      exit = {kExitRefused};
      if (!wrecked && !witness_.hindered_git)
        say("the command succeeded, but something was blocked (" + describe(policy_.fail_on_blocked.origin) + ")");
    }
    if (job_.options.dry_run) return end_dry_run(exit);
    if (wrecked) {
      roll_back("the command destroyed the repository in " + policy_.places.repository + " without approval");
      return {exit};
    }
    const bool changes_stand = settle_changes(exit, failed_by_itself);
    Attempt attempt{exit, (failed_by_itself || witness_.hindered_git) && exit.signal == 0 && was_blocked &&
                              !policy_.fail_on_blocked.value && (changes_stand || report_.rolled_back)};
    const bool has_changes = changes_stand && run_.changes.any();
    if (attempt.failed_on_block && (has_changes || witness_.temp_names.added_any()))
      attempt.take_back = [self = shared_from_this(), has_changes] { return self->take_back(has_changes); };
    attempt.left_traces =
        witness_.temp_names.changed_older() || std::ranges::any_of(report_.connections, &proxy::Connection::allowed);
    return attempt;
  }

  bool take_back(bool has_changes) {
    const std::string temp(sourced_.plan.environment.get("TMPDIR"));
    return (!has_changes || roll_back("the first attempt was blocked")) &&
           witness_.temp_names.move_aside(temp.empty() ? "/tmp" : temp, ".belay-" + run_.id);
  }

  // Returns whether they stand.
  bool settle_changes(Exit exit, bool failed_by_itself) {
    const auto& hindered = witness_.hindered_git;
    if (hindered && (hindered->git.moves_work_tree() || !failed_by_itself)) {
      const std::string what = "git could not change " + path_for_display(hindered->target, policy_.places.project);
      if (hindered->git.moves_work_tree() && run_.changes.any() && is_about(*hindered)) {
        roll_back(what);
        return false;
      }
      const bool can_undo = hindered->git.moves_work_tree() && run_.changes.any();
      say(what + ", so it may be half done" + (can_undo ? "; `belay undo " + run_.id + "` takes the run back" : ""));
    }
    if (policy_.undo.on_failure.value && exit.status != 0 && run_.changes.any()) {
      roll_back("the command failed (" + describe(policy_.undo.on_failure.origin) + ")");
      return false;
    }
    if (recorder_.recording() != nullptr) say_what_was_lost(job_, *recorder_.recording(), witness_);
    return true;
  }

  // A long run may be a session or a server, with far more in it than the git command that it happened to start.
  bool is_about(const HinderedGit& hindered) const {
    const int64_t recently = journal::current_time() - kLongestScript;
    return run_.started > recently ||
           (hindered.time > recently && std::ranges::count(CommandWords(job_).programs(), hindered.git.name) > 0);
  }

  Attempt end_dry_run(Exit exit) {
    if (run_.backend.empty() && !run_.changes.any()) return {exit};
    say_dry_run_changes(report_);
    if (!run_.changes.any()) return {exit};
    if (!restore()) {
      say("the dry run was only partly rolled back");
      return {Exit{kExitFailed}};
    }
    say("nothing was kept; `belay diff " + run_.id + "` shows the changes in full");
    return {exit};
  }

  bool destroyed_repository() const {
    const auto is_destroyed = [&](const std::string& path) { return recorder_.destroyed_repository(path); };
    return std::ranges::any_of(sourced_.repository, is_destroyed);
  }

  bool restore() {
    const prompt::HeldSignals signals;
    const Status restored = journal::roll_back(recorder_);
    if (!restored) say(restored.error().message);
    return report_.rolled_back = restored && run_.undo_complete;
  }

  bool roll_back(const std::string& why) {
    const std::string line =
        why + (restore() ? ", so the run's changes were rolled back" : ", and the run was only partly rolled back");
    say(line);
    annotate(github::Severity::Error, line);
    return report_.rolled_back;
  }

  const Job& job_;
  const policy::Policy& policy_;
  Report& report_;
  journal::Run& run_;
  SourcedPlan sourced_;
  journal::Recorder recorder_;
  Witness witness_;
};

}  // namespace

Result<Attempt> launch(const Job& job, Report& report, bool may_remove_repository) {
  BELAY_LET(sourced, plan_for(job, report.run.verdict->sandboxed, may_remove_repository));
  return std::make_shared<Launch>(job, report, std::move(sourced))->run(may_remove_repository);
}

}  // namespace belay
