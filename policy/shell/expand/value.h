// Text that may be only partly known before the command runs.
//
// No shell word can hold a NUL byte, so a NUL and the byte after it mark a part that is unknown or is a wildcard.
// Marked text can be joined, split, treated as a path and even parsed as a script like any other string.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace belay::policy::shell {

constexpr size_t kMarkSize = 2;
constexpr std::string_view kUnknown{"\0\1", kMarkSize};      // Any text but the empty one.
constexpr std::string_view kUnknownName{"\0\2", kMarkSize};  // Some particular file name or number.
constexpr std::string_view kStar{"\0\3", kMarkSize};         // An unquoted *.
constexpr std::string_view kAnyCharacter{"\0\4", kMarkSize};
constexpr std::string_view kOpenBracket{"\0\5", kMarkSize};

// How a value came about.
using Facts = uint32_t;
constexpr Facts kFromVariable = 1U << 0;
constexpr Facts kFromSubstitution = 1U << 1;
constexpr Facts kOnlySubstitution = 1U << 2;   // The word is one command substitution and nothing else.
constexpr Facts kEmptyVariable = 1U << 3;      // A variable in it was empty.
constexpr Facts kEmptySubstitution = 1U << 4;  // A substitution in it printed nothing.
constexpr Facts kAfterFailure = 1U << 5;       // It has this value only if some command fails or prints nothing.
constexpr Facts kAfterFailedCd = 1U << 6;
constexpr Facts kTemporary = 1U << 7;   // Made by mktemp.
constexpr Facts kListed = 1U << 8;      // Its wildcards stand for names that a loop, `ls` or `find` hands over.
constexpr Facts kSomeListed = 1U << 9;  // And only for those of a certain age, size or owner.
constexpr Facts kUserName = 1U << 10;   // The name or id of the user who runs the command.
constexpr Facts kNamedHome = 1U << 11;  // Written ~user.
constexpr Facts kUnordered = 1U << 12;  // An array item whose index is not known.

struct Value {
  std::string text;
  Facts facts = 0;
  std::string_view written;  // The word that it was expanded from, quotes and all.

  bool has(Facts any) const { return (facts & any) != 0; }
};

using Values = std::vector<Value>;

// When there are too many values to follow, those of the lowest rank stay: short ones that may lead to / or to here.
size_t rank_of(const Value& value);

// The words with a space between them, as `eval` and `echo` take them.
Value joined(std::span<const Value> words);

// The non-empty fields of `text` between any of `separators`.
Values fields_of(const Value& text, std::string_view separators);

// Whether `text` is exactly what the program will get: no unknown part, no wildcard.
inline bool is_literal(std::string_view text) { return text.find('\0') == std::string_view::npos; }
bool has_unknown(std::string_view text);
bool has_wildcards(std::string_view text);

// Wildcards as they are written, and `unknown` for each unknown part.
std::string shown(std::string_view text, std::string_view unknown = "…");

// Enough of what shown() gives to recognise a command or path by, and `ellipsis` if that is not all.
std::string excerpt(std::string_view text, std::string_view ellipsis = "...");

// `text` for only a few of the names that its wildcards match.
std::string narrowed(std::string_view text);

// For fnmatch or Glob: literal characters escaped, unknown parts as *.
std::string as_pattern(std::string_view text);

// Turns *, ? and [...] into wildcards, as the shell does with an unquoted word.
std::string with_wildcards(std::string_view text);

// `path` made absolute against `directory` and normalized. It stays as it is if it starts with kUnknown.
std::string locate(std::string_view path, std::string_view directory);

// The same for values: where `path` leads from `directory`, with the facts of both if it is relative.
Value enter(const Value& path, const Value& directory);

}  // namespace belay::policy::shell
