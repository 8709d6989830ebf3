#include "runner/run/run_attempts.h"

#include "policy/rules/decide.h"
#include "runner/history/history.h"
#include "runner/run/approval.h"
#include "runner/terminal/prompt.h"
#include "runner/terminal/secrets.h"
#include "sandbox/sandbox.h"

namespace belay {
namespace {

// What the first attempt read from a pipe or a file is gone, and a second would run on the rest.
bool input_can_be_given_again() {
  struct stat status;
  return ::fstat(STDIN_FILENO, &status) == 0 && S_ISCHR(status.st_mode);
}

// Takes one job through its attempts. Each is a run of its own in the history.
class RunAttempts {
 public:
  RunAttempts(const Job& job, Report& report)
      : job_(job),
        policy_(job.policy()),
        report_(report),
        run_(report.run),
        request_{.command = job.options.command ? job.command : "",
                 .arguments = job.options.arguments,
                 .directory = policy_.places.current,
                 .interactive = !job.options.no_prompt && prompt::has_terminal(),
                 .no_sandbox = job.options.no_sandbox} {}

  Result<Exit> follow() {
    start_run();
    auto attempt = check_and_launch();
    if (!attempt && attempt.error().code == sandbox::kUnavailable && !policy_.fail_if_unavailable.value) {
      say(attempt.error().message);
      request_.confinable = false;
      attempt = check_and_launch();
    }
    record(attempt);
    if (attempt && attempt->failed_on_block) attempt = retry_unsandboxed(std::move(*attempt));
    if (!attempt) return fail(attempt.error());
    return attempt->exit;
  }

 private:
  void start_run() {
    const Environment& environment = job_.context.environment;
    report_ = {journal::new_run(policy_.places, mask_secrets(job_.command, environment), session_id(environment))};
    run_.dry_run = job_.options.dry_run;
  }

  policy::Verdict verdict() const {
    const Context& context = job_.context;
    return with_secrets_masked(decide(request_, policy_, context.environment, context.files), context.environment);
  }

  Result<Attempt> check_and_launch() {
    run_.verdict = verdict();
    if (job_.options.dry_run && !run_.verdict->sandboxed && run_.verdict->decision != policy::Decision::Deny)
      return fail("--dry-run needs the sandbox, and this command would run outside it (" + why_unconfined() + ")");
    const Approval approval = seek_approval(job_, *run_.verdict);
    if (!approval.granted) return refuse(approval);
    if (run_.verdict->unanswered) run_.verdict->decision = policy::Decision::Ask;  // An agent or a hook answered.
    // A variable switched the prompt off.
    if (run_.verdict->critical && !approval.by_a_person) say(run_.verdict->reason);
    say_how_it_runs();
    return launch(job_, report_, approval.by_a_person && run_.verdict->removes_repository);
  }

  Attempt refuse(const Approval& approval) {
    for (const std::string& line : approval.refusal) say(line);
    annotate(github::Severity::Error, approval.refusal.front());
    run_.outcome = "refused";
    return {approval.signal != 0 ? Exit::by_signal(approval.signal) : Exit{kExitRefused}};
  }

  std::string why_unconfined() const {
    if (!request_.confinable) return describe(policy_.fail_if_unavailable.origin);
    if (!policy_.sandbox_enabled.value) return describe(policy_.sandbox_enabled.origin);
    return run_.verdict->excluded ? "excludedCommands" : "--no-sandbox";
  }

  void say_how_it_runs() const {
    if (run_.verdict->sandboxed) {
      const policy::Switch& lock = policy_.strict.value ? policy_.strict : policy_.allow_unsandboxed_commands;
      if (request_.no_sandbox) say("--no-sandbox is ignored (" + describe(lock.origin) + ")");
      return;
    }
    const std::string line = "running unconfined, without the sandbox or undo (" + why_unconfined() + ")";
    const bool has_sandbox = request_.confinable && policy_.sandbox_enabled.value;
    has_sandbox ? job_.advise(line) : say(line);
  }

  Result<Attempt> retry_unsandboxed(Attempt first) {
    if (!request_.interactive || !input_can_be_given_again()) return first;
    request_.no_sandbox = true;
    const policy::Verdict unsandboxed = verdict();
    if (unsandboxed.sandboxed || unsandboxed.decision == policy::Decision::Deny) return first;
    const char* first_changes = !run_.undo_complete ? "what the first attempt changed cannot all be rolled back"
                                : first.left_traces ? "only the project's files are rolled back first: what it sent, "
                                                      "or added to older files in /tmp, happens twice"
                                : first.take_back   ? "what the first attempt changed is rolled back first"
                                                    : "";
    const Approval approval = offer_retry(job_, unsandboxed, first_changes);
    if (!approval.granted) return approval.signal != 0 ? Attempt{Exit::by_signal(approval.signal)} : first;

    const bool promised = run_.undo_complete;
    if (first.take_back && !std::exchange(first.take_back, nullptr)() && promised) {
      say("not retried, so that nothing happens twice");
      return first;
    }

    auto blocked = std::move(run_.blocked);
    start_run();
    run_.verdict = unsandboxed;
    auto second = launch(job_, report_, /*may_remove_repository=*/false);
    record(second);
    run_.blocked = std::move(blocked);  // For the report.
    return second;
  }

  void record(const Result<Attempt>& attempt) {
    if (!attempt) run_.outcome = "failed";
    run_.exit = attempt ? attempt->exit.status : kExitFailed;
    // Inside another belay the history is out of reach, and the outer one keeps the record.
    if (sandbox::inside_sandbox()) return;
    std::vector<std::string> dropped;
    const Status recorded = journal::record_run(policy_.places.state, run_, policy_.undo, &dropped);
    for (const std::string& line : dropped) say(line);
    if (!recorded) job_.advise("this run is not in the history: " + recorded.error().message);
  }

  const Job& job_;
  const policy::Policy& policy_;
  Report& report_;
  journal::Run& run_;
  policy::Request request_;
};

// Turning undo off overrides what needs it only from a higher scope.
Status require_consistent(const policy::UndoSettings& undo) {
  for (const policy::Switch* need : {&undo.on_failure, &undo.required}) {
    if (undo.enabled.value || !need->value || need->origin.scope < undo.enabled.origin.scope) continue;
    return fail(describe(need->origin) + " needs undo, which " + describe(undo.enabled.origin) +
                " turns off; drop one of the two");
  }
  return {};
}

}  // namespace

Result<Exit> run_job(const Job& job, Report& report) {
  if (!job.options.dry_run) BELAY_TRY(require_consistent(job.policy().undo));
  if (job.options.dry_run && sandbox::inside_sandbox())
    return fail("--dry-run cannot take changes back inside another belay; run it outside");
  return RunAttempts(job, report).follow();
}

}  // namespace belay
