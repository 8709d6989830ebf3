// A run's net changes, for people.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runner/history/net_changes.h"

namespace belay {

// Whether `path` is a `.git`, or lies in one.
bool is_in_git_directory(std::string_view path);

// Whether it is derived, or git's own.
bool is_bookkeeping(const journal::NetChange& change);

struct ChangeLine {
  const journal::NetChange* change = nullptr;
  size_t inside = 0;  // How many others it stands for.
};

// One for each listed change. With `fold`, what came or went with its folder is only counted, on that folder's line.
std::vector<ChangeLine> lines_for(const std::vector<journal::NetChange>& changes, bool fold,
                                  const std::function<bool(const journal::NetChange&)>& is_listed);

// Bookkeeping is only counted. So is what lies in a created or removed folder, where the list would be too long or with
// `always_fold`.
std::vector<std::string> changed_lines(const std::vector<journal::NetChange>& changes, const std::string& project,
                                       size_t most_lines, bool always_fold = false);

}  // namespace belay
