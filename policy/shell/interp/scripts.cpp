// Code that runs somewhere else than it stands: subshells, other shells, functions, eval and traps.
#include "policy/shell/interp/world.h"
#include "policy/shell/syntax/parser.h"

namespace belay::policy::shell {
namespace {

void add_printed(std::vector<Printed>& all, const State& state, bool Printed::* status) {
  if (!state) return;
  Values values = values_in(state, Slot::Output);
  if (!state.is_set(Slot::Output)) values.emplace_back();
  for (Value& value : values) {
    auto same = std::ranges::find_if(all, [&](const Printed& old) { return old.value.text == value.text; });
    if (same == all.end()) same = all.insert(same, {std::move(value)});
    (*same).*status = true;
  }
}

size_t count_calls(const CallFrame* frame, const Function& function) {
  size_t count = 0;
  for (; frame != nullptr; frame = frame->caller) count += frame->function == &function ? 1 : 0;
  return count;
}

}  // namespace

// Only the exit status and the output get out.
template <typename Body>
Outcome Evaluator::in_subshell(const State& state, Body body) {
  ShellFrame shell;
  CallFrame call{.caller = scope_.call};
  const Nested scope(*this);
  scope->shell = &shell;
  scope->call = &call;
  scope->loop = nullptr;
  exit_shell(body(state.with_flag(Slot::ExitTrap, false).with_flag(Slot::SignalTrap, false)));
  exit_shell(call.returned);
  const State trapped = shell.trapped;
  run_traps(Slot::SignalTrap, trapped);
  run_traps(Slot::ExitTrap, trapped);
  const auto outside = [&](const State& inside) { return inside ? state.with_slot_of(Slot::Output, inside) : inside; };
  const State ok = outside(shell.exited.ok);
  return {ok, shell.exited.failed == shell.exited.ok ? ok : outside(shell.exited.failed)};
}

void Evaluator::exit_shell(const Outcome& outcome) {
  ShellFrame& shell = *scope_.shell;
  for (const State* state : {&outcome.ok, &outcome.failed}) {
    if (state->may_be_set(Slot::ExitTrap) || state->may_be_set(Slot::SignalTrap))
      shell.trapped = join(shell.trapped, *state);
  }
  const auto output_only = [](const State& earlier, const State& state) {
    return earlier && state ? earlier.with_slot_of(Slot::Output, state) : state;
  };
  shell.exited =
      join(shell.exited, {output_only(shell.exited.ok, outcome.ok), output_only(shell.exited.failed, outcome.failed)});
}

void Evaluator::run_traps(Slot slot, const State& state) {
  for (const Value& text : values_in(state, slot)) {
    const Nested scope(*this);
    scope->within.eval = true;
    scope->is_output_read = false;
    in_subshell(state, [&](const State& inside) { return run_text(text, inside); });
  }
}

Outcome Evaluator::run_subshell(std::span<const Node> nodes, const State& state) {
  return in_subshell(state, [&](const State& inside) { return run_list(nodes, inside); });
}

Outcome Evaluator::run_in_background(const Node& node, const State& state) {
  return {either(in_subshell(state, [&](const State& inside) { return run_in_foreground(node, inside); })), {}};
}

std::vector<Printed> Evaluator::run_substitution(const List& commands, const State& state, bool reads_output) {
  const Nested scope(*this);
  scope->within.substitution = true;
  scope->is_output_read = reads_output;
  scope->in_condition = false;
  const std::string_view status = last_status_;
  const Outcome outcome =
      run_subshell(commands, state.with_flag(Slot::Output, false).with_flag(Slot::ExitsOnError, false));
  last_status_ = status;
  std::vector<Printed> printed;
  add_printed(printed, outcome.ok, &Printed::when_ok);
  add_printed(printed, outcome.failed, &Printed::when_failed);
  if (printed.empty()) printed.push_back({{std::string(kUnknown)}, true, true});
  return printed;
}

Outcome Evaluator::run_text(const Value& text, const State& state, bool extended_patterns) {
  constexpr size_t kBytesPerParseStep = 4;
  budget_.spend(1 + text.text.size() / kBytesPerParseStep);
  if (budget_.is_spent()) return {state, state};
  const Script& script = *result_.scripts.emplace_back(parse(text.text, extended_patterns));
  if (script.error && script.error->is_limit) budget_.spend_all();
  if (script.error) note_unreadable(script.text);
  const Nested scope(*this);
  scope->script_facts =
      text.facts & (kFromVariable | kEmptyVariable | kEmptySubstitution | kAfterFailure | kListed | kSomeListed);
  const Outcome outcome = run_list(script.commands, state);
  return script.error ? Outcome{{}, either(outcome)} : outcome;
}

Outcome Evaluator::run_launch(const Command& wrapper, Launch launch, const State& state) {
  const Nested scope(*this);
  if (++scope->wrappers > kMaxNesting) budget_.spend_all();
  const Budget::Level level(budget_);
  for (const Value& word : launch.words) budget_.spend_bytes(2 * sizeof(Value) + word.text.size());
  if (budget_.is_spent() || (launch.words.empty() && !launch.script)) return {state, state};
  scope->in_condition = false;
  scope->within.elsewhere |= launch.is_elsewhere;
  if (!launch.keeps_input) scope->input = nullptr;
  ++scope->shell_level;
  if (launch.clears_environment) scope->cleared_level = scope->shell_level;
  return in_subshell(state, [&](const State& outside) {
    const State inside = prepare_launch(launch, wrapper, outside);
    if (launch.script) {
      scope_.within.inline_script = true;
      scope_.within.dash_c = launch.is_dash_c;
      return run_text(*launch.script, inside, launch.extended_patterns);
    }
    Outcome outcome;
    World world(*this, inside);
    do {
      Command command{wrapper.node, launch.words, launch.variables, {}, world.directory()};
      command.is_wrapped = true;
      outcome = join(outcome, run_command(std::move(command), world, true));
    } while (world.next());
    return outcome;
  });
}

State Evaluator::prepare_launch(const Launch& launch, const Command& wrapper, State state) {
  World world(*this, state);
  for (const std::string& name : launch.unset_variables) world.assign(name, {});
  for (const Command::Variable& variable : launch.variables) world.assign(variable.name, {variable.value}, true);
  state = world.state();
  if (launch.directory) state = state.with(Slot::Directory, enter(*launch.directory, wrapper.directory));
  if (!launch.script) return state;
  const auto arguments = launch.words.begin() + (launch.words.empty() ? 0 : 1);
  return state.with(Slot::ShellName, Content{Values(launch.words.begin(), arguments)})
      .with(Slot::Positional, Content{Values(arguments, launch.words.end())})
      .with_flag(Slot::ExitsOnError, launch.exits_on_error)
      .with_flag(Slot::ExitsOnUnset, launch.exits_on_unset)
      .with_flag(Slot::NoWildcards, false)
      .with_flag(Slot::DirectoryStack, false);
}

Outcome Evaluator::define_function(const Function& function, const State& state) {
  defined_functions_.emplace_back(&function, scope_.within);
  const Content content{.function = &function, .shell_level = scope_.shell_level};
  return {state.with(slot_of(function_key(function.name)), content), {}};
}

Outcome Evaluator::call_function(const Function& function, Values arguments, const State& state) {
  // Two levels of a recursion show what it does.
  if (count_calls(scope_.call, function) >= 2) return {state, state};
  called_functions_.insert(&function);
  CallFrame frame{.function = &function, .caller = scope_.call, .locals = {Slot::Positional}};
  const Nested scope(*this);
  scope->call = &frame;
  scope->loop = nullptr;
  scope->within.function = true;
  const Outcome outcome = run_list(function.body, state.with(Slot::Positional, Content{std::move(arguments)}));
  return restored(join(outcome, frame.returned), frame.locals, state);
}

// Whether a shell expands aliases depends on how it was started, so the command counts both ways.
void Evaluator::run_alias(const Command& command, const State& state) {
  auto alias = aliases_.extract(command.words[0].text);  // An alias does not expand inside itself.
  if (!alias) return;
  const Nested scope(*this);
  scope->within.eval = true;
  const Values arguments(command.words.begin() + 1, command.words.end());
  in_subshell(state, [&](const State& inside) {
    return run_text({alias.mapped() + " \"$@\""}, inside.with(Slot::Positional, Content{arguments}));
  });
  aliases_.insert(std::move(alias));
}

void Evaluator::run_unused_functions() {
  // Not a range-based loop: a body may define more.
  for (size_t next = 0; next < defined_functions_.size() && !budget_.is_spent();) {
    const auto [function, within] = defined_functions_[next++];
    if (called_functions_.contains(function)) continue;
    const Nested scope(*this);
    scope->within = within;
    scope->within.unused_function = true;
    const Function& unused = *function;
    in_subshell(launch_state().with_flag(Slot::HasSourced, true),
                [&](const State& inside) { return call_function(unused, {{std::string(kUnknown)}}, inside); });
  }
}

}  // namespace belay::policy::shell
