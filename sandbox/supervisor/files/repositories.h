// Protects what git runs or obeys in every repository that the run did not make, and .envrc in every such folder. A
// launch walks no tree, so a folder is looked at when a call first touches a name that could make or unmake it as a git
// directory.
#pragma once

#include <map>

#include "sandbox/supervisor/files/moves.h"

namespace belay::sandbox {

inline constexpr std::string_view kGitFilePrefix = "gitdir:";

class Repositories {
 public:
  Repositories(const Boundary& boundary, const Host& host) : boundary_(boundary), host_(host) {}

  // The rule that protects `path`. Every name that a call changes must pass through here first.
  std::optional<size_t> rule_for(std::string_view path);
  // Whether something that a repository's config names lies below `path`, or would.
  std::optional<Breach> breach_below(std::string_view path);
  // The same for both ends of a folder's or a symlink's rename.
  std::optional<Breach> breach_by_move(std::string_view from, std::string_view to);
  void note_new_folder(const std::string& path) { made_.add(path, {}); }
  // Before `folder` is removed or replaced. Its inode number may then go to a folder of the run's.
  void forget_if_empty(const Entry& folder);

 private:
  struct Folder {
    bool is_git_directory = false;
    bool has_git_file = false;
  };
  Folder first_sight_of(std::string_view folder);
  // The hooks folders and included files of the repositories at and above `folder`. The plan has those at the top of a
  // writable place.
  const std::vector<Breach>& configured_in(std::string_view folder);
  void add_configured(const std::string& config, std::string_view tree, std::vector<Breach>& found, int depth) const;

  const Boundary& boundary_;
  const Host& host_;
  std::map<Inode, Folder> seen_;
  Places made_;  // A clone or a package may bring its .envrc.
  std::map<std::string, std::vector<Breach>, std::less<>> configured_;
};

}  // namespace belay::sandbox
