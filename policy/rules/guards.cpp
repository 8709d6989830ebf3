#include "policy/rules/guards.h"

#include "base/text.h"
#include "policy/guards/finder.h"
#include "policy/rules/bash_pattern.h"
#include "policy/rules/spelling.h"

namespace belay::policy {
namespace {

class GuardCheck {
 public:
  explicit GuardCheck(const Subject& subject) : subject_(subject) {}

  std::optional<Grounds> run() {
    LossFinder finder(subject_.policy.guards);
    for (const auto* commands : {&subject_.analysis.commands, &subject_.analysis.elsewhere}) {
      for (const shell::Command& command : *commands) {
        const FoundLoss hit = finder.examine(command);
        if (hit.loss == nullptr || (!hit.is_in_input && has_exact_rule(command.node))) continue;
        return is_allowed(trim(subject_.request.command)) ? std::nullopt : std::optional(describe(hit, command));
      }
    }
    return std::nullopt;
  }

 private:
  bool is_allowed(std::string_view text) const {
    return std::ranges::any_of(subject_.policy.permissions.allow, [&](const PermissionRule& rule) {
      return rule.tool == "Bash" && is_exact_pattern(pattern_of(rule)) && pattern_of(rule) == text;
    });
  }

  // Whether a rule spells out the part of the command line that holds `node`.
  bool has_exact_rule(const shell::Node* node) {
    if (!answered_) {
      answered_.emplace();
      const auto has_rule = [&](const std::string& spelling) { return is_allowed(spelling); };
      for (const shell::Command& command : subject_.analysis.commands) {
        if (!is_written_directly(command)) continue;
        const PlainCommand plain = plain_command(command);
        // xargs adds words that the shorter spellings do not show.
        if (plain.from_xargs ? has_rule(plain.spellings[0]) : std::ranges::any_of(plain.spellings, has_rule))
          answered_->insert(command.node);
      }
    }
    return answered_->contains(node);
  }

  // It quotes the command as written, since a variable may hold a password.
  static Grounds describe(const FoundLoss& hit, const shell::Command& command) {
    const std::string written =
        command.node != nullptr ? std::string(command.node->source) : shell::joined(command.words).text;
    const std::string& what = hit.statement.empty() ? written : hit.statement;
    return {"guard",
            "`" + excerpt(what) + "` would " + std::string(hit.loss->what) + ". Safer: " + std::string(hit.loss->safer),
            "Undo cannot bring this back, so the " + std::string(hit.loss->guard) +
                " guard asks. The user can approve it, or add the exact command to permissions.allow."};
  }

  const Subject& subject_;
  std::optional<std::set<const shell::Node*>> answered_;
};

}  // namespace

std::optional<Grounds> find_guard_objection(const Subject& subject) {
  return subject.policy.guards.empty() ? std::nullopt : GuardCheck(subject).run();
}

}  // namespace belay::policy
