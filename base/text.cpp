#include "base/text.h"

#include <utf8.h>

#include <algorithm>
#include <cmath>

namespace belay {
namespace {

// C0 and C1 controls, and the characters that reorder or break the text around them.
bool steers_terminal(std::string_view character) {
  if (character.size() == 1) return character[0] < ' ' || character[0] == '\x7f';
  const auto last = static_cast<unsigned char>(character.back());
  if (character.starts_with('\xc2')) return last <= 0x9f;
  if (character.starts_with("\xe2\x80")) return last >= 0xa8 && last <= 0xae;
  return character.starts_with("\xe2\x81") && last >= 0xa6 && last <= 0xa9;
}

std::string escaped_byte(char byte) {
  switch (byte) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return "\\x" + hex_byte(byte);
  }
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  fields.reserve(static_cast<size_t>(std::ranges::count(text, separator)) + 1);
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    fields.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view> words_of(std::string_view text, char separator) {
  std::vector<std::string_view> words = split(text, separator);
  std::erase(words, std::string_view());
  return words;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

size_t utf8_length(std::string_view text) {
  if (!text.empty() && static_cast<unsigned char>(text[0]) < 0x80) return 1;
  for (size_t length = 2; length <= std::min<size_t>(text.size(), 4); ++length) {
    if (utf8::is_valid(text.substr(0, length))) return length;
  }
  return 0;
}

std::string encode_utf8(uint32_t code) {
  std::string bytes;
  utf8::unchecked::append(code, std::back_inserter(bytes));
  return bytes;
}

std::string_view head_of(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  constexpr size_t kLongestCharacter = 4;
  for (size_t back = 1; back < kLongestCharacter && back <= most_bytes; ++back) {
    if (utf8_length(text.substr(most_bytes - back)) > back) return text.substr(0, most_bytes - back);
  }
  return text.substr(0, most_bytes);
}

std::string abridged(std::string_view text, size_t most_bytes) {
  return std::string(head_of(text, most_bytes)) + (text.size() > most_bytes ? "..." : "");
}

std::optional<double> parse_decimal(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && stop == text.end() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t length = utf8_length(text);
    const std::string_view character = text.substr(0, std::max<size_t>(length, 1));
    if (length == 0 || steers_terminal(character)) {
      for (const char byte : character) shown += escaped_byte(byte);
    } else {
      shown += character;
    }
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string shell_quote(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

std::string hex_byte(char byte) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const auto value = static_cast<unsigned char>(byte);
  return {kDigits[value >> 4], kDigits[value & 15]};
}

}  // namespace belay
