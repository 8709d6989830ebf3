#pragma once

#include <map>
#include <utility>

#include "policy/shell/expand/words.h"
#include "policy/shell/interp/evaluator.h"

namespace belay::policy::shell {

// One way in which a command may go. Reading something that has several values settles on one of them:
//
//   World world(evaluator, state);
//   do { ... } while (world.next());
class World final : public Shell, public Surroundings {
 public:
  World(Evaluator& evaluator, const State& state)
      : evaluator_(evaluator), start_(state), chosen_(state), state_(state) {}

  bool next();
  size_t choose(size_t count) override { return choices_.choose(count); }
  bool skips_combinations() const { return choices_.skips_combinations(); }

  Evaluator& evaluator() { return evaluator_; }
  const State& state() const { return state_; }
  void set_state(State state) { state_ = std::move(state); }
  // Whether `outcome` holds nothing new: only the starting state, with this world's choices.
  bool leaves_unchanged(const Outcome& outcome) const {
    return outcome.ok == chosen_ && (!outcome.failed || outcome.failed == chosen_);
  }
  Outcome succeed() const { return {state_, {}}; }
  Outcome fail() const { return {{}, state_}; }
  Outcome succeed_or_fail() const { return {state_, state_}; }

  Content read(Slot slot);
  Content read(std::string_view name);
  Value directory();
  const Function* function(std::string_view name);
  void assign(std::string_view name, Values items, bool exports = false);

  Value input() override { return one_of(evaluator_.scope().input); }
  Value variable(std::string_view name) override;
  Value file(const Value& path) override;
  bool is_output_read() const override { return evaluator_.scope().is_output_read; }

  Values parameter(std::string_view name) override;
  void set_parameter(std::string_view name, Values items) override;
  std::optional<Value> home_of(std::string_view user) override;
  Value substitute(const Expansion& substitution) override;
  Value substitute_process(const Expansion& substitution) override;
  bool exits_on_unset() const override { return state_.is_set(Slot::ExitsOnUnset); }
  bool expands_wildcards() const override { return !state_.is_set(Slot::NoWildcards); }
  bool has_selection() const override;
  Facts script_facts() const override { return evaluator_.scope().script_facts; }
  Budget& budget() override { return evaluator_.budget(); }
  void note_unused(const Word& word) override;
  void note_vanished(Facts facts) override { vanished_ |= facts; }
  void note_unreadable(std::string_view code) override { evaluator_.note_unreadable(code); }

  // The status of a command that is only assignments: that of its last substitution.
  Outcome outcome_of_assignments() const;
  Facts vanished() const { return vanished_; }

 private:
  Value one_of(const Values* texts);
  const std::vector<Printed>& printed_by(const Expansion& substitution);
  Content content_at_launch(std::string_view name);

  Evaluator& evaluator_;
  State start_;
  State chosen_;
  State state_;
  Choices choices_;
  size_t variable_choices_ = 0;  // A hash of those made so far.
  const Printed* last_substitution_ = nullptr;
  Facts vanished_ = 0;
  // A substitution is evaluated again only if a variable was settled differently, or nesting would cost 2^depth.
  std::map<std::pair<const Expansion*, size_t>, std::vector<Printed>> substitutions_;
};

}  // namespace belay::policy::shell
