#include "policy/shell/interp/world.h"

#include "base/fs/path.h"

namespace belay::policy::shell {
namespace {

// Set by bash itself, whatever the environment holds.
constexpr std::string_view kShellVariables =
    "RANDOM SRANDOM BASHPID PPID UID EUID SECONDS LINENO EPOCHSECONDS EPOCHREALTIME HOSTNAME HOSTTYPE OSTYPE MACHTYPE "
    "BASH_VERSION BASH_VERSINFO BASH_REMATCH PIPESTATUS FUNCNAME OPTARG OPTIND SHLVL _";

}  // namespace

bool World::next() {
  if (!choices_.next() || budget().is_spent()) return false;
  state_ = chosen_ = start_;
  variable_choices_ = 0;
  last_substitution_ = nullptr;
  vanished_ = 0;
  return true;
}

Content World::read(Slot slot) {
  const Contents* contents = state_.find(slot);
  if (contents == nullptr) return {.is_untouched = true};
  const size_t index = choose(contents->size());
  Content content = (*contents)[index];
  for (const Value& item : content.items) budget().spend_bytes(item.text.size());
  if (contents->size() > 1) {
    const bool is_unchanged = state_ == chosen_;
    state_ = state_.with(slot, content);
    if (is_unchanged) chosen_ = state_;
    variable_choices_ = variable_choices_ * 31 + index + 1;
  }
  return content;
}

Content World::read(std::string_view name) {
  if (name == "PWD") return {{directory()}};
  if (name == "OLDPWD" && state_.find(Slot::PreviousDirectory) != nullptr) return read(Slot::PreviousDirectory);
  const Scope& scope = evaluator_.scope();
  Content content = read(evaluator_.slot_of(name));
  const bool is_launch_value = content.is_untouched;
  if (is_launch_value) content = content_at_launch(name);
  if (content.shell_level == scope.shell_level || (is_launch_value && !content.is_exported)) return content;
  // sudo and login shells clear the environment, and then give these new values of the same kind.
  const bool got_through = content.shell_level >= scope.cleared_level || is_one_of(name, "HOME USER LOGNAME PATH");
  return content.is_exported && got_through ? content : Content();
}

Content World::content_at_launch(std::string_view name) {
  if (name == "IFS") return {{{" \t\n"}}};
  const Facts facts = is_one_of(name, "USER LOGNAME UID EUID SUDO_USER") ? kUserName : 0;
  if (const auto value = evaluator_.start().environment.find(name))
    return {.items = {{std::string(*value), facts}}, .is_exported = true};
  if (is_one_of(name, kShellVariables)) return {{{std::string(kUnknownName), facts}}};
  if (name == "BASH" || name == "SHELL") return {{{"/bin/bash"}}};
  if (!state_.may_be_set(Slot::HasSourced) || !is_name(name)) return {};
  const Slot slot = evaluator_.slot_of(name);
  const int level = evaluator_.scope().shell_level;
  state_ = state_.with_any_of(slot, {{.items = {{std::string(kUnknown)}}, .shell_level = level},
                                     {.items = {{"", kAfterFailure}}, .shell_level = level}});
  return read(slot);
}

Value World::directory() { return std::move(read(Slot::Directory).items.at(0)); }

const Function* World::function(std::string_view name) {
  return evaluator_.has_functions() ? read(function_key(name)).function : nullptr;
}

void World::assign(std::string_view name, Values items, bool exports) {
  const Slot slot = evaluator_.slot_of(name);
  const Contents* old = state_.find(slot);
  const bool is_untouched = old == nullptr || old->front().is_untouched;
  exports |= is_untouched ? evaluator_.start().environment.find(name).has_value() : old->front().is_exported;
  for (Value& item : items) {
    item.facts &= ~kOnlySubstitution;
    if (has_wildcards(item.text)) item.facts |= kListed;
  }
  state_ = state_.with(
      slot, Content{.items = std::move(items), .is_exported = exports, .shell_level = evaluator_.scope().shell_level});
}

Values World::parameter(std::string_view name) {
  if (name == "?") return {{std::string(evaluator_.last_status())}};
  if (name == "@") return read(Slot::Positional).items;
  if (name != "0") return read(name).items;
  Values items = read(Slot::ShellName).items;
  return items.empty() ? Values{{"bash"}} : items;
}

void World::set_parameter(std::string_view name, Values items) {
  if (name != "@") return assign(name, std::move(items));
  state_ = state_.with(Slot::Positional, Content{std::move(items)});
}

std::optional<Value> World::home_of(std::string_view user) {
  const Start& start = evaluator_.start();
  const std::string own_home = normalize_path(start.environment.get("HOME"));
  if (base_name(own_home) == user) return Value{own_home};
  constexpr size_t kLookUpSteps = 1000;
  budget().spend(kLookUpSteps);
  const auto home = budget().is_spent() ? std::nullopt : start.files.home_of(std::string(user));
  return home ? std::optional<Value>({*home, kNamedHome}) : std::nullopt;
}

bool World::has_selection() const {
  const Contents* selection = state_.find(Slot::Selection);
  return selection != nullptr && selection->size() == 1;
}

void World::note_unused(const Word& word) {
  evaluator_.in_dead_code([&] { expand_text(word, *this); });
}

Value World::variable(std::string_view name) {
  Content content = read(name);
  return content.items.empty() ? Value() : std::move(content.items[0]);
}

Value World::one_of(const Values* texts) {
  if (texts == nullptr || texts->empty()) return {std::string(kUnknown)};
  const Value& text = (*texts)[choose(texts->size())];
  budget().spend_bytes(text.text.size());
  return text;
}

Value World::file(const Value& path) {
  if (is_one_of(path.text, "- /dev/stdin /dev/fd/0")) return input();
  const auto& files = evaluator_.files();
  const auto found = files.empty() ? files.end() : files.find(locate(path.text, directory().text));
  return one_of(found == files.end() ? nullptr : &found->second);
}

const std::vector<Printed>& World::printed_by(const Expansion& substitution) {
  const auto [entry, is_new] = substitutions_.try_emplace({&substitution, variable_choices_});
  if (is_new) entry->second = evaluator_.run_substitution(substitution.commands, state_, substitution.prefix != '>');
  return entry->second;
}

Value World::substitute(const Expansion& substitution) {
  const std::vector<Printed>& printed = printed_by(substitution);
  last_substitution_ = &printed[choose(printed.size())];
  Value value = last_substitution_->value;
  value.text.resize(value.text.find_last_not_of('\n') + 1);
  value.facts |= kFromSubstitution;
  if (value.text.empty()) value.facts |= printed.size() > 1 ? kEmptySubstitution | kAfterFailure : kEmptySubstitution;
  return value;
}

Value World::substitute_process(const Expansion& substitution) {
  Values texts;
  for (const Printed& printed : printed_by(substitution)) {
    if (!printed.value.text.empty()) texts.push_back(printed.value);
  }
  std::string path = "/dev/fd/" + std::to_string(63 + evaluator_.files().size());
  evaluator_.files()[path] = std::move(texts);
  return {std::move(path)};
}

Outcome World::outcome_of_assignments() const {
  if (last_substitution_ == nullptr) return succeed();
  return {last_substitution_->when_ok ? state_ : State(), last_substitution_->when_failed ? state_ : State()};
}

}  // namespace belay::policy::shell
