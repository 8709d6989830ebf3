#include "sandbox/boundary/walked_trees.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/nanoseconds.h"

namespace belay::sandbox {
namespace {

constexpr size_t kMostTreeEntries = 50'000;

bool link_tree(int parent, const std::string& name, const std::string& host, size_t& made) {
  ++made;
  const auto status = status_of(host);
  if (!status || !S_ISDIR(status->st_mode)) return ::symlinkat(host.c_str(), parent, name.c_str()) == 0;
  const auto names = list_directory(host);
  if (!names || ::mkdirat(parent, name.c_str(), 0755) != 0) return false;
  const Fd folder(::openat(parent, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return std::ranges::all_of(
      *names, [&](const std::string& inner) { return link_tree(folder.get(), inner, join_path(host, inner), made); });
}

}  // namespace

void link_trees(int folder, const std::string& host, int64_t since) {
  std::vector<std::pair<int64_t, std::string>> trees;
  for (std::string& name : list_directory(host).value_or(std::vector<std::string>())) {
    const auto status = status_of(join_path(host, name));
    const int64_t added = status ? nanoseconds_of(status->st_ctim) : 0;
    if (added >= since && !status_of(folder, name)) trees.emplace_back(added, std::move(name));
  }
  std::ranges::sort(trees, std::greater());
  size_t made = 0;
  for (const auto& [added, name] : trees) {
    if (made >= kMostTreeEntries) break;
    // Half a tree must never pass for a package.
    const std::string unfinished = ".belay-" + std::to_string(::getpid()) + "-" + name;
    if (link_tree(folder, unfinished, join_path(host, name), made))
      ::renameat(folder, unfinished.c_str(), folder, name.c_str());
  }
}

}  // namespace belay::sandbox
