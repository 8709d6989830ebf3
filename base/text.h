#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace belay {

// Keeps empty fields.
std::vector<std::string_view> split(std::string_view text, char separator);
// Drops them.
std::vector<std::string_view> words_of(std::string_view text, char separator = ' ');
std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

template <typename Strings>
std::string join(const Strings& parts, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const auto& part : parts) {
    if (!std::exchange(first, false)) joined += separator;
    joined += part;
  }
  return joined;
}

// The whole of `text` as a number, or nothing.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number{};
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, number, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// The same for a finite decimal number.
std::optional<double> parse_decimal(std::string_view text);

// The length of the well-formed UTF-8 character that `text` starts with, or 0.
size_t utf8_length(std::string_view text);
std::string encode_utf8(uint32_t code);

// At most `most_bytes` from the start of `text`, ending between characters.
std::string_view head_of(std::string_view text, size_t most_bytes);

// Enough to recognise a command or path by.
inline constexpr size_t kExcerptBytes = 200;
// The head, and "..." if that is not all.
std::string abridged(std::string_view text, size_t most_bytes = kExcerptBytes);

// One line that is safe on a terminal: control characters, direction overrides and stray bytes become \n, \x1b, ...
std::string printable(std::string_view text);

// One shell word that means exactly `text`. Plain words stay bare.
std::string shell_quote(std::string_view text);

// Two lower-case hex digits.
std::string hex_byte(char byte);

}  // namespace belay
