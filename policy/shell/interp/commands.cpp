// Simple commands: expanding one, listing it, and handing it to a function, a builtin or a program.
#include "policy/shell/interp/builtins.h"
#include "policy/shell/interp/redirects.h"

namespace belay::policy::shell {
namespace {

// Assignments in front of a command come after its words are expanded, and last only while it runs.
Command expand_command(const Node& node, World& world) {
  const auto& simple = std::get<SimpleCommand>(node.form);
  Command command{.node = &node, .directory = world.directory()};
  command.words.reserve(simple.words.size());
  const bool declares = !simple.words.empty() && is_declaration(simple.words[0].bare());
  for (const Word& word : simple.words)
    declares ? expand_declaration(word, world, command.words) : expand_word(word, world, command.words);
  command.vanished = world.vanished();
  command.redirects = expand_redirections(node.redirections, world);
  for (const Assignment& assignment : simple.assignments) {
    Value value = perform_assignment(assignment, world);
    value.written = assignment.source;
    if (!command.words.empty()) world.assign(assignment.name, {value}, true);
    command.variables.push_back({assignment.name, std::move(value)});
  }
  return command;
}

std::vector<Slot> temporary_variables(const Command& command, Evaluator& evaluator) {
  std::vector<Slot> slots;
  if (command.words.empty()) return slots;
  for (const Command::Variable& variable : command.variables) slots.push_back(evaluator.slot_of(variable.name));
  return slots;
}

// $(< file) prints the file.
Outcome run_bare_redirections(const Command& command, World& world) {
  if (command.redirects[0].kind == Redirection::Kind::Read)
    world.set_state(world.evaluator().print_unknown(world.state()));
  return world.succeed_or_fail();
}

// A script that the command has just written, and now runs by its path.
std::optional<Launch> written_script(const Command& command, World& world) {
  if (!contains(command.words[0].text, '/')) return std::nullopt;
  Value text = world.file(command.words[0]);
  const std::string_view first_line = std::string_view(text.text).substr(0, text.text.find('\n'));
  const bool names_a_shell = first_line.ends_with("sh") || contains(first_line, "sh -");
  if (text.text == kUnknown || (first_line.starts_with("#!") && !names_a_shell)) return std::nullopt;
  const bool exits_on_error = first_line.starts_with("#!") && contains(first_line, " -e");
  return Launch{.words = command.words, .script = std::move(text), .exits_on_error = exits_on_error};
}

}  // namespace

Outcome Evaluator::run_simple(const Node& node, const State& state) {
  std::vector<Outcome> outcomes;
  bool is_unchanged = true;
  World world(*this, state);
  do {
    Command command = expand_command(node, world);
    const std::vector<Slot> temporary = temporary_variables(command, *this);
    const Outcome& outcome = outcomes.emplace_back(restored(run_command(std::move(command), world), temporary, state));
    is_unchanged &=
        world.leaves_unchanged(outcome) && static_cast<bool>(outcome.failed) == static_cast<bool>(outcomes[0].failed);
  } while (world.next());
  // Most commands change nothing, and joining their worlds would only rebuild `state`.
  if (is_unchanged) return {state, outcomes[0].failed ? state : State()};
  Outcome all;
  for (const Outcome& outcome : outcomes) all = join(all, outcome);
  return all;
}

Outcome Evaluator::run_command(Command command, World& world, bool skips_functions) {
  const Function* function = command.words.empty() || skips_functions ? nullptr : world.function(command.words[0].text);
  command.calls_function = function != nullptr;
  // The list may grow while this command runs, so it goes in last, into the place kept for it.
  const size_t place = result_.commands.size();
  result_.commands.emplace_back();
  Outcome outcome;
  if (command.words.empty()) {
    outcome = command.redirects.empty() ? world.outcome_of_assignments() : run_bare_redirections(command, world);
  } else if (!budget_.is_spent()) {
    outcome = command.redirects.empty() ? dispatch(command, world, function)
                                        : run_redirected_command(command, world, function);
  }
  constexpr size_t kStepsPerCommand = 3;
  budget_.spend(kStepsPerCommand + scope_.wrappers);
  command.within = scope_.within;
  result_.commands[place] = std::move(command);
  return outcome;
}

// For `command`, `builtin` and `exec`, which stay in the same shell.
Outcome Evaluator::run_wrapped(const Command& wrapper, Values words, World& world) {
  const Budget::Level level(budget_);
  budget_.spend(words.size());
  const Nested scope(*this);
  if (++scope->wrappers > kMaxNesting) budget_.spend_all();
  Command command{.node = wrapper.node, .words = std::move(words), .directory = wrapper.directory, .is_wrapped = true};
  return run_command(std::move(command), world, true);
}

Outcome Evaluator::run_redirected_command(Command& command, World& world, const Function* function) {
  Values input;
  const Nested scope(*this);
  if (auto text = redirected_input(command, world)) {
    input.push_back(std::move(*text));
    scope->input = &input;
  }
  const Command::Redirect* output = output_redirect(command);
  if (output == nullptr) return dispatch(command, world, function);
  const State before = world.state();
  const bool is_file = output->kind != Redirection::Kind::DuplicateOutput && !output->target.text.starts_with("/dev/");
  scope->is_output_read = is_file && is_one_of(command.words[0].text, "cat echo printf");
  world.set_state(before.with_flag(Slot::Output, false));
  const Outcome outcome = dispatch(command, world, function);
  if (is_file) note_written_file(command, *output, outcome.ok);
  const State failed = is_file ? either(outcome) : outcome.failed;
  return {outcome.ok.with_slot_of(Slot::Output, before), failed.with_slot_of(Slot::Output, before)};
}

Outcome Evaluator::dispatch(Command& command, World& world, const Function* function) {
  if (!aliases_.empty()) run_alias(command, world.state());
  if (function != nullptr)
    return call_function(*function, Values(command.words.begin() + 1, command.words.end()), world.state());
  if (const Builtin builtin = find_builtin(command.words[0].text)) return builtin(command, world);
  // Code that cannot be read, as in eval "$(tool init)".
  if (scope_.within.eval && command.words[0].text.starts_with(kUnknown))
    world.set_state(world.state().with_flag(Slot::HasSourced, true));
  return select_by_condition(run_program(command, world), *this);
}

Outcome Evaluator::run_program(Command& command, World& world) {
  Behaviour behaviour = start_.programs.behaviour_of(command, world);
  command.consulted = std::move(behaviour.consulted);
  constexpr size_t kJudgedBytesPerStep = 16;
  constexpr size_t kWordsJudgedPastLimit = 64;
  budget_.spend(behaviour.bytes / kJudgedBytesPerStep);
  if (behaviour.is_too_large) budget_.spend_all();
  if (budget_.is_spent() && command.words.size() > kWordsJudgedPastLimit) command.words.resize(kWordsJudgedPastLimit);
  if (auto script = written_script(command, world)) behaviour = {.launches = {std::move(*script)}};
  if (behaviour.launches.size() == 1 && !behaviour.output) {
    const Outcome outcome = run_launch(command, std::move(behaviour.launches[0]), world.state());
    const State ok = outcome.ok ? outcome.ok : world.state();
    return {ok, outcome.failed ? outcome.failed : ok};
  }
  for (Launch& launch : behaviour.launches) run_launch(command, std::move(launch), world.state());
  return print_output(behaviour, world.state());
}

}  // namespace belay::policy::shell
