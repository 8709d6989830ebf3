#pragma once

#include <span>
#include <string>
#include <vector>

#include "policy/shell/expand/value.h"
#include "policy/shell/syntax/syntax.h"

namespace belay::policy::shell {

// One way in which a simple command may run. A command in a loop, or with a variable or directory that may have
// several values, gives several.
struct Command {
  struct Variable {
    std::string name;
    Value value;  // `written` is the whole NAME=value.
  };
  struct Redirect {
    Redirection::Kind kind = Redirection::Kind::Read;  // `>&file` and `&>file` are Write.
    int descriptor = 0;
    Value target;  // For a here-document or here-string, its text.

    bool writes() const {
      using enum Redirection::Kind;
      return kind == Write || kind == Append || kind == ReadWrite;
    }
  };
  // What the command was found inside of.
  struct Within {
    bool substitution = false;   // $(...), `...`, <(...)
    bool inline_script = false;  // Any script that another shell runs.
    bool dash_c = false;         // One given to it with -c.
    bool eval = false;           // eval, trap
    bool function = false;
    bool dead_code = false;        // A branch that is never taken.
    bool unused_function = false;  // A function that nothing calls.
    bool elsewhere = false;        // It runs in a container or on another machine, or is only a guess.
  };

  // As written. Null for an argument vector; for a wrapped command, that of its outermost wrapper. Its form is a
  // SimpleCommand, unless `words` is empty and this stands for a compound command's redirections.
  const Node* node = nullptr;
  std::vector<Value> words;         // After expansion. Empty for bare assignments and redirections.
  std::vector<Variable> variables;  // The assignments in front.
  std::vector<Redirect> redirects;
  Value directory;          // Absolute, unless it starts with kUnknown.
  bool is_wrapped = false;  // Made from the arguments of a wrapper, which is listed as a command too.
  bool calls_function = false;
  Within within;
  Facts vanished = 0;  // The facts of words that expanded to nothing at all.
  Values consulted;    // See Behaviour.

  std::span<const Value> arguments() const { return std::span(words).subspan(words.empty() ? 0 : 1); }
};

}  // namespace belay::policy::shell
