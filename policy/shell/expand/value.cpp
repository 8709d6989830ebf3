#include "policy/shell/expand/value.h"

#include "base/fs/path.h"
#include "base/text.h"
#include "policy/shell/syntax/characters.h"

namespace belay::policy::shell {
namespace {

template <typename OnCharacter>
std::string render(std::string_view text, std::string_view unknown, OnCharacter on_character) {
  std::string rendered;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\0') {
      on_character(rendered, text[at]);
      continue;
    }
    const std::string_view mark = text.substr(at++, kMarkSize);
    rendered += mark == kStar ? "*" : mark == kAnyCharacter ? "?" : mark == kOpenBracket ? "[" : unknown;
  }
  return rendered;
}

}  // namespace

size_t rank_of(const Value& value) {
  constexpr size_t kPlainNameRank = 1024;
  const bool is_plain_name = !value.text.empty() && value.text[0] != '\0' && !contains("/.~*", value.text[0]);
  return value.text.size() + (is_plain_name ? kPlainNameRank : 0);
}

Value joined(std::span<const Value> words) {
  Value all;
  for (const Value& word : words) {
    if (&word != &words.front()) all.text += ' ';
    all.text += word.text;
    all.facts |= word.facts;
  }
  return all;
}

Values fields_of(const Value& text, std::string_view separators) {
  Values fields;
  const Facts facts = (text.facts & ~kOnlySubstitution) | (has_wildcards(text.text) ? kListed : 0);
  for (size_t at = text.text.find_first_not_of(separators); at != std::string::npos;) {
    const size_t end = text.text.find_first_of(separators, at);
    fields.push_back({text.text.substr(at, end - at), facts});
    at = text.text.find_first_not_of(separators, end);
  }
  return fields;
}

bool has_unknown(std::string_view text) {
  return !is_literal(text) && (contains(text, kUnknown) || contains(text, kUnknownName));
}

bool has_wildcards(std::string_view text) {
  return !is_literal(text) && (contains(text, kStar) || contains(text, kAnyCharacter) || contains(text, kOpenBracket));
}

std::string shown(std::string_view text, std::string_view unknown) {
  if (is_literal(text)) return std::string(text);
  return render(text, unknown, [](std::string& rendered, char c) { rendered += c; });
}

std::string excerpt(std::string_view text, std::string_view ellipsis) {
  return shown(head_of(text, kExcerptBytes)).append(text.size() > kExcerptBytes ? ellipsis : "");
}

std::string narrowed(std::string_view text) {
  std::string few(text);
  for (size_t at = few.find(kStar); at != std::string::npos; at = few.find(kStar, at))
    few.replace(at, kMarkSize, kUnknownName);
  return few;
}

std::string as_pattern(std::string_view text) {
  return render(text, "*", [](std::string& rendered, char c) {
    if (contains("*?[\\", c)) rendered += '\\';
    rendered += c;
  });
}

std::string with_wildcards(std::string_view text) {
  const size_t last_bracket = text.rfind(']');
  const size_t last_parenthesis = text.rfind(')');
  std::string marked;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool opens_group = last_parenthesis != std::string_view::npos && at < last_parenthesis && text[at + 1] == '(';
    if (opens_group && contains("!@+*?", c)) {
      // An extended pattern: !(x) is nearly everything, the others are some particular names.
      marked += c == '!' ? kStar : kUnknownName;
      at = text.find(')', at);
    } else if (c == '*' || c == '?') {
      marked += c == '*' ? kStar : kAnyCharacter;
    } else if (c == '[' && last_bracket != std::string_view::npos && at + 1 < last_bracket) {
      marked += kOpenBracket;
    } else {
      marked += c;
    }
  }
  return marked;
}

std::string locate(std::string_view path, std::string_view directory) {
  if (path.starts_with(kUnknown)) return std::string(path);
  if (directory.starts_with(kUnknown) && !path.starts_with('/')) return join_path(directory, path);
  return absolute_path(path, directory);
}

Value enter(const Value& path, const Value& directory) {
  const Facts inherited = path.text.starts_with('/') ? 0 : directory.facts;
  return {locate(path.text, directory.text), path.facts | inherited, path.written};
}

}  // namespace belay::policy::shell
