// Lists, pipelines and simple commands.
#include <array>

#include "policy/shell/syntax/reader.h"

namespace belay::policy::shell {
namespace {

// The arguments of these may be array assignments.
constexpr std::string_view kDeclaringBuiltins = "alias declare eval export let local readonly typeset";

std::string_view without_trailing_blanks(std::string_view source) {
  return source.substr(0, source.find_last_not_of(" \t") + 1);
}

}  // namespace

List Reader::read_script() {
  List commands;
  size_t complete = 0;
  for (skip_newlines(); !at_end(); skip_newlines()) {
    commands.push_back(read_and_or());
    const bool is_separated = take_separator(commands.back());
    if (peek() != '\n' && !is_separated) fail_unexpected();
    if (peek() != '\n' || problem_) continue;
    complete = commands.size();
    extended_patterns_ |= extended_patterns_from_next_line_;
  }
  if (problem_) commands.resize(complete);
  return commands;
}

List Reader::read_list() {
  const Level level(*this);
  List commands;
  for (skip_newlines(); !sees_end_of_list(); skip_newlines()) {
    commands.push_back(read_and_or());
    if (!take_separator(commands.back()) && peek() != '\n') break;
  }
  return commands;
}

List Reader::read_body() {
  List commands = read_list();
  if (commands.empty()) fail_unexpected();
  return commands;
}

bool Reader::sees_end_of_list() const {
  constexpr std::array<std::string_view, 8> kClosers = {"}", "then", "elif", "else", "fi", "do", "done", "esac"};
  if (at_end() || peek() == ')') return true;
  if (peek() == ';') return sees(";;") || sees(";&");
  return std::ranges::any_of(kClosers, [&](std::string_view closer) { return sees_keyword(closer); });
}

bool Reader::take_separator(Node& command) {
  if (take("&")) {
    command.in_background = true;
  } else if (sees(";;") || sees(";&") || !take(";")) {
    return false;
  }
  skip_blanks();
  return true;
}

Node Reader::read_and_or() {
  const size_t start = at_;
  Node first = read_pipeline();
  if (!sees("&&") && !sees("||")) return first;
  AndOr chain;
  chain.commands.push_back(std::move(first));
  while (sees("&&") || sees("||")) {
    chain.needs_success.push_back(sees("&&"));
    take(chain.needs_success.back() ? "&&" : "||");
    skip_newlines();
    chain.commands.push_back(read_pipeline());
  }
  return {without_trailing_blanks(source_from(start)), std::move(chain)};
}

bool Reader::take_pipeline_prefix(Pipeline& pipeline) {
  if (take_keyword("!")) {
    pipeline.negated = !pipeline.negated;
    return true;
  }
  if (!take_keyword("time")) return false;
  take_keyword("-p");
  take_keyword("--");
  return true;
}

Node Reader::read_pipeline() {
  const size_t start = at_;
  Pipeline pipeline;
  while (take_pipeline_prefix(pipeline)) continue;
  const bool has_prefix = at_ != start;
  if (has_prefix && (peek() == '\n' || peek() == ';')) return {source_from(start), std::move(pipeline)};
  Node first = read_command();
  const auto sees_pipe = [&] { return peek() == '|' && !sees("||"); };
  if (!has_prefix && !sees_pipe()) return first;
  pipeline.commands.push_back(std::move(first));
  while (sees_pipe()) {
    if (!take("|&")) take("|");
    skip_newlines();
    pipeline.commands.push_back(read_command());
  }
  return {without_trailing_blanks(source_from(start)), std::move(pipeline)};
}

Node Reader::read_command() {
  const size_t start = at_;
  Node node;
  if (take_keyword("coproc")) return read_coprocess();
  if (take_keyword("function")) {
    node.form = read_function();
  } else if (sees_end_of_list() || sees_keyword("!") || sees_keyword("in") || sees_keyword("]]")) {
    fail_unexpected();
  } else if (!read_compound(node)) {
    read_simple_command(node);
  }
  if (node.source.empty()) node.source = without_trailing_blanks(source_from(start));
  return node;
}

void Reader::read_simple_command(Node& node) {
  const size_t start = at_;
  auto& command = node.form.emplace<SimpleCommand>();
  while (true) {
    if (!read_redirection(node.redirections)) {
      if (!sees_word()) break;
      if (!command.words.empty() || !read_assignment(command)) command.words.push_back(read_argument(command));
    }
    node.source = source_from(start);
    skip_blanks();
  }
  if (node.source.empty()) return fail_unexpected();
  note_shell_options(command);
  if (peek() != '(') return;
  if (command.words.size() != 1 || !command.assignments.empty() || !node.redirections.empty()) return fail_unexpected();
  take("(");
  skip_blanks();
  expect(")");
  Function function = read_function_body(command.words[0]);
  node = {.form = std::move(function)};
}

// At the start of a command, NAME[...] is one word even with blanks inside. Whether it is assigned to shows only after
// the bracket, so this may add a word instead.
bool Reader::read_assignment(SimpleCommand& command) {
  const size_t start = at_;
  const size_t length = name_length(text_.substr(at_));
  if (length == 0 || !contains("=+[\\", peek(length))) return false;
  Assignment assignment{.name = std::string(text_.substr(at_, length))};
  at_ += length;
  if (take("[")) assignment.index = read_enclosed('[', ']');
  assignment.appends = take("+=");
  if (assignment.appends || take("=")) {
    const size_t value_start = at_;
    if (sees("(")) read_array(assignment.value);
    read_word_parts(assignment.value);
    assignment.value.source = source_from(value_start);
    assignment.source = source_from(start);
    command.assignments.push_back(std::move(assignment));
    return true;
  }
  if (!assignment.index) {
    at_ = start;
    return false;
  }
  command.words.push_back(finish_subscripted_word(start, assignment.name, std::move(*assignment.index)));
  return true;
}

Word Reader::finish_subscripted_word(size_t start, const std::string& name, Word subscript) {
  Word word;
  add_text(word, name + "[", false);
  for (WordPart& part : subscript.parts) {
    if (part.kind == WordPart::Kind::Text) {
      add_text(word, part.text, part.quoted);
    } else {
      word.parts.push_back(std::move(part));
    }
  }
  add_text(word, "]", false);
  read_word_parts(word);
  word.source = source_from(start);
  return word;
}

Word Reader::read_argument(const SimpleCommand& command) {
  const size_t start = at_;
  Word word = read_word();
  const bool may_declare = !command.words.empty() && word.source.ends_with('=') && name_length(word.source) > 0;
  if (may_declare && peek() == '(' && is_one_of(command.words[0].bare(), kDeclaringBuiltins)) {
    read_array(word);
    read_word_parts(word);
    word.source = source_from(start);
  }
  return word;
}

void Reader::read_array(Word& word) {
  take("(");
  std::vector<Word>& elements = add_expansion(word, WordPart::Kind::Array, false).expansion->operands;
  for (skip_newlines(); sees_word(); skip_newlines()) {
    const size_t start = at_;
    elements.push_back(take("[") ? finish_subscripted_word(start, "", read_enclosed('[', ']')) : read_word());
  }
  expect(")");
}

void Reader::note_shell_options(const SimpleCommand& command) {
  if (command.words.size() < 3 || command.words[0].bare() != "shopt" || !contains(command.words[1].bare(), 's')) return;
  extended_patterns_from_next_line_ |=
      std::ranges::any_of(command.words, [](const Word& word) { return word.bare() == "extglob"; });
}

}  // namespace belay::policy::shell
