#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fs/fd.h"
#include "base/result.h"

namespace belay {

// Always close-on-exec.
Result<Fd> open_file(const std::string& path, int flags, mode_t mode = 0600);

// `name` is for error messages. Past `limit` bytes it stops reading and fails with ErrorKind::TooLarge.
Result<std::string> read_all(int fd, std::string_view name, size_t limit = SIZE_MAX);
Status write_all(int fd, std::string_view data, std::string_view name);

Result<std::string> read_file(const std::string& path, size_t limit = SIZE_MAX);

// Writes beside the file and renames over it, so that a failure loses nothing. Follows a symlink at `path` and keeps
// an existing file's mode; `mode` is for a new one.
Status replace_file(const std::string& path, std::string_view content, mode_t mode = 0644);

Status make_directories(const std::string& path, mode_t mode = 0755);

// Visits all of an open directory's entries but "." and "..", in no order. Sets errno if it returns false.
bool for_each_entry(int directory, const std::function<void(const dirent64&)>& visit);

// Their names. `path` is relative to the descriptor `at`.
Result<std::vector<std::string>> list_directory(int at, const std::string& path);
Result<std::vector<std::string>> list_directory(const std::string& path);

// lstat, relative to the descriptor `at`; an empty `path` means `at` itself.
std::optional<struct stat> status_of(int at, const std::string& path);
std::optional<struct stat> status_of(const std::string& path);

std::optional<std::string> read_link(int at, const std::string& path);
std::optional<std::string> real_path(const std::string& path);

// Where the running program is.
Result<std::string> own_program();

// A path that names the open file itself, for calls that take no O_PATH descriptor.
std::string descriptor_path(int fd);

}  // namespace belay
