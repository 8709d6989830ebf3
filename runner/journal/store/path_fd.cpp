#include "runner/journal/store/path_fd.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/fs/files.h"
#include "base/fs/path.h"

namespace belay::journal {
namespace {

constexpr int kPathOnly = O_PATH | O_NOFOLLOW | O_CLOEXEC;

// Non-blocking, in case the name has become a FIFO or somebody holds a lease.
constexpr int kForContent = O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

// The supervisor needs descriptors too.
size_t directories_to_keep_open() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / 32, 1, 24);
}

}  // namespace

int64_t birth_in(const struct statx& status) {
  if ((status.stx_mask & STATX_BTIME) == 0) return 0;
  return static_cast<int64_t>(static_cast<uint64_t>(status.stx_btime.tv_sec) * 1'000'000'000 +
                              status.stx_btime.tv_nsec);
}

Unlocked::Unlocked(int fd) : fd_(fd) {
  const auto status = status_of(fd, "");
  if (!status || status->st_uid != ::geteuid() || S_ISLNK(status->st_mode)) return;
  const mode_t mode = status->st_mode & ALLPERMS;
  const mode_t wanted = mode | (S_ISDIR(status->st_mode) ? S_IRWXU : S_IRUSR | S_IWUSR);
  if (wanted != mode && ::chmod(descriptor_path(fd).c_str(), wanted) == 0) former_mode_ = mode;
}

Unlocked::~Unlocked() {
  const int saved = errno;
  if (former_mode_) ::chmod(descriptor_path(fd_).c_str(), *former_mode_);
  errno = saved;
}

std::optional<struct stat> PathFd::status() const { return status_of(fd(), ""); }

Fd PathFd::reopen(int flags) const {
  const std::string path = descriptor_path(fd());
  return Fd(with_access([&] { return ::open(path.c_str(), flags | kForContent); }));
}

std::optional<struct stat> PathFd::status(const std::string& name) const {
  struct stat status;
  if (with_access([&] { return ::fstatat(fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW); }) != 0) {
    return std::nullopt;
  }
  return status;
}

int64_t PathFd::birth_time(const std::string& name) const {
  struct statx status;
  const int result =
      with_access([&] { return ::statx(fd(), name.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status); });
  return result == 0 ? birth_in(status) : 0;
}

std::optional<std::string> PathFd::link_target(const std::string& name) const {
  std::optional<std::string> target;
  with_access([&] {
    target = read_link(fd(), name);
    return target ? 0 : -1;
  });
  return target;
}

PathFd PathFd::child(const std::string& name) const {
  return PathFd(Fd(with_access([&] { return ::openat(fd(), name.c_str(), kPathOnly); })));
}

Fd PathFd::open_regular(const std::string& name, int flags) const {
  Fd file(::openat(fd(), name.c_str(), flags | O_NOFOLLOW | kForContent));
  if (file || errno != EACCES) return file;
  const PathFd locked = child(name);
  return locked ? locked.reopen(flags) : Fd();
}

std::optional<std::vector<PathFd::Listed>> PathFd::list() const {
  const Fd directory = reopen(O_RDONLY | O_DIRECTORY);
  std::vector<Listed> entries;
  const auto add = [&](const dirent64& entry) {
    const auto looked = entry.d_type == DT_UNKNOWN ? status(entry.d_name) : std::nullopt;
    entries.push_back({entry.d_name, entry.d_ino, looked ? S_ISDIR(looked->st_mode) : entry.d_type == DT_DIR});
  };
  if (!directory || !for_each_entry(directory.get(), add)) return std::nullopt;
  return entries;
}

std::set<std::string> PathFd::names() const {
  std::set<std::string> names;
  for (Listed& entry : list().value_or(std::vector<Listed>())) names.insert(std::move(entry.name));
  return names;
}

Directories::Directories(Visitor visitor) : visitor_(std::move(visitor)), capacity_(directories_to_keep_open()) {}

Directories::Pointer Directories::open(std::string_view path) {
  Pointer current = nearest(path);
  if (!current || current->path.size() == path.size()) return current;
  for (const std::string_view segment : path_segments(path_below(path, current->path))) {
    const std::string name(segment);
    const PathFd& parent = current->handle;
    Fd fd(parent.with_access([&] { return ::openat(parent.fd(), name.c_str(), kPathOnly | O_DIRECTORY); }));
    if (!fd) return nullptr;
    OpenDirectory child{join_path(current->path, name), PathFd(std::move(fd))};
    if (visitor_ && !visitor_(*current, name, child)) return nullptr;
    current = std::make_shared<const OpenDirectory>(std::move(child));
    remember(current);
  }
  return current;
}

void Directories::forget(std::string_view path) {
  std::erase_if(recent_, [&](const Pointer& directory) { return is_within(directory->path, path); });
}

Directories::Pointer Directories::nearest(std::string_view path) {
  if (!recent_.empty() && recent_.back()->path == path) return recent_.back();
  auto best = recent_.end();
  for (auto it = recent_.begin(); it != recent_.end(); ++it) {
    const bool deeper = best == recent_.end() || (*it)->path.size() > (*best)->path.size();
    if (deeper && is_within(path, (*it)->path)) best = it;
  }
  if (best != recent_.end()) {
    std::rotate(best, best + 1, recent_.end());
    return recent_.back();
  }
  PathFd root(Fd(::open("/", kPathOnly | O_DIRECTORY)));
  const auto status = root.status();
  if (!status) return nullptr;
  remember(std::make_shared<const OpenDirectory>(OpenDirectory{"/", std::move(root), 0, status->st_ino}));
  return recent_.back();
}

void Directories::remember(Pointer directory) {
  if (recent_.size() == capacity_) recent_.erase(recent_.begin());
  recent_.push_back(std::move(directory));
}

std::vector<std::string> entries_of(const std::string& directory) {
  return list_directory(directory).value_or(std::vector<std::string>());
}

void walk_tree(const std::string& root, const TreeVisitor& visit) {
  Directories directories;
  std::vector<std::string> waiting{root};
  while (!waiting.empty()) {
    const auto directory = directories.open(waiting.back());
    waiting.pop_back();
    const auto entries = directory ? directory->handle.list() : std::nullopt;
    if (!entries) continue;
    for (const PathFd::Listed& entry : *entries) {
      if (visit(*directory, entry) && entry.is_directory) waiting.push_back(join_path(directory->path, entry.name));
    }
  }
}

}  // namespace belay::journal
