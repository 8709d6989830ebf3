#include "runner/cli/describe_change.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace belay {

std::string describe_change(std::string_view before, std::string_view after) {
  std::vector<std::string_view> removed = split(before, '\n');
  std::vector<std::string_view> added = split(after, '\n');
  while (!removed.empty() && !added.empty() && removed.back() == added.back()) {
    removed.pop_back();
    added.pop_back();
  }
  const auto [first_removed, first_added] = std::ranges::mismatch(removed, added);
  std::string lines;
  const auto add_line = [&](std::string_view mark, std::string_view line) {
    const size_t indentation = std::min(line.find_first_not_of(" \t"), line.size());
    lines += std::string(mark) + std::string(line.substr(0, indentation)) + printable(trim(line)) + "\n";
  };
  std::for_each(first_removed, removed.end(), [&](std::string_view line) { add_line("- ", line); });
  std::for_each(first_added, added.end(), [&](std::string_view line) { add_line("+ ", line); });
  return lines;
}

}  // namespace belay
