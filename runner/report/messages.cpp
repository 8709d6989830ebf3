#include "runner/report/messages.h"

#include <algorithm>
#include <span>

namespace belay {
namespace {

using journal::Blocked;

constexpr size_t kMostGroups = 4;
constexpr size_t kMostTargets = 6;
constexpr size_t kMostTargetsInGroup = 3;
constexpr size_t kMostAnnotations = 10;  // GitHub shows no more for one step.

using Group = std::vector<const Blocked*>;

// Every rule gets a group before any gets a second, and every group gets a line before any gets a second.
std::vector<Group> groups_to_show(const std::vector<Blocked>& blocks) {
  if (blocks.empty()) return {};
  std::vector<Group> groups{{&blocks.back()}};
  for (const Blocked& blocked : blocks) {
    const auto same_rule = [&](const Group& group) { return group.front()->rule == blocked.rule; };
    if (groups.size() < kMostGroups && std::ranges::none_of(groups, same_rule)) groups.push_back({&blocked});
  }
  for (const Blocked& blocked : blocks) {
    const auto group = std::ranges::find_if(groups, [&](const Group& candidate) {
      return candidate.front()->rule == blocked.rule && candidate.front()->hint == blocked.hint;
    });
    if (group == groups.end()) {
      if (groups.size() < kMostGroups) groups.push_back({&blocked});
    } else if (group->size() < kMostTargetsInGroup && group->front() != &blocked) {
      group->push_back(&blocked);
    }
  }
  size_t spare = kMostTargets - groups.size();
  for (Group& group : groups) {
    group.resize(std::min(group.size(), spare + 1));
    spare -= group.size() - 1;
    std::ranges::sort(group);
  }
  std::ranges::sort(groups);
  return groups;
}

}  // namespace

std::string block_line(const Blocked& blocked) {
  const std::string_view verb = blocked.operation == "write"     ? "write to "
                                : blocked.operation == "read"    ? "read of "
                                : blocked.operation == "connect" ? "connection to "
                                                                 : "creation of ";
  return "blocked " + std::string(verb) + blocked.target + " (" + blocked.rule + ")";
}

std::string block_line_with_hint(const Blocked& blocked) {
  return block_line(blocked) + (blocked.hint.empty() ? "" : "; " + blocked.hint);
}

std::vector<std::string> fold_blocks(const std::vector<Blocked>& blocks, const std::string& advice) {
  std::vector<std::string> lines;
  size_t hidden = blocks.size();
  for (const Group& group : groups_to_show(blocks)) {
    for (const Blocked* blocked : group) lines.push_back(block_line(*blocked));
    if (!group.front()->hint.empty()) lines.push_back("  " + group.front()->hint);
    hidden -= group.size();
  }
  if (!advice.empty()) lines.push_back(advice);
  if (hidden > 0) lines.push_back("and " + std::to_string(hidden) + " more; --report FILE lists them all");
  return lines;
}

std::vector<std::string> block_annotations(const std::vector<Blocked>& blocks) {
  std::vector<std::string> lines;
  for (const Blocked& blocked : std::span(blocks).first(std::min(blocks.size(), kMostAnnotations))) {
    lines.push_back(block_line_with_hint(blocked));
  }
  return lines;
}

}  // namespace belay
