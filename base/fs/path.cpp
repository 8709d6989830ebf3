#include "base/fs/path.h"

#include <cstring>

#include "base/text.h"

namespace belay {
namespace {

// Most paths are, and settings can hold thousands.
bool is_plainly_normal(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  return path.starts_with('/') && !path.ends_with('/') && !path.ends_with('.') && !has("//") && !has("./");
}

// Every trapped call asks this dozens of times, and rfind goes byte by byte.
size_t last_slash(std::string_view path) {
  const void* slash = path.empty() ? nullptr : ::memrchr(path.data(), '/', path.size());
  return slash == nullptr ? std::string_view::npos : static_cast<const char*>(slash) - path.data();
}

}  // namespace

std::string normalize_path(std::string_view path) {
  if (is_plainly_normal(path)) return std::string(path);
  const bool absolute = path.starts_with('/');
  std::vector<std::string_view> kept;
  for (const std::string_view segment : path_segments(path)) {
    if (segment == ".") continue;
    if (segment == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (segment != ".." || !absolute) {
      kept.push_back(segment);
    }
  }
  if (absolute) return "/" + join(kept, "/");
  return kept.empty() ? "." : join(kept, "/");
}

std::string absolute_path(std::string_view path, std::string_view directory) {
  return path.starts_with('/') ? normalize_path(path) : normalize_path(join_path(directory, path));
}

std::string join_path(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + name.size() + 1);
  path += directory;
  if (!path.empty() && !name.empty() && path.back() != '/') path += '/';
  return path += name;
}

std::string_view parent_path(std::string_view path) {
  const size_t slash = last_slash(path);
  if (slash == std::string_view::npos) return ".";
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view base_name(std::string_view path) { return path.substr(last_slash(path) + 1); }

bool is_within(std::string_view path, std::string_view directory) {
  if (directory.empty() || path.size() < directory.size()) return false;
  const bool ends_a_name = path.size() == directory.size() || path[directory.size()] == '/' || directory == "/";
  return ends_a_name && path.starts_with(directory);
}

std::string_view path_below(std::string_view path, std::string_view directory) {
  path.remove_prefix(directory.size());
  if (path.starts_with('/')) path.remove_prefix(1);
  return path;
}

std::string path_for_display(const std::string& path, const std::string& directory) {
  if (path == directory) return ".";
  return directory != "/" && is_within(path, directory) ? std::string(path_below(path, directory)) : path;
}

std::vector<std::string_view> path_segments(std::string_view path) { return words_of(path, '/'); }

}  // namespace belay
