#include "policy/removal/places.h"

#include <fnmatch.h>

#include <array>

#include "base/fs/path.h"
#include "base/text.h"

namespace belay::policy::removal {
namespace {

constexpr std::string_view kCommonTopLevelNames =
    "bin boot data dev etc home lib lib32 lib64 libx32 media mnt nix opt private proc root run sbin snap srv sys tmp "
    "usr var Applications Library System Users Volumes";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool is_macos_top_level(std::string_view path) {
  return is_one_of(path, "/private/etc /private/var /private/tmp /private/home");
}

}  // namespace

bool covers(std::string_view pattern, std::string_view path) {
  if (shell::is_literal(pattern)) return is_within(path, pattern);
  if (shell::has_unknown(pattern) || pattern.size() > kMaxPathBytes) return false;
  return ::fnmatch(shell::as_pattern(pattern).c_str(), std::string(path).c_str(),
                   FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
}

bool matches_everything(std::string_view name) {
  if (!contains(name, shell::kStar)) return false;
  while (take_prefix(name, ".")) continue;
  if (take_prefix(name, shell::kOpenBracket)) {
    const std::string_view set = name.substr(0, name.find(']'));
    if (!set.starts_with('!') && !set.starts_with('^') && !contains(set, "a-z")) return false;
    name.remove_prefix(std::min(set.size() + 1, name.size()));
  }
  while (take_prefix(name, shell::kStar) || take_prefix(name, shell::kAnyCharacter)) continue;
  return name.empty() || (take_prefix(name, ".") && name == shell::kStar);
}

bool is_top_level(std::string_view path) { return path.rfind('/') == 0 || is_macos_top_level(path); }

bool is_common_top_level(std::string_view path) {
  if (!is_top_level(path)) return false;
  return path == "/" || is_macos_top_level(path) || is_one_of(path.substr(1), kCommonTopLevelNames);
}

bool is_windows_root(std::string_view operand) {
  if (!contains(operand, '\\') && !contains(operand, ':')) return false;
  if (operand.find_first_not_of('\\') == std::string_view::npos) return true;
  std::string path = to_lower(operand);
  std::ranges::replace(path, '\\', '/');
  std::string_view rest = path;
  const bool is_share = take_prefix(rest, "//localhost/") || take_prefix(rest, "//127.0.0.1/");
  if ((take_prefix(rest, "//?/") || take_prefix(rest, "//./")) && rest.starts_with("volume{")) return true;
  if (rest.size() < 2 || !shell::is_letter(rest[0]) || rest[1] != (is_share ? '$' : ':')) return false;
  rest.remove_prefix(2);
  if (rest.ends_with("/*")) rest.remove_suffix(1);
  if (rest.ends_with(shell::kStar)) rest.remove_suffix(shell::kMarkSize);
  return (rest.empty() || rest[0] == '/') && path_segments(rest).size() <= 1;
}

bool looks_like_dot_folder(std::string_view path) {
  if (!path.starts_with('.')) return false;
  if (!shell::is_literal(path) || contains(path, '/')) {
    constexpr std::string_view kCommon = ".config .ssh .gnupg .aws .kube .claude .local/share .local/state .local/bin";
    return std::ranges::any_of(split(kCommon, ' '), [&](std::string_view folder) { return covers(path, folder); });
  }
  const bool is_one_cache = (path != ".cache" && contains(path, "cache")) ||
                            is_one_of(path, ".npm .pnpm-store .node-gyp .electron-gyp .thumbnails .Trash");
  const bool is_file = (looks_like_file(path) && !path.ends_with(".d")) || path.ends_with("rc") ||
                       path.ends_with("history") || path.starts_with(".zcompdump");
  return !is_one_cache && !is_file;
}

bool looks_like_block_device(std::string_view path) {
  constexpr std::array<std::string_view, 17> kPrefixes = {"sd",  "hd",  "vd",     "xvd",     "nvme",    "mmcblk",
                                                          "md",  "dm-", "disk",   "mapper/", "loop",    "rdisk",
                                                          "nbd", "rbd", "block/", "zvol/",   "mtdblock"};
  if (!take_prefix(path, "/dev/")) return false;
  return path.starts_with('\0') || path == "root" || path.starts_with("vg") ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return path.starts_with(prefix); });
}

}  // namespace belay::policy::removal
