#include "runner/run/approval.h"

#include <algorithm>

#include "base/quantity.h"
#include "base/text.h"
#include "runner/run/folder_contents.h"
#include "runner/run/prompt_timeouts.h"
#include "runner/terminal/held_signals.h"
#include "runner/terminal/prompt.h"
#include "runner/terminal/secrets.h"

namespace belay {
namespace {

using policy::Decision;
using policy::Verdict;

constexpr size_t kMostCommandLines = 20;
constexpr size_t kMostCommandBytes = 2000;
constexpr const char* kNoTerminal = "denied because it needs approval, and there is no terminal to ask on";
constexpr std::chrono::minutes kTimeToOfferRetry{2};

void add_command_lines(std::vector<std::string>& lines, std::string_view command) {
  size_t shown = 0;
  size_t count = 0;
  for (const std::string_view line : split(command.substr(0, kMostCommandBytes), '\n')) {
    if (count == kMostCommandLines) break;
    lines.push_back((count++ == 0 ? "  $ " : "    ") + std::string(line));
    shown = std::min(shown + line.size() + 1, kMostCommandBytes);
  }
  if (shown < command.size())
    lines.push_back("    and " + count_text(command.size() - shown, "more byte") + ", not shown");
}

prompt::Question question_about(const Job& job, const Verdict& verdict) {
  prompt::Question question{.lines = {verdict.reason}, .question = "Run it?"};
  add_command_lines(question.lines, mask_for_approval(job.command, job.context.environment));
  for (const std::string& line : prompt::describe_contents(verdict.targets)) question.lines.push_back("  " + line);
  if (!verdict.hint.empty()) question.lines.push_back("  " + verdict.hint);
  if (!verdict.sandboxed) question.question = "Run it unsandboxed, with no undo?";
  if (verdict.timeout_seconds) {
    question.time_limit = job.options.prompt_timeout.value_or(std::chrono::seconds(*verdict.timeout_seconds));
  }
  return question;
}

prompt::TimeoutCount timeouts_of(const Job& job) {
  return {job.policy().places.state, session_id(job.context.environment)};
}

Approval ask_on_terminal(const Job& job, const prompt::Question& question) {
  // Ctrl-C must not end belay before the refusal is in the history and the report.
  const prompt::HeldSignals signals;
  switch (prompt::ask(question)) {
    case prompt::Answer::Yes: timeouts_of(job).reset(); return Approval::given();
    case prompt::Answer::No: timeouts_of(job).reset(); return Approval::refused("denied at the prompt");
    case prompt::Answer::TimedOut:
      timeouts_of(job).add_timeout();
      return Approval::refused("denied because the prompt timed out");
    case prompt::Answer::NoTerminal: return Approval::refused(kNoTerminal);
    case prompt::Answer::Cancelled: break;
  }
  return {.signal = signals.take(), .refusal = {"the prompt was interrupted"}};
}

Approval ask_whoever_can_answer(const Job& job, const Verdict& verdict) {
  if (const auto answer = job.caller.answer(verdict)) return *answer;
  if (verdict.decision == Decision::Deny) return Approval::refused(kNoTerminal);
  if (verdict.timeout_seconds && timeouts_of(job).nobody_is_there()) {
    return Approval::refused(
        "denied at once because three prompts in a row timed out; a new BELAY_SESSION_ID starts afresh");
  }
  return ask_on_terminal(job, question_about(job, verdict));
}

}  // namespace

Approval seek_approval(const Job& job, const Verdict& verdict) {
  if (verdict.decision == Decision::Allow) return {.granted = true};
  Approval approval;
  if (verdict.decision == Decision::Ask || verdict.unanswered) approval = ask_whoever_can_answer(job, verdict);
  if (approval.granted) return approval;

  std::vector<std::string> lines{"refused: " + verdict.reason};
  for (const std::string& why : approval.refusal) lines.push_back("  " + why);
  if (!verdict.hint.empty()) lines.push_back("  " + verdict.hint);
  return {.signal = approval.signal, .refusal = std::move(lines)};
}

Approval offer_retry(const Job& job, const Verdict& unsandboxed, const std::string& first_changes) {
  if (timeouts_of(job).nobody_is_there()) return {};
  prompt::Question question{.lines = {"the command failed after the sandbox blocked it"},
                            .question = "Retry it unsandboxed, with no undo?",
                            .time_limit = job.options.prompt_timeout.value_or(kTimeToOfferRetry)};
  add_command_lines(question.lines, mask_for_approval(job.command, job.context.environment));
  if (unsandboxed.critical) question.lines.push_back("  " + unsandboxed.reason);
  if (!first_changes.empty()) question.lines.push_back("  " + first_changes);
  return ask_on_terminal(job, question);
}

proxy::User user_of_proxy(const Job& job) {
  using enum policy::PermissionMode;
  const policy::PermissionMode mode = effective_mode(job.policy(), std::nullopt, true);
  const bool mode_asks = mode == Default || mode == AcceptEdits || mode == Plan;
  if (!mode_asks || job.options.no_prompt || job.policy().network.strict_allowlist.value || !prompt::has_terminal())
    return {.warn = say};
  const auto ask = [time_limit = job.options.prompt_timeout](const policy::Destination& destination, int cancel_fd) {
    const prompt::Question question{
        .lines = {"The command wants to connect to " + destination.text() + ", which is not in allowedDomains."},
        .question = "Allow it for this run?",
        .time_limit = time_limit,
        .cancel_fd = cancel_fd};
    return prompt::ask(question) == prompt::Answer::Yes;
  };
  return {ask, say};
}

}  // namespace belay
