// What follows a dollar sign or a backtick.
#include <array>
#include <utility>

#include "policy/shell/syntax/reader.h"

namespace belay::policy::shell {
namespace {

// Longer tokens first.
constexpr std::array<std::string_view, 22> kParameterOperations = {":-", ":=", ":?", ":+", "##", "%%", "//", "/#",
                                                                   "/%", "^^", ",,", "-",  "=",  "?",  "+",  "#",
                                                                   "%",  "/",  "^",  ",",  ":",  "@"};

constexpr bool is_special_parameter(char c) { return contains("@*#?-$!", c); }

}  // namespace

void Reader::read_dollar(Word& word, bool quoted) {
  at_ = past_continuations(at_ + 1);
  const char c = peek();
  if (c == '{') return read_braced_parameter(word, quoted);
  if (c == '\'' && !quoted) return read_ansi_quotes(word);
  if (c == '"' && !quoted) return read_double_quotes(word);
  if (c == '[' || sees_arithmetic()) {
    Word expression = take("[") ? read_enclosed('[', ']') : read_arithmetic();
    add_expansion(word, WordPart::Kind::Arithmetic, quoted).expansion->operands.push_back(std::move(expression));
  } else if (c == '(') {
    read_substitution(add_expansion(word, WordPart::Kind::CommandSubstitution, quoted));
  } else if (is_name_character(c) || is_special_parameter(c)) {
    add_expansion(word, WordPart::Kind::Parameter, quoted).text = read_parameter_name(false);
  } else {
    add_text(word, "$", quoted);
  }
}

std::string Reader::read_parameter_name(bool braced) {
  if (is_special_parameter(peek()) || (is_digit(peek()) && !braced)) return {text_[at_++]};
  std::string name;
  for (; is_name_character(peek()); at_ = past_continuations(at_ + 1)) name += peek();
  return name;
}

void Reader::read_braced_parameter(Word& word, bool quoted) {
  const Level level(*this);
  if (at_end()) return;
  const size_t opening = at_++ - 1;
  WordPart& part = add_expansion(word, WordPart::Kind::Parameter, quoted);
  Expansion& expansion = *part.expansion;
  const bool names_follow = is_name_character(peek(1)) || (is_special_parameter(peek(1)) && peek(2) == '}');
  if ((peek() == '#' || peek() == '!') && names_follow) expansion.prefix = text_[at_++];
  if (!sees("$(") && !sees("${")) part.text = read_parameter_name(true);
  if (is_name(part.text) && take("[")) expansion.index = read_enclosed('[', ']');
  if (take("}")) return;
  // With no operation, operands are a bad substitution: an error, but only when bash gets there.
  const auto* found = std::ranges::find_if(kParameterOperations, [&](std::string_view token) { return take(token); });
  if (found != kParameterOperations.end()) expansion.operation = *found;
  const std::string_view operation = expansion.operation;
  const bool is_pattern = !operation.empty() && contains("#%/^,", operation[0]);
  const std::string_view separator = operation == ":" ? ":" : operation.starts_with('/') ? "/" : "";
  expansion.operands.push_back(read_operand(separator, quoted && !is_pattern));
  if (!separator.empty() && take(separator)) expansion.operands.push_back(read_operand("", quoted && !is_pattern));
  if (!take("}")) fail_unclosed("${", opening);
}

// Up to the closing brace or one of `stops`. Inside double quotes, single quotes hide a brace but stay in the text.
Word Reader::read_operand(std::string_view stops, bool quoted) {
  const size_t start = at_;
  Word word;
  bool in_single_quotes = false;
  while (!at_end() && (in_single_quotes || (peek() != '}' && !contains(stops, peek())))) {
    const bool is_text = quoted && (peek() == '\'' || (in_single_quotes && peek() == '"'));
    if (is_text && peek() == '\'') in_single_quotes = !in_single_quotes;
    if (quoted && !in_single_quotes && sees("$'")) {
      read_dollar(word, false);
    } else if (is_text || !read_special(word, quoted)) {
      add_text(word, text_.substr(at_++, 1), quoted);
    }
  }
  word.source = source_from(start);
  return word;
}

// `((` opens arithmetic only if both parentheses close together; `((a) | b)` is two subshells.
bool Reader::sees_arithmetic() const {
  if (peek() != '(' || peek(1) != '(') return false;
  int open = 1;
  for (size_t at = at_ + 2; at < text_.size(); ++at) {
    const char c = text_[at];
    if (c == '\\') ++at;
    if (c == '\'' || c == '"') at = std::min(text_.find(c, at + 1), text_.size());
    open += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (open == 0) return at + 1 < text_.size() && text_[at + 1] == ')';
    if (open > kMaxNesting) break;
  }
  return true;
}

Word Reader::read_arithmetic() {
  at_ += 2;
  Word expression = read_enclosed('(', ')');
  expect(")");
  return expression;
}

// Here-documents that were opened before a substitution start after its line, not inside it.
void Reader::read_substitution(WordPart& part) {
  ++at_;
  std::vector<PendingHereDocument> outer = std::exchange(here_documents_, {});
  ++open_substitutions_;
  part.expansion->commands = read_list();
  --open_substitutions_;
  std::swap(outer, here_documents_);
  std::ranges::move(outer, std::back_inserter(here_documents_));
  expect(")");
}

// bash looks inside backticks only when it runs them, so an error there is not the script's.
void Reader::read_backticks(Word& word, bool quoted, std::string_view escapable) {
  const size_t opening = at_++;
  std::string text;
  for (; peek() != '`'; ++at_) {
    if (at_end()) return fail_unclosed("a backtick", opening);
    if (peek() == '\\' && contains(escapable, peek(1))) ++at_;
    text += peek();
  }
  std::string_view inside = source_from(opening + 1);
  ++at_;
  if (inside != text) inside = script_.storage.emplace_front(std::move(text));
  Reader inner(script_, inside, depth_ + 1, extended_patterns_);
  add_expansion(word, WordPart::Kind::CommandSubstitution, quoted).expansion->commands = inner.read_script();
  if (!inner.problem_) return;
  if (inner.problem_->is_limit) fail_nesting();
  word.parts.push_back({WordPart::Kind::Unreadable, quoted, std::string(inside)});
}

}  // namespace belay::policy::shell
