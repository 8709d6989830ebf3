#include "runner/agents/shell/answers.h"

#include <regex.h>
#include <sys/wait.h>

#include "base/json/writer.h"
#include "policy/rules/decide.h"
#include "runner/agents/run_program.h"
#include "runner/agents/shell/approvals.h"
#include "runner/context/context.h"
#include "runner/terminal/console.h"
#include "sandbox/sandbox.h"

namespace belay {
namespace {

bool matcher_selects_bash(const std::string& matcher) {
  if (matcher.empty() || matcher == "*") return true;
  regex_t pattern;
  if (::regcomp(&pattern, ("^(" + matcher + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool matches = ::regexec(&pattern, "Bash", 0, nullptr, 0) == 0;
  ::regfree(&pattern);
  return matches;
}

bool condition_holds(const std::string& condition, const Context& context, const std::string& command) {
  if (condition.empty()) return true;
  const size_t open = condition.ends_with(')') ? condition.find('(') : std::string::npos;
  policy::PermissionRule rule{.text = condition, .tool = condition.substr(0, open)};
  if (open != std::string::npos) rule.specifier = condition.substr(open + 1, condition.size() - open - 2);
  const policy::Request request{.command = command, .directory = context.policy.places.current};
  return rule.tool == "Bash" && matches_rule(rule, request, context.policy, context.environment, context.files);
}

std::string permission_request(const Context& context, const std::string& command, const policy::Verdict& verdict,
                               policy::PermissionMode mode) {
  JsonWriter json;
  json.begin_object().field("session_id", session_id(context.environment)).field("transcript_path", "");
  json.field("cwd", context.policy.places.current).field("permission_mode", mode_name(mode));
  json.field("hook_event_name", "PermissionRequest").field("tool_name", "Bash");
  json.key("tool_input").begin_object().field("command", command);
  if (!verdict.sandboxed && context.policy.sandbox_enabled.value) json.field("dangerouslyDisableSandbox", true);
  json.end_object().key("belay_verdict").raw(verdict_json(verdict));
  return json.end_object().text() + "\n";
}

std::optional<Approval> read_hook_answer(const ProgramOutput& output, const policy::PermissionHook& hook,
                                         const std::string& command) {
  // For this event, status 2 means no decision whatever was printed.
  if (!WIFEXITED(output.wait_status) || WEXITSTATUS(output.wait_status) == 2) return std::nullopt;
  const auto document = policy::parse_json(output.text, "hook");
  const policy::Value* specific = document ? document->find("hookSpecificOutput") : nullptr;
  const policy::Value* decision = specific ? specific->find("decision") : nullptr;
  if (decision == nullptr) return std::nullopt;

  const std::string who = "a PermissionRequest hook in " + hook.origin.source;
  if (decision->find_string("behavior") == "deny") {
    return Approval::refused("refused by " + who + ": " +
                             std::string(decision->find_string("message").value_or("denied")));
  }
  if (decision->find_string("behavior") != "allow") return std::nullopt;
  const policy::Value* update = decision->find("updatedInput");
  if (const auto other = update ? update->find_string("command") : std::nullopt; other && *other != command) {
    return Approval::refused(who + " approved another command in this one's place: " + std::string(*other));
  }
  return Approval::given();
}

std::vector<std::string> hook_words(const policy::PermissionHook& hook, const std::string& project) {
  if (!hook.arguments) return {"/bin/bash", "-c", hook.command};
  std::vector<std::string> words = *hook.arguments;
  words.insert(words.begin(), hook.command);
  // No shell is there to expand it.
  constexpr std::string_view kPlaceholder = "${CLAUDE_PROJECT_DIR}";
  for (std::string& word : words) {
    const size_t at = word.find(kPlaceholder);
    if (at != std::string::npos) word.replace(at, kPlaceholder.size(), project);
  }
  return words;
}

// Every hook that applies is asked, and one refusal wins.
std::optional<Approval> ask_permission_hooks(const Context& context, const std::string& command,
                                             const policy::Verdict& verdict) {
  const policy::PermissionMode mode = effective_mode(context.policy, std::nullopt, !verdict.unanswered);
  if (verdict.unanswered && verdict.critical && mode == policy::PermissionMode::Auto) return std::nullopt;
  Environment environment = context.environment;
  environment.set("CLAUDE_PROJECT_DIR", context.policy.places.project);

  std::optional<Approval> answer;
  for (const policy::PermissionHook& hook : context.policy.permissions.hooks) {
    if (!matcher_selects_bash(hook.matcher) || !condition_holds(hook.condition, context, command)) continue;
    const auto output = run_program(hook_words(hook, context.policy.places.project), environment,
                                    permission_request(context, command, verdict, mode), hook.timeout);
    if (!output) {
      say("no answer from the PermissionRequest hook in " + hook.origin.source + ": " + output.error().message);
    } else if (auto given = read_hook_answer(*output, hook, command); given && (!answer || answer->granted)) {
      answer = std::move(given);
    }
  }
  return answer;
}

}  // namespace

std::optional<Approval> answer_from_agent(const Options& options, const Context& context, const std::string& command,
                                          const policy::Verdict& verdict) {
  if (options.approval) {
    const Status redeemed = redeem_approval(context.policy.places.state, *options.approval, command, verdict);
    if (redeemed) return Approval::given();
    say(redeemed.error().message);
  }
  // Inside a sandbox, the command itself could have supplied the hook.
  if (context.policy.permissions.hooks.empty() || sandbox::inside_sandbox()) return std::nullopt;
  return ask_permission_hooks(context, command, verdict);
}

}  // namespace belay
