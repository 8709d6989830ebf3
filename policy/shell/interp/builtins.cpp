// The table of builtins, and those that steer the flow.
#include "policy/shell/interp/builtins.h"

#include <array>

#include "base/text.h"

namespace belay::policy::shell {
namespace {

Outcome builtin_true(const Command&, World& world) { return world.succeed(); }
Outcome builtin_false(const Command&, World& world) { return world.fail(); }

Outcome status_in_argument(const Command& command, World& world) {
  if (command.arguments().empty() || !is_number(command.words[1].text)) return world.succeed_or_fail();
  return command.words[1].text == "0" ? world.succeed() : world.fail();
}

Outcome builtin_exit(const Command& command, World& world) {
  world.evaluator().exit_shell(status_in_argument(command, world));
  return {};
}

// Outside a function, `return` is an error and the script goes on.
Outcome builtin_return(const Command& command, World& world) {
  Evaluator& evaluator = world.evaluator();
  CallFrame* call = evaluator.scope().call;
  if (call == nullptr || !evaluator.scope().within.function) return world.fail();
  call->returned = evaluator.join(call->returned, status_in_argument(command, world));
  return {};
}

Outcome builtin_break(const Command& command, World& world) {
  LoopFrame* loop = world.evaluator().scope().loop;
  if (loop == nullptr) return world.succeed();
  int levels = command.arguments().empty() ? 1 : parse_number<int>(command.words[1].text).value_or(1);
  for (; levels > 1 && loop->outer != nullptr; --levels) loop = loop->outer;
  State& destination = command.words[0].text == "break" ? loop->broken : loop->continued;
  destination = world.evaluator().join(destination, world.state());
  return {};
}

Outcome run_in_this_shell(const Value& text, World& world) {
  const Evaluator::Nested scope(world.evaluator());
  scope->within.eval = true;
  return world.evaluator().run_text(text, world.state());
}

Outcome builtin_eval(const Command& command, World& world) {
  const std::span<const Value> words = command.arguments();
  const bool has_dashes = !words.empty() && words[0].text == "--";
  return run_in_this_shell(joined(words.subspan(has_dashes ? 1 : 0)), world);
}

Outcome builtin_alias(const Command& command, World& world) {
  for (const Value& definition : command.arguments()) {
    const size_t equals = definition.text.find('=');
    if (equals != std::string::npos && !world.evaluator().scope().within.elsewhere)
      world.evaluator().aliases()[definition.text.substr(0, equals)] = definition.text.substr(equals + 1);
  }
  return world.succeed_or_fail();
}

Outcome builtin_source(const Command& command, World& world) {
  if (command.arguments().empty()) return world.fail();
  const Value text = world.file(command.words[1]);
  const State before = world.state();
  if (text.text == kUnknown) {
    world.set_state(before.with_flag(Slot::HasSourced, true));
    return world.succeed_or_fail();
  }
  if (command.words.size() == 2) return run_in_this_shell(text, world);
  world.set_state(before.with(Slot::Positional, Content{Values(command.words.begin() + 2, command.words.end())}));
  return restored(run_in_this_shell(text, world), std::array{Slot::Positional}, before);
}

// A trap that is replaced could have run until then.
Outcome builtin_trap(const Command& command, World& world) {
  std::span<const Value> words = command.arguments();
  if (!words.empty() && words[0].text == "--") words = words.subspan(1);
  if (words.size() < 2 || is_one_of(words[0].text, "-p -l")) return world.succeed();
  const bool on_exit =
      std::ranges::any_of(words.subspan(1), [](const Value& signal) { return is_one_of(signal.text, "EXIT exit 0"); });
  const Slot slot = on_exit ? Slot::ExitTrap : Slot::SignalTrap;
  world.evaluator().run_traps(slot, world.state());
  return {words[0].text == "-" ? world.state().with_flag(slot, false) : world.state().with(slot, words[0]), {}};
}

Outcome builtin_command(const Command& command, World& world) {
  std::string letters;
  const std::span<const Value> words = skip_options(command, letters);
  if (words.empty()) return world.succeed();
  if (contains(letters, 'v') || contains(letters, 'V')) {
    const State found = world.evaluator().print(world.state(), {"/usr/bin/" + words[0].text + "\n"});
    return {found, world.state()};
  }
  return world.evaluator().run_wrapped(command, Values(words.begin(), words.end()), world);
}

Outcome builtin_exec(const Command& command, World& world) {
  std::string letters;
  const std::span<const Value> words = skip_options(command, letters, "a");
  if (words.empty()) return world.succeed();
  world.evaluator().exit_shell(world.evaluator().run_wrapped(command, Values(words.begin(), words.end()), world));
  return {};
}

struct NamedBuiltin {
  std::string_view name;
  Builtin run;
};

constexpr auto kBuiltins = std::to_array<NamedBuiltin>({
    {".", builtin_source},
    {":", builtin_true},
    {"[", builtin_test},
    {"alias", builtin_alias},
    {"break", builtin_break},
    {"builtin", builtin_command},
    {"cd", builtin_cd},
    {"command", builtin_command},
    {"continue", builtin_break},
    {"declare", builtin_declare},
    {"echo", builtin_echo},
    {"eval", builtin_eval},
    {"exec", builtin_exec},
    {"exit", builtin_exit},
    {"export", builtin_declare},
    {"false", builtin_false},
    {"getopts", builtin_getopts},
    {"let", builtin_let},
    {"local", builtin_declare},
    {"mapfile", builtin_mapfile},
    {"popd", builtin_popd},
    {"printf", builtin_printf},
    {"pushd", builtin_pushd},
    {"pwd", builtin_pwd},
    {"read", builtin_read},
    {"readarray", builtin_mapfile},
    {"readonly", builtin_declare},
    {"return", builtin_return},
    {"set", builtin_set},
    {"shift", builtin_shift},
    {"source", builtin_source},
    {"test", builtin_test},
    {"trap", builtin_trap},
    {"true", builtin_true},
    {"typeset", builtin_declare},
    {"unset", builtin_unset},
});
static_assert(std::ranges::is_sorted(kBuiltins, {}, &NamedBuiltin::name));

}  // namespace

Builtin find_builtin(std::string_view name) {
  if (name.starts_with("/usr/bin/") || name.starts_with("/bin/")) {
    name.remove_prefix(name.rfind('/') + 1);
    if (!is_one_of(name, "echo printf pwd test true false")) return nullptr;
  }
  const auto* found = std::ranges::lower_bound(kBuiltins, name, {}, &NamedBuiltin::name);
  return found != kBuiltins.end() && found->name == name ? found->run : nullptr;
}

std::span<const Value> skip_options(const Command& command, std::string& letters, std::string_view valued) {
  std::span<const Value> words = command.arguments();
  while (!words.empty() && words[0].text.size() > 1 && words[0].text[0] == '-') {
    const std::string_view option = std::string_view(words[0].text).substr(1);
    words = words.subspan(1);
    if (option == "-") break;
    const size_t with_value = std::min(option.find_first_of(valued), option.size());
    letters += option.substr(0, with_value + 1);
    if (with_value + 1 == option.size() && !words.empty()) words = words.subspan(1);
  }
  return words;
}

}  // namespace belay::policy::shell
