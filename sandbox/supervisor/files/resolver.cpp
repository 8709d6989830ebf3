#include "sandbox/supervisor/files/resolver.h"

#include <fcntl.h>

#include <climits>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/fs/symlinks.h"
#include "base/text.h"
#include "sandbox/kernel/descriptors.h"
#include "sandbox/kernel/processes.h"

namespace belay::sandbox {
namespace {

Result<Fd> open_path(int at, const std::string& path, int flags = 0) {
  Fd opened(::openat(at, path.c_str(), O_PATH | O_CLOEXEC | flags));
  if (!opened) return refusal();
  return opened;
}

struct PathParts {
  std::string_view folder;  // Empty, or ending in a slash.
  std::string_view name;
  bool trailing_slash = false;
};

PathParts parts_of(std::string_view path) {
  const size_t last = path.find_last_not_of('/');
  const std::string_view trimmed = last == std::string_view::npos ? "/." : path.substr(0, last + 1);
  const std::string_view name = base_name(trimmed);
  return {trimmed.substr(0, trimmed.size() - name.size()), name, path.ends_with('/')};
}

std::string without_root(std::string_view folder) {
  const size_t first = folder.find_first_not_of('/');
  return std::string(first == std::string_view::npos ? "." : folder.substr(first));
}

}  // namespace

// One path's resolution. The kernel resolves what holds no symlink; symlinks are followed here, since it would take
// /proc/self and absolute targets to be the supervisor's.
class Resolver::Walk {
 public:
  Walk(Resolver& resolver, const Caller& caller) : resolver_(resolver), caller_(caller) {}

  using Parent = std::shared_ptr<const Directory>;

  Result<Location> from(int start, std::string_view path, Lookup lookup) {
    if (path.empty()) return refusal(ENOENT);
    const PathParts parts = parts_of(path);
    BELAY_LET(parent, directory_at(start, parts.folder));
    return last_step(parent, parts, lookup);
  }

  // `directory` is the caller's.
  Result<Parent> directory_from(int directory, std::string_view folder) {
    BELAY_LET(start, folder.starts_with('/') ? Fd() : resolver_.open_callers(caller_, directory, O_DIRECTORY));
    return folder.empty() ? describe(std::move(start)) : directory_at(start.get(), folder);
  }

  void stay_below(Parent root) { own_root_ = std::move(root); }

  Result<Parent> directory_at(int start, std::string_view folder) {
    BELAY_LET(base, folder.starts_with('/') ? root() : Result<int>(start));
    const std::string relative = without_root(folder);
    const open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    Fd directory = own_root_ ? Fd() : open_with_how(base, relative, how);
    if (directory) return describe(std::move(directory));
    if (!own_root_ && errno != ELOOP && !call_may_be_missing()) return refusal();

    BELAY_LET(current, describe(open_path(base, ".")));
    for (const std::string_view segment : path_segments(relative)) {
      BELAY_LET(step, in(current, std::string(segment), Lookup::Follow));
      if (!step.is(S_IFDIR)) return refusal(step.exists() ? ENOTDIR : step.absence);
      BELAY_LET(next, describe(step.open()));
      current = std::move(next);
    }
    return std::move(current);
  }

  Result<Location> last_step(const Parent& parent, const PathParts& parts, Lookup lookup) {
    if (parts.trailing_slash && lookup == Lookup::NoFollow) lookup = Lookup::Follow;
    if (parts.trailing_slash && lookup == Lookup::Create) lookup = Lookup::Name;
    BELAY_LET(found, in(parent, std::string(parts.name), lookup));
    found.trailing_slash |= parts.trailing_slash;
    return std::move(found);
  }

  std::vector<std::string>& links() { return links_; }

 private:
  Result<int> root() { return own_root_ ? Result<int>(own_root_->fd.get()) : resolver_.root_of(caller_); }

  Result<Parent> describe(Result<Fd> directory) {
    BELAY_TRY(directory);
    BELAY_LET(path, resolver_.paths_.path_of(directory->get()));
    const auto id = DirectoryId::of(directory->get(), "");
    if (!id) return refusal();
    return std::make_shared<const Directory>(Directory{std::move(*directory), std::move(path), *id});
  }

  Result<Location> of_object(Fd object, bool through_descriptor) {
    BELAY_LET(path, resolver_.paths_.path_of(object.get()));
    Location found{.entry = {std::move(path), status_of(object.get(), "")}, .through_descriptor = through_descriptor};
    if (!found.exists()) return refusal();
    found.object = std::move(object);
    return found;
  }

  Result<Location> in(const Parent& parent, std::string name, Lookup lookup) {
    const int at = parent->fd.get();
    if (name == ".." && own_root_ && parent->id == own_root_->id) name = ".";
    if ((name == "." || name == "..") && lookup != Lookup::Name) {
      BELAY_LET(directory, open_path(at, name));
      return of_object(std::move(directory), false);
    }
    Location found{.entry = {join_path(parent->path, name), status_of(at, name), parent->id.inode}};
    if (!found.exists()) found.absence = errno;
    if (found.absence != ENOENT && found.absence != ENAMETOOLONG) return refusal(found.absence);
    if (found.entry.path.size() >= PATH_MAX && parent->path.size() < PATH_MAX)
      resolver_.paths_.remember_deep_directory(at);
    const bool follows = lookup == Lookup::Follow || lookup == Lookup::Create;
    if (follows && found.is(S_IFLNK)) return follow(at, name, found.entry.path, lookup);
    found.parent = parent;
    found.name = std::move(name);
    return found;
  }

  Result<Location> follow(int parent, const std::string& name, const std::string& path, Lookup lookup) {
    if (links_.size() == kMostSymlinks) return refusal(ELOOP);
    links_.push_back(path);
    if (is_on_procfs(parent)) {
      if (path == "/proc/self" || path == "/proc/thread-self") return from(parent, own_directory(name), Lookup::Follow);
      if (resolver_.processes_.is_own(path)) {
        BELAY_LET(object, open_path(parent, name));
        return of_object(std::move(object), true);
      }
      if (resolver_.processes_.is_foreign(path) || !is_within(path, "/proc")) return refusal(EACCES);
    }
    const auto target = read_link(parent, name);
    if (!target) return refusal();
    return from(parent, *target, lookup);
  }

  // The caller's ids as its own /proc shows them: one level below the supervisor's where there is a PID namespace.
  std::string own_directory(std::string_view link) const {
    const auto id = [&](std::string_view field) {
      const std::string ids = caller_.status_field(field);
      const std::vector<std::string_view> by_depth = split(ids, '\t');
      const size_t depth = resolver_.run_.is.backend == Backend::Namespace ? 1 : 0;
      return std::string(by_depth[std::min(depth, by_depth.size() - 1)]);
    };
    return link == "self" ? id("NStgid") : id("NStgid") + "/task/" + id("NSpid");
  }

  Resolver& resolver_;
  const Caller& caller_;
  Parent own_root_;
  std::vector<std::string> links_;
};

Resolver::Resolver(const SupervisorContext& run, RunProcesses& processes)
    : run_(run), processes_(processes), proc_(::open("/proc", O_PATH | O_CLOEXEC)) {}

Result<Location> Resolver::locate(const Caller& caller, int directory, std::string_view path, Lookup lookup) {
  if (path.empty()) return refusal(ENOENT);
  // Only with user namespaces of its own can a process change its root.
  if (run_.plan.allow_nested_user_namespaces) root_.reset();
  const PathParts parts = parts_of(path);
  Walk walk(*this, caller);
  Walk::Parent parent = recall(caller, directory, parts.folder);
  if (!parent) {
    const RecentLookups::Age age = recent_.age();
    BELAY_LET(reached, walk.directory_from(directory, parts.folder));
    parent = std::move(reached);
    // An open descriptor would keep any other drive from being unmounted.
    const bool worth_keeping =
        walk.links().empty() && (is_within(parent->path, run_.boundary.shared_temp) ||
                                 run_.boundary.write_access(parent->path).writing != Writing::Denied);
    if (worth_keeping) recent_.note_directory(age, directory, parts.folder, parent);
  }
  BELAY_LET(found, walk.last_step(parent, parts, lookup));
  if (!found.exists()) recent_.note_last_name(caller.thread(), directory, parts.folder, parts.name);
  return finish(std::move(found), std::move(walk.links()));
}

Result<Location> Resolver::locate_in_root(const Caller& caller, int directory, std::string_view path, Lookup lookup) {
  Walk walk(*this, caller);
  BELAY_LET(root, walk.directory_from(directory, ""));
  walk.stay_below(root);
  BELAY_LET(found, walk.from(root->fd.get(), path, lookup));
  return finish(std::move(found), std::move(walk.links()));
}

Location Resolver::finish(Location found, std::vector<std::string> links) {
  found.respelled = spellings_->respell(found.entry.path);
  found.links = std::move(links);
  for (std::string& link : found.links) spellings_->respell(link);
  return found;
}

std::shared_ptr<const Directory> Resolver::recall(const Caller& caller, int directory, std::string_view folder) {
  auto known = recent_.directory(directory, folder);
  if (!known) return nullptr;
  const auto reached = folder.starts_with('/')
                           ? DirectoryId::of(root_of(caller).value_or(-1), without_root(folder))
                           : DirectoryId::of(proc_.get(), join_path(caller.link_to(directory), folder));
  return reached == known->id ? known : nullptr;
}

// Only the broker needs the file itself, so watching does without opening it.
Result<Location> Resolver::locate_descriptor(const Caller& caller, int fd, bool takes_open_file) {
  Location found{.through_descriptor = true};
  if (takes_open_file || run_.is.brokers_files) {
    auto object = takes_open_file ? processes_.take(caller, fd, false) : refusal(ENOSYS);
    found.is_open_file = object.has_value();
    if (!object) object = open_callers(caller, fd, 0);
    BELAY_TRY(object);
    found.object = std::move(*object);
  }
  const RecentLookups::Age age = recent_.age();
  const std::string link = found.object ? "" : caller.link_to(fd);
  struct stat& status = found.entry.status.emplace();
  if ((found.object ? ::fstat(found.object.get(), &status) : ::fstatat(proc_.get(), link.c_str(), &status, 0)) != 0)
    return refusal(errno == ENOENT ? EBADF : errno);
  std::optional<std::string> path = recent_.path_of_file(status);
  if (!path) {
    // Asking /proc costs more than checking a guess.
    const auto [folder, name] = recent_.take_last_name(caller.thread());
    const bool has_one_name = S_ISREG(status.st_mode) && status.st_nlink == 1;
    if (const auto there = folder && has_one_name ? status_of(folder->fd.get(), name) : std::nullopt;
        there && same_file(*there, status)) {
      path = join_path(folder->path, name);
      found.entry.parent_inode = folder->id.inode;
    }
    if (!path && !found.object) path = read_link(proc_.get(), link);
    if (!path) {
      BELAY_LET(opened, found.object ? Fd() : open_callers(caller, fd, 0));
      BELAY_LET(full, paths_.path_of(opened ? opened.get() : found.object.get()));
      path = std::move(full);
    }
    recent_.note_file(age, status, *path);
  }
  found.entry.path = std::move(*path);
  return finish(std::move(found), {});
}

Result<Fd> Resolver::open_callers(const Caller& caller, int fd, int flags) const {
  auto opened = open_path(proc_.get(), caller.link_to(fd), flags);
  if (!opened && opened.error().code == ENOENT) return refusal(EBADF);
  return opened;
}

Result<int> Resolver::root_of(const Caller& caller) {
  const std::lock_guard lock(root_mutex_);
  if (!root_) {
    BELAY_LET(root, open_path(AT_FDCWD, proc_path(caller.thread(), "root")));
    root_ = std::move(root);
  }
  return root_.get();
}

}  // namespace belay::sandbox
