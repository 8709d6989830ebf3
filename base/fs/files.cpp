#include "base/fs/files.h"

#include <fcntl.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/fs/path.h"
#include "base/quantity.h"

namespace belay {

Result<Fd> open_file(const std::string& path, int flags, mode_t mode) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (!file) return fail_errno("open", path);
  return file;
}

Result<std::string> read_all(int fd, std::string_view name, size_t limit) {
  std::string content;
  std::array<char, 16384> buffer;
  for (;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()));
    if (count < 0) return fail_errno("read", name);
    if (count == 0) return content;
    content.append(buffer.data(), static_cast<size_t>(count));
    if (content.size() > limit) {
      return fail(std::string(name) + " is larger than the limit of " + size_text(limit), ErrorKind::TooLarge);
    }
  }
}

Status write_all(int fd, std::string_view data, std::string_view name) {
  while (!data.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, data.data(), data.size()));
    if (count < 0) return fail_errno("write", name);
    data.remove_prefix(static_cast<size_t>(count));
  }
  return {};
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  BELAY_LET(file, open_file(path, O_RDONLY));
  return read_all(file.get(), path, limit);
}

Status replace_file(const std::string& path, std::string_view content, mode_t mode) {
  const std::string target = real_path(path).value_or(path);
  std::string draft = target + ".XXXXXX";
  const Fd file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return fail_errno("create a file beside", target);
  if (const auto old = status_of(target)) {
    mode = old->st_mode & 07777;
    // Only root can keep another user's ownership, and only root needs to.
    [[maybe_unused]] const int ignored = ::fchown(file.get(), old->st_uid, old->st_gid);
  }
  Status written = write_all(file.get(), content, target);
  if (written && (::fchmod(file.get(), mode) || ::fsync(file.get()) || ::rename(draft.c_str(), target.c_str()))) {
    written = fail_errno("replace", target);
  }
  if (!written) ::unlink(draft.c_str());
  return written;
}

Status make_directories(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return {};
  const std::string parent(parent_path(path));
  if (errno != ENOENT || parent == path) return fail_errno("create the directory", path);
  BELAY_TRY(make_directories(parent, mode));
  if (::mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return {};
  return fail_errno("create the directory", path);
}

bool for_each_entry(int directory, const std::function<void(const dirent64&)>& visit) {
  alignas(dirent64) std::array<char, 16384> buffer;
  for (;;) {
    const ssize_t size = ::getdents64(directory, buffer.data(), buffer.size());
    if (size <= 0) return size == 0;
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + offset);
      if (const std::string_view name = entry->d_name; name != "." && name != "..") visit(*entry);
      offset += entry->d_reclen;
    }
  }
}

Result<std::vector<std::string>> list_directory(int at, const std::string& path) {
  const Fd directory(::openat(at, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  std::vector<std::string> names;
  const auto add = [&](const dirent64& entry) { names.emplace_back(entry.d_name); };
  if (!directory || !for_each_entry(directory.get(), add)) return fail_errno("list", path);
  return names;
}

Result<std::vector<std::string>> list_directory(const std::string& path) { return list_directory(AT_FDCWD, path); }

std::optional<struct stat> status_of(int at, const std::string& path) {
  struct stat status;
  const int flags = AT_SYMLINK_NOFOLLOW | (at == AT_FDCWD ? 0 : AT_EMPTY_PATH);
  if (::fstatat(at, path.c_str(), &status, flags) != 0) return std::nullopt;
  return status;
}

std::optional<struct stat> status_of(const std::string& path) { return status_of(AT_FDCWD, path); }

std::optional<std::string> read_link(int at, const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = ::readlinkat(at, path.c_str(), target.data(), target.size());
  if (length < 0) return std::nullopt;
  return std::string(target.data(), static_cast<size_t>(length));
}

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  if (::realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

Result<std::string> own_program() {
  std::optional<std::string> path = read_link(AT_FDCWD, "/proc/self/exe");
  if (!path) return fail_errno("find belay's own program at", "/proc/self/exe");
  return std::move(*path);
}

std::string descriptor_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

}  // namespace belay
