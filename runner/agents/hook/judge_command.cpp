#include "runner/agents/hook/judge_command.h"

#include "base/text.h"
#include "policy/rules/decide.h"
#include "runner/agents/hook/hand_over.h"
#include "runner/agents/shell/approvals.h"
#include "runner/agents/shell/tickets.h"
#include "runner/history/history.h"
#include "runner/terminal/console.h"
#include "runner/terminal/secrets.h"

namespace belay {
namespace {

using policy::Decision;
using policy::PermissionMode;
using policy::Verdict;

// Linux passes no longer argument to a program.
constexpr size_t kLongestCommand = (size_t{128} << 10) - 1;

HookAnswer too_long() {
  return {Decision::Deny,
          "belay: The command is too long: with its quoting it must stay under 128 KiB\n"
          "Write the text to a file with your file tool, or split the command."};
}

policy::Request request_for(const HookCall& call) {
  const HookRequest& hook = call.request;
  policy::Request request{.command = hook.command,
                          .directory = call.places().current,
                          .interactive = hook.can_ask(),
                          .no_sandbox = hook.no_sandbox || call.options.no_sandbox,
                          .mode = effective_mode(call.context.policy, hook.mode, true),
                          .from_agent = hook.event != HookRequest::Event::Permission};
  for (const policy::Value& field : hook.input.items) request.parameters.emplace_back(field.key, field.text);
  return request;
}

Verdict verdict_on(const policy::Request& request, const Context& context) {
  return policy::decide(request, context.policy, context.environment, context.files);
}

// No mode and no rule lets the model's own wish take a command out of the sandbox.
Verdict needing_a_yes(Verdict verdict, const HookCall& call) {
  const bool can_ask = call.request.can_ask() && call.request.mode != PermissionMode::DontAsk;
  verdict.decision = can_ask ? Decision::Ask : Decision::Deny;
  verdict.unanswered = !can_ask;
  verdict.code = "leaves-sandbox";
  verdict.reason = "The command asks to run outside the sandbox, with no undo";
  verdict.hint = "Only the user can approve that. Run it without dangerouslyDisableSandbox.";
  return verdict;
}

// Whether the agent's own mode and allow rules should decide, which belay knows only in part.
bool is_for_agent_to_permit(policy::Request request, const Verdict& verdict, const Context& context) {
  if (!verdict.sandboxed || verdict.critical) return false;
  if (verdict.decision == Decision::Allow) return request.mode == PermissionMode::Plan;
  if (verdict.decision == Decision::Deny && !verdict.unanswered) return false;
  request.mode = PermissionMode::BypassPermissions;
  return verdict_on(request, context).decision == Decision::Allow;
}

std::string message_for(const Verdict& verdict, const Environment& environment) {
  const auto shown = [&](const std::string& text) { return printable(mask_secret_values(text, environment)); };
  std::string message = "belay: " + shown(verdict.reason);
  if (!verdict.hint.empty()) message += "\n" + shown(verdict.hint);
  if (verdict.unanswered) {
    message +=
        "\nThis needs the user's approval, which cannot be asked for here. If the command is right as it is, "
        "ask the user to run it.";
  }
  return message;
}

// No run follows a denial, so the hook enters it in the history. Failing to do so changes nothing for the agent.
void record_denial(const HookCall& call, const std::string& command, Verdict verdict) {
  const Environment& environment = call.context.environment;
  journal::Run run = journal::new_run(call.places(), mask_secrets(command, environment), call.session());
  run.verdict = with_secrets_masked(std::move(verdict), environment);
  run.outcome = "refused";
  run.exit = kExitRefused;
  const Status recorded = journal::record_run(call.places().state, run, call.context.policy.undo);
  if (!recorded) say("this denial is not in the history: " + recorded.error().message);
}

}  // namespace

Result<HookAnswer> judge_command(const HookCall& call) {
  const HookRequest& hook = call.request;
  if (hook.command.size() > kLongestCommand) return too_long();
  if (ticket_marked_in(hook.command)) return HookAnswer{Decision::Deny, "belay: Only the hook may name a ticket"};
  BELAY_LET(hand_over, HandOver::for_call(call));
  policy::Request request = request_for(call);
  const std::optional<std::string> original = hand_over.command_in(hook.command);
  request.command = original.value_or(hook.command);
  request.confinable = hook.event != HookRequest::Event::BeforeShell || original || hook.in_agent_sandbox;

  const Verdict checked = verdict_on(request, call.context);
  const bool leaves_sandbox =
      hook.no_sandbox && !checked.sandboxed && !checked.excluded && call.context.policy.sandbox_enabled.value;
  const Verdict verdict =
      leaves_sandbox && checked.decision == Decision::Allow ? needing_a_yes(checked, call) : checked;
  const bool abstains = hand_over.keeps_text() && is_for_agent_to_permit(request, verdict, call.context);
  HookAnswer answer =
      abstains ? HookAnswer() : HookAnswer{verdict.decision, message_for(verdict, call.context.environment)};
  if (answer.decision == Decision::Deny) record_denial(call, request.command, verdict);
  if (answer.decision == Decision::Deny || hook.event != HookRequest::Event::BeforeTool) return answer;

  std::vector<std::string> grants;
  if (leaves_sandbox) grants.emplace_back("--no-sandbox");
  if (!abstains && checked.decision == Decision::Ask && !hand_over.is_confined_already()) {
    BELAY_LET(approval, issue_approval(call.places().state, request.command, checked));
    grants.push_back("--approval=" + approval);
  }
  BELAY_LET(text, hand_over.text_for(request.command, grants));
  if (text.size() > kLongestCommand) return too_long();
  if (text != hook.command || !hand_over.keeps_text()) answer.command = std::move(text);
  return answer;
}

}  // namespace belay
