// The evaluator's own classes. Evaluator walks the tree with a State that holds every value that each variable may
// have. For each simple command it makes one World for each choice among those values; inside a World everything has
// a single value, so expansion and the builtins read like those of a plain shell.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "policy/shell/interp/choices.h"
#include "policy/shell/interp/evaluate.h"
#include "policy/shell/interp/state.h"
#include "policy/shell/syntax/characters.h"

namespace belay::policy::shell {

class World;

// Where `exit`, `return`, `break` and `continue` lead.
struct ShellFrame {
  Outcome exited;
  State trapped;  // The states in which a trap may run.
};
struct CallFrame {
  const Function* function = nullptr;
  CallFrame* caller = nullptr;
  Outcome returned;
  std::vector<Slot> locals;
};
struct LoopFrame {
  LoopFrame* outer = nullptr;
  State broken;
  State continued;
};

// What depends on where a command stands, rather than on what ran before it.
struct Scope {
  Command::Within within;
  ShellFrame* shell = nullptr;
  CallFrame* call = nullptr;
  LoopFrame* loop = nullptr;
  size_t wrappers = 0;            // How many programs this is run through.
  const Values* input = nullptr;  // What standard input may hold; null if unknown.
  bool is_output_read = false;
  bool in_condition = false;  // Where `set -e` does not apply.
  bool in_listing = false;    // In a loop over names that are known only as a pattern.
  int shell_level = 0;
  int cleared_level = 0;   // Variables from shells above this one did not get through.
  size_t repeats = 1;      // How often the loops around evaluate this.
  Facts script_facts = 0;  // Of the text that the current script was expanded from.
};

// One thing that a substitution may print.
struct Printed {
  Value value;
  bool when_ok = false;
  bool when_failed = false;
};

class Evaluator {
 public:
  Evaluator(const Start& start, size_t command_bytes) : start_(start), budget_(command_bytes) {}

  // evaluate.cpp
  Evaluation evaluate_script(std::unique_ptr<Script> script);
  Evaluation evaluate_arguments(std::span<const std::string> arguments);
  Slot slot_of(std::string_view name);
  State join(const State& a, const State& b) { return shell::join(a, b, budget_); }
  Outcome join(const Outcome& a, const Outcome& b);
  State either(const Outcome& outcome) { return join(outcome.ok, outcome.failed); }

  // compounds.cpp
  Outcome run_list(std::span<const Node> nodes, State state);

  // commands.cpp
  Outcome run_command(Command command, World& world, bool skips_functions = false);
  Outcome run_wrapped(const Command& wrapper, Values words, World& world);

  // output.cpp
  State print(const State& state, const Value& text);
  State print_unknown(const State& state);

  // scripts.cpp
  std::vector<Printed> run_substitution(const List& commands, const State& state, bool reads_output);
  Outcome run_text(const Value& text, const State& state, bool extended_patterns = false);
  void run_traps(Slot slot, const State& state);
  void exit_shell(const Outcome& outcome);
  void note_unreadable(std::string_view text) {
    if (!scope_.within.elsewhere) result_.unreadable.push_back(text);
  }

  // Changes the scope for as long as it lives.
  class Nested {
   public:
    explicit Nested(Evaluator& evaluator) : evaluator_(evaluator), outer_(evaluator.scope_) {}
    Nested(const Nested&) = delete;
    ~Nested() { evaluator_.scope_ = outer_; }
    Scope* operator->() const { return &evaluator_.scope_; }

   private:
    Evaluator& evaluator_;
    Scope outer_;
  };

  // Evaluates code that never runs, so that its commands are listed, and keeps it from having any effect.
  template <typename Body>
  void in_dead_code(Body body) {
    ShellFrame shell;
    const Nested scope(*this);
    scope->within.dead_code = true;
    scope->shell = &shell;
    scope->loop = nullptr;
    CallFrame call{.caller = scope->call};
    scope->call = &call;
    body();
  }

  const Scope& scope() const { return scope_; }
  const Start& start() const { return start_; }
  Budget& budget() { return budget_; }
  std::string_view last_status() const { return last_status_; }
  bool has_functions() const { return !defined_functions_.empty(); }
  // What the command has written so far, by path. Process substitutions are here too.
  std::map<std::string, Values>& files() { return files_; }
  std::map<std::string, std::string>& aliases() { return aliases_; }

 private:
  // evaluate.cpp
  State launch_state() const;
  Evaluation finish();

  // compounds.cpp
  Outcome run(const Node& node, const State& state);
  Outcome run_in_foreground(const Node& node, const State& state);
  Outcome run_after(const Node& node, const Outcome& previous, const State& state);
  Outcome run_form(const Node& node, const State& state);
  Outcome run_redirected(const Node& node, const State& state);
  Outcome run_branch(std::span<const Node> nodes, const State& state, const State& nearby);
  Outcome run_condition(std::span<const Node> nodes, const State& state, const State& nearby);
  Outcome apply_exit_on_error(const Outcome& outcome);
  Outcome run_pipeline(const Pipeline& pipeline, const State& state);
  Outcome run_and_or(const AndOr& chain, const State& state);
  Outcome run_if(const If& choice, const State& state);
  Outcome run_case(const Case& choice, const State& state);
  Outcome run_conditional(const Conditional& conditional, const State& state);
  State run_arithmetic(const Word& expression, const State& state);

  // loops.cpp
  Outcome run_while(const While& loop, const State& state);
  Outcome run_for(const For& loop, const State& state);
  State run_for_items(const For& loop, Values items, const State& state);
  State run_round(const List& body, const State& state, const State& nearby);
  template <typename Round>
  State repeat(const State& state, Round round);

  // commands.cpp
  Outcome run_simple(const Node& node, const State& state);
  Outcome run_redirected_command(Command& command, World& world, const Function* function);
  Outcome dispatch(Command& command, World& world, const Function* function);
  Outcome run_program(Command& command, World& world);

  // output.cpp
  Outcome print_output(const Behaviour& behaviour, const State& state);
  void note_written_file(const Command& command, const Command::Redirect& redirect, const State& state);

  // scripts.cpp
  template <typename Body>
  Outcome in_subshell(const State& state, Body body);
  Outcome run_in_background(const Node& node, const State& state);
  Outcome run_subshell(std::span<const Node> nodes, const State& state);
  Outcome run_launch(const Command& wrapper, Launch launch, const State& state);
  State prepare_launch(const Launch& launch, const Command& wrapper, State state);
  Outcome define_function(const Function& function, const State& state);
  Outcome call_function(const Function& function, Values arguments, const State& state);
  void run_alias(const Command& command, const State& state);
  void run_unused_functions();

  const Start& start_;
  Budget budget_;
  Scope scope_;
  std::string_view last_status_ = kUnknownName;
  std::map<std::string, Slot, std::less<>> slots_;
  std::map<std::string, Values> files_;
  std::map<std::string, std::string> aliases_;
  std::vector<std::pair<const Function*, Command::Within>> defined_functions_;
  std::set<const Function*> called_functions_;
  Evaluation result_;
};

// The name under which a function is kept among the variables.
inline std::string function_key(std::string_view name) { return std::string(name) + "()"; }

// The values of a slot that holds one item.
Values values_in(const State& state, Slot slot);

}  // namespace belay::policy::shell
