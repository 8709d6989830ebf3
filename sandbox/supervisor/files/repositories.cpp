#include "sandbox/supervisor/files/repositories.h"

#include <algorithm>

#include "base/fs/path.h"
#include "base/git_config.h"
#include "base/text.h"

namespace belay::sandbox {
namespace {

std::optional<size_t> unless_excepted(const std::optional<Boundary::RepositoryRule>& rule, std::string_view path) {
  if (!rule || std::ranges::any_of(rule->exceptions, [&](const Glob& exception) { return exception.covers(path); }))
    return std::nullopt;
  return rule->rule;
}

// A path's last name, to be compared as its folder would.
class LastName {
 public:
  LastName(std::string_view path, const Host& host) : path_(path), written_(base_name(path)), host_(host) {}

  bool is(std::string_view name) const {
    if (written_.empty() || (written_.front() | 0x20) != (name.front() | 0x20)) return false;
    if (written_ == name) return true;
    const std::string_view bare = written_.substr(0, written_.find_last_not_of(". ") + 1);
    return bare.size() == name.size() && to_lower(bare) == to_lower(name) && host_.ignores_case(parent_path(path_));
  }

 private:
  std::string_view path_;
  std::string_view written_;
  const Host& host_;
};

}  // namespace

Repositories::Folder Repositories::first_sight_of(std::string_view folder) {
  const auto status = host_.status(std::string(folder));
  if (!status) return {};
  if (const auto known = seen_.find(inode_of(*status)); known != seen_.end()) return known->second;
  bool is_shut = false;
  const auto has = [&](std::string_view name) {
    if (host_.status(join_path(folder, name))) return true;
    is_shut |= errno == EACCES;
    return false;
  };
  const Folder found = {has("HEAD") && (has("objects") || has("commondir")),
                        host_.read(join_path(folder, ".git"), 0, kGitFilePrefix.size()) == kGitFilePrefix};
  if (!is_shut) seen_.emplace(inode_of(*status), found);
  return found;
}

std::optional<size_t> Repositories::rule_for(std::string_view path) {
  if (!boundary_.repository_hooks && !boundary_.repository_config) return std::nullopt;
  const std::string_view folder = parent_path(path);
  const LastName name(path, host_);
  if (name.is(".envrc") && made_.at(folder) == nullptr && boundary_.writable.holding(folder) != nullptr)
    return unless_excepted(boundary_.envrc, path);
  if (name.is("HEAD") || name.is("objects")) first_sight_of(folder);
  if ((name.is("config") || name.is("config.worktree")) && first_sight_of(folder).is_git_directory)
    return unless_excepted(boundary_.repository_config, path);
  bool leads_to_hooks = (name.is("commondir") && first_sight_of(folder).is_git_directory) ||
                        (name.is(".git") && first_sight_of(folder).has_git_file);
  for (std::string_view part = path; !leads_to_hooks && part.size() > 1; part = parent_path(part))
    leads_to_hooks = LastName(part, host_).is("hooks") && first_sight_of(parent_path(part)).is_git_directory;
  if (leads_to_hooks) return unless_excepted(boundary_.repository_hooks, path);
  for (const auto& [configured, rule] : configured_in(folder)) {
    if (!is_within(path, configured)) continue;
    const bool is_hooks = boundary_.repository_hooks && rule == boundary_.repository_hooks->rule;
    return unless_excepted(is_hooks ? boundary_.repository_hooks : boundary_.repository_config, path);
  }
  return std::nullopt;
}

void Repositories::add_configured(const std::string& config, std::string_view tree, std::vector<Breach>& found,
                                  int depth) const {
  constexpr int kDeepestInclude = 10;  // As in git.
  constexpr size_t kMostPaths = 256;
  const auto settings = parse_git_config(host_.read_whole(config).value_or(""));
  for (const auto& [key, value] : settings.value_or(std::vector<GitSetting>())) {
    const bool includes = key == "include.path" || (key.starts_with("includeif.") && key.ends_with(".path"));
    if (!value || (!includes && key != "core.hookspath") || found.size() >= kMostPaths) continue;
    std::string path = absolute_path(*value, includes ? parent_path(config) : tree);
    // husky's hooks in .husky/_ only pass on to the scripts beside that folder.
    if (!includes && base_name(path) == "_") path = std::string(parent_path(path));
    const auto rule = unless_excepted(includes ? boundary_.repository_config : boundary_.repository_hooks, path);
    if (!is_within(path, tree) || path == tree) continue;
    if (rule) found.push_back({path, rule});
    if (includes && rule && depth < kDeepestInclude) add_configured(path, tree, found, depth + 1);
  }
}

const std::vector<Breach>& Repositories::configured_in(std::string_view folder) {
  constexpr size_t kMostFolders = 4096;
  if (const auto known = configured_.find(folder); known != configured_.end()) return known->second;
  std::vector<Breach> found;
  if (boundary_.writable.above(folder) != nullptr) {
    found = configured_in(parent_path(folder));
    const std::string git_directory = join_path(folder, ".git");
    if (first_sight_of(git_directory).is_git_directory) add_configured(git_directory + "/config", folder, found, 0);
  }
  if (configured_.size() >= kMostFolders) configured_.clear();
  return configured_[std::string(folder)] = std::move(found);
}

std::optional<Breach> Repositories::breach_below(std::string_view path) {
  for (const Breach& configured : configured_in(parent_path(path))) {
    if (is_within(configured.path, path)) return configured;
  }
  return std::nullopt;
}

std::optional<Breach> Repositories::breach_by_move(std::string_view from, std::string_view to) {
  auto breach = breach_below(from);
  if (!breach) breach = breach_below(to);
  // Another folder takes each of these names.
  for (const std::string_view moved : {from, to}) {
    made_.remove_with_all_below(moved);
    configured_.erase(std::string(moved));
    configured_.erase(configured_.lower_bound(std::string(moved) + '/'),
                      configured_.lower_bound(std::string(moved) + '0'));
  }
  return breach;
}

void Repositories::forget_if_empty(const Entry& folder) {
  const auto known = seen_.find(inode_of(*folder.status));
  if (known == seen_.end()) return;
  if (const auto names = host_.list(folder.path); names && names->empty()) seen_.erase(known);
}

}  // namespace belay::sandbox
