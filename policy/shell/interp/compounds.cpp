// Lists, pipelines and branches.
#include "policy/shell/expand/patterns.h"
#include "policy/shell/interp/builtins.h"
#include "policy/shell/interp/redirects.h"

namespace belay::policy::shell {
namespace {

// As in `cd x; if [ $? -ne 0 ]; then exit; fi`.
bool tests_last_status(const Node& node) {
  constexpr size_t kOpeningBytes = 16;
  return (std::holds_alternative<If>(node.form) || std::holds_alternative<AndOr>(node.form)) &&
         contains(node.source.substr(0, kOpeningBytes), "$?");
}

// Whether any pattern matches; nothing if that is not known.
std::optional<bool> arm_matches(const Case::Arm& arm, const Value& subject, World& world) {
  std::optional<bool> any = false;
  for (const Word& pattern : arm.patterns) {
    const std::optional<bool> match = matches(expand_pattern(pattern, world), subject);
    if (match != false && any != true) any = match;
  }
  return any;
}

}  // namespace

Outcome Evaluator::run_list(std::span<const Node> nodes, State state) {
  Outcome last{state, {}};
  for (size_t i = 0; i < nodes.size() && !budget_.is_spent(); ++i) {
    const State next = either(last);
    if (!next && !scope_.within.dead_code) return run_branch(nodes.subspan(i), next, state);
    if (next) state = next;
    last = run_after(nodes[i], last, state);
  }
  return last;
}

Outcome Evaluator::run_after(const Node& node, const Outcome& previous, const State& state) {
  if (!previous.ok || !previous.failed || previous.ok == previous.failed || !tests_last_status(node))
    return run(node, state);
  last_status_ = "0";
  const Outcome after_success = run(node, previous.ok);
  last_status_ = "1";
  return join(after_success, run(node, previous.failed));
}

// If `state` is never reached, the commands are still listed, as seen from `nearby`.
Outcome Evaluator::run_branch(std::span<const Node> nodes, const State& state, const State& nearby) {
  if (state) return run_list(nodes, state);
  in_dead_code([&] { run_list(nodes, nearby); });
  return {};
}

Outcome Evaluator::run_condition(std::span<const Node> nodes, const State& state, const State& nearby) {
  const Nested scope(*this);
  scope->in_condition = true;
  return run_branch(nodes, state, nearby);
}

Outcome Evaluator::run(const Node& node, const State& state) {
  budget_.spend(1);
  const Budget::Level level(budget_);
  if (budget_.is_spent()) return {state, state};
  Outcome outcome = node.in_background ? run_in_background(node, state) : run_in_foreground(node, state);
  last_status_ = kUnknownName;
  return outcome;
}

Outcome Evaluator::run_in_foreground(const Node& node, const State& state) {
  if (std::holds_alternative<SimpleCommand>(node.form)) return apply_exit_on_error(run_simple(node, state));
  return node.redirections.empty() ? run_form(node, state) : run_redirected(node, state);
}

Outcome Evaluator::run_redirected(const Node& node, const State& state) {
  Values inputs;
  bool redirects_output = false;
  World world(*this, state);
  do {
    Command command{.node = &node, .directory = world.directory()};
    command.redirects = expand_redirections(node.redirections, world);
    if (auto input = redirected_input(command, world)) inputs.push_back(std::move(*input));
    redirects_output = output_redirect(command) != nullptr;
    run_command(std::move(command), world);
  } while (world.next());
  const Nested scope(*this);
  if (!inputs.empty()) scope->input = &inputs;
  if (redirects_output) scope->is_output_read = false;
  return run_form(node, state);
}

Outcome Evaluator::run_form(const Node& node, const State& state) {
  const auto& form = node.form;
  if (const auto* pipeline = std::get_if<Pipeline>(&form)) return run_pipeline(*pipeline, state);
  if (const auto* chain = std::get_if<AndOr>(&form)) return run_and_or(*chain, state);
  if (const auto* choice = std::get_if<If>(&form)) return run_if(*choice, state);
  if (const auto* choice = std::get_if<Case>(&form)) return run_case(*choice, state);
  if (const auto* loop = std::get_if<While>(&form)) return run_while(*loop, state);
  if (const auto* loop = std::get_if<For>(&form)) return run_for(*loop, state);
  if (const auto* function = std::get_if<Function>(&form)) return define_function(*function, state);
  if (const auto* test = std::get_if<Conditional>(&form)) return apply_exit_on_error(run_conditional(*test, state));
  if (const auto* group = std::get_if<Group>(&form))
    return group->is_subshell ? apply_exit_on_error(run_subshell(group->body, state)) : run_list(group->body, state);
  const State after = run_arithmetic(std::get<Arithmetic>(form).expression, state);
  return select_by_condition({after, after}, *this);
}

Outcome Evaluator::apply_exit_on_error(const Outcome& outcome) {
  if (scope_.in_condition || !outcome.failed.is_set(Slot::ExitsOnError)) return outcome;
  exit_shell({{}, outcome.failed});
  return {outcome.ok, {}};
}

Outcome Evaluator::run_pipeline(const Pipeline& pipeline, const State& state) {
  const std::span<const Node> commands = pipeline.commands;
  Outcome outcome;
  {
    Values input;
    const Nested scope(*this);
    scope->in_condition |= pipeline.negated;
    const bool is_output_read = std::exchange(scope->is_output_read, true);
    for (size_t i = 0; i + 1 < commands.size(); ++i) {
      const Outcome stage = run_subshell(commands.subspan(i, 1), state.with_flag(Slot::Output, false));
      input = values_in(either(stage), Slot::Output);
      scope->input = &input;
    }
    scope->is_output_read = is_output_read;
    outcome = commands.size() > 1 ? run_subshell(commands.last(1), state) : run_list(commands, state);
  }
  // With `pipefail`, an earlier stage can fail the pipeline.
  if (commands.size() > 1) outcome = select_by_condition({outcome.ok, either(outcome)}, *this);
  return pipeline.negated ? Outcome{outcome.failed, outcome.ok} : apply_exit_on_error(outcome);
}

Outcome Evaluator::run_and_or(const AndOr& chain, const State& state) {
  const std::span<const Node> commands = chain.commands;
  Outcome outcome = run_condition(commands.first(1), state, state);
  for (size_t i = 1; i < commands.size(); ++i) {
    const State entry = std::exchange(chain.needs_success[i - 1] ? outcome.ok : outcome.failed, {});
    const bool is_last = i + 1 == commands.size();
    outcome = join(outcome, is_last ? run_branch(commands.subspan(i, 1), entry, state)
                                    : run_condition(commands.subspan(i, 1), entry, state));
  }
  return outcome;
}

Outcome Evaluator::run_if(const If& choice, const State& state) {
  Outcome outcome;
  State undecided = state;
  for (const If::Branch& branch : choice.branches) {
    const Outcome condition = run_condition(branch.condition, undecided, state);
    outcome = join(outcome, run_branch(branch.body, condition.ok, state));
    undecided = condition.failed;
  }
  return join(outcome, run_branch(choice.otherwise, undecided, state));
}

Outcome Evaluator::run_case(const Case& choice, const State& state) {
  std::vector<State> entries(choice.arms.size());
  Outcome outcome;
  World world(*this, state);
  do {
    const Value subject = expand_text(choice.subject, world);
    bool is_settled = false;
    for (size_t i = 0; i < choice.arms.size(); ++i) {
      const std::optional<bool> match = arm_matches(choice.arms[i], subject, world);
      if (match == false || is_settled) continue;
      entries[i] = join(entries[i], match ? world.state() : select_side(world.state(), true, *this));
      is_settled = match == true && !choice.arms[i].falls_through;
    }
    if (!is_settled) outcome.ok = join(outcome.ok, world.state());
  } while (world.next());
  State fallen;
  for (size_t i = 0; i < choice.arms.size(); ++i) {
    const Outcome arm = run_branch(choice.arms[i].body, join(entries[i], fallen), state);
    fallen = choice.arms[i].falls_through ? either(arm) : State();
    outcome = join(outcome, arm);
  }
  return outcome;
}

Outcome Evaluator::run_conditional(const Conditional& conditional, const State& state) {
  Outcome outcome;
  World world(*this, state);
  do {
    Values words;
    for (const Word& word : conditional.words) {
      const bool is_pattern = !words.empty() && is_one_of(words.back().written, "= == !=");
      words.push_back(is_pattern ? expand_pattern(word, world) : expand_text(word, world));
    }
    outcome = join(outcome, evaluate_test(words, world));
  } while (world.next());
  return outcome;
}

State Evaluator::run_arithmetic(const Word& expression, const State& state) {
  State after;
  World world(*this, state);
  do {
    forget_numbers(expand_text(expression, world).text, world);
    after = join(after, world.state());
  } while (world.next());
  return after;
}

}  // namespace belay::policy::shell
