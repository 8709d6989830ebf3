// The syntax tree of a bash script. Every `source` is a view of text that the Script owns.
#pragma once

#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace belay::policy::shell {

struct Node;
struct Expansion;
using List = std::vector<Node>;

struct WordPart {
  enum class Kind {
    Text,
    Parameter,            // $x, ${x...}
    CommandSubstitution,  // $(...), `...`
    ProcessSubstitution,  // <(...), >(...)
    Arithmetic,           // $((...)), $[...]
    Array,                // The (a b c) of an assignment.
    Unreadable,           // Backticks or a here-document that bash will find to be broken only when it gets there.
  };
  Kind kind = Kind::Text;
  bool quoted = false;
  std::string text;  // Text without its quotes; a parameter's name; the source of what is unreadable.
  std::unique_ptr<Expansion> expansion;
};

struct Word {
  std::string_view source;
  std::vector<WordPart> parts;

  // The word's text if it has neither quotes nor expansions, else empty.
  std::string_view bare() const {
    const bool is_bare = parts.size() == 1 && parts[0].kind == WordPart::Kind::Text && !parts[0].quoted;
    return is_bare ? std::string_view(parts[0].text) : std::string_view();
  }
};

struct Expansion {
  char prefix = 0;             // The '#' of ${#x} or the '!' of ${!x}; '<' or '>' for a process substitution.
  std::optional<Word> index;   // ${x[index]}
  std::string_view operation;  // ":-", "##", "//", ...
  std::vector<Word> operands;  // Of the operation; an arithmetic expression; an array's elements.
  List commands;               // Of a substitution.
};

struct Assignment {
  std::string_view source;
  std::string name;
  std::optional<Word> index;
  bool appends = false;
  Word value;
};

struct Redirection {
  enum class Kind { Read, Write, Append, ReadWrite, DuplicateInput, DuplicateOutput, HereDocument, HereString };
  std::string_view source;
  Kind kind = Kind::Read;
  int descriptor = 0;  // -1 for {name}>file.
  Word target;         // For a here-document, its delimiter.
  std::shared_ptr<Word> body;
};

struct SimpleCommand {
  std::vector<Assignment> assignments;
  std::vector<Word> words;
};

// Only where there is a pipe, `!` or `time`.
struct Pipeline {
  bool negated = false;
  List commands;
};

struct AndOr {
  List commands;
  std::vector<bool> needs_success;  // For each command after the first: && rather than ||.
};

struct Group {
  bool is_subshell = false;
  List body;
};

struct If {
  struct Branch {
    List condition;
    List body;
  };
  std::vector<Branch> branches;
  List otherwise;
};

struct While {
  bool is_until = false;
  List condition;
  List body;
};

// Also `select`.
struct For {
  std::string variable;  // Empty in for ((...)), whose header is the only item.
  bool has_items = false;
  std::vector<Word> items;
  List body;
};

struct Case {
  struct Arm {
    std::vector<Word> patterns;
    List body;
    bool falls_through = false;  // Ends in ;& or ;;&.
  };
  Word subject;
  std::vector<Arm> arms;
};

struct Function {
  std::string name;
  List body;  // One compound command.
};

// [[ ... ]]. Operators and parentheses are words too.
struct Conditional {
  std::vector<Word> words;
};

// (( ... ))
struct Arithmetic {
  Word expression;
};

struct Node {
  std::string_view source;
  std::variant<SimpleCommand, Pipeline, AndOr, Group, If, While, For, Case, Function, Conditional, Arithmetic> form;
  std::vector<Redirection> redirections;
  bool in_background = false;
};

struct Position {
  size_t line = 1;
  size_t column = 1;  // In bytes.
};

struct SyntaxError {
  std::string message;
  Position position;
  bool is_limit = false;  // The text may well be valid, but is too long or too deeply nested to read.
};

struct Script {
  std::string_view text;
  List commands;  // After an error, the lines before it: bash runs those.
  std::optional<SyntaxError> error;
  // Owns `text`, and the unescaped copies that backticks are parsed from.
  std::forward_list<std::string> storage;

  // Where a `source` starts. Nothing for one that lies in an unescaped copy.
  std::optional<Position> position_of(std::string_view source) const;
};

}  // namespace belay::policy::shell
