#include "sandbox/boundary/overlay_tree.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "base/word_list.h"
#include "sandbox/boundary/walked_trees.h"

namespace belay::sandbox {
namespace {

// Two lists of records, each "STAMP PATH" and a zero byte. A later record of a path wins.
constexpr std::string_view kLaunchList = ".launch-folders-1";
constexpr std::string_view kOtherList = ".other-folders-1";
constexpr size_t kMostFoldersAtLaunch = 100;
constexpr int64_t kLargestDatabaseAtLaunch = 1 << 20;
// Tools ask whether their cache is writable, or resolve its path, before they write. So the folders at an overlay's
// top are real from the start, unless that takes more links than this.
constexpr size_t kMostLinksAhead = 250;
constexpr const char* kUnfinished = ".belay-unfinished";

int64_t modified_at(const std::string& path) {
  struct stat status;
  return ::stat(path.c_str(), &status) == 0 ? nanoseconds_of(status.st_mtim) : 0;
}

// A folder that changed in this very tick of the clock can change again unseen, so its stamp must not match.
int64_t stamp_of(const std::string& host) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  const int64_t modified = modified_at(host);
  return modified == nanoseconds_of(now) ? modified - 1 : modified;
}

std::string stamp_record(std::string_view path, int64_t stamp) {
  return std::to_string(stamp) + " " + std::string(path) + '\0';
}

// Folders named after a hash come in hundreds, and their tools write before they read.
bool waits_for_a_write(std::string_view path) {
  return std::ranges::any_of(path_segments(path), [](std::string_view name) {
    return holds_walked_trees(name) ||
           (name.size() <= 2 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos);
  });
}

// SQLite resolves links itself, and would then write beside the host's file.
bool is_database(std::string_view name) {
  return name.ends_with(".db") || name.ends_with(".sqlite") || name.ends_with(".sqlite3") || name == ".global-cache";
}

bool is_database_log(std::string_view name) {
  return (name.ends_with("-wal") || name.ends_with("-shm") || name.ends_with("-journal")) &&
         is_database(name.substr(0, name.rfind('-')));
}

bool copy_into(int folder, const std::string& name, const Fd& original) {
  const auto status = status_of(original.get(), "");
  if (!status || !S_ISREG(status->st_mode)) return false;
  const Fd from(::open(descriptor_path(original.get()).c_str(), O_RDONLY | O_CLOEXEC));
  ::unlinkat(folder, kUnfinished, 0);
  const Fd to(::openat(folder, kUnfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & 0777));
  ssize_t sent = to ? 1 : -1;
  while (sent > 0) sent = TEMP_FAILURE_RETRY(::sendfile(to.get(), from.get(), nullptr, size_t{1} << 30));
  const timespec times[] = {status->st_atim, status->st_mtim};
  if (sent == 0 && ::futimens(to.get(), times) == 0 && ::renameat(folder, kUnfinished, folder, name.c_str()) == 0)
    return true;
  ::unlinkat(folder, kUnfinished, 0);
  return false;
}

// The host's newer database knows the host's newer entries. One that is open, as its log shows, stays.
bool wants_database(int folder, const std::string& name, const std::string& host, int64_t largest) {
  struct stat theirs;
  if (!is_database(name) || ::stat(host.c_str(), &theirs) != 0 || theirs.st_size > largest) return false;
  const auto ours = status_of(folder, name);
  if (!ours || S_ISLNK(ours->st_mode)) return true;
  return nanoseconds_of(ours->st_mtim) < nanoseconds_of(theirs.st_mtim) && !status_of(folder, name + "-wal") &&
         !status_of(folder, name + "-journal");
}

bool is_small_folder(const std::string& path) {
  const auto names = list_directory(path);
  return names && names->size() <= kMostLinksAhead;
}

Fd open_below(int folder, const std::string& name) {
  return Fd(::openat(folder, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// With no moment in which a reader finds neither, where the file system can do that.
bool put_folder_for_link(int parent, const std::string& folder, const std::string& link) {
  if (::renameat2(parent, folder.c_str(), parent, link.c_str(), RENAME_EXCHANGE) == 0)
    return ::unlinkat(parent, folder.c_str(), 0) == 0;
  return ::unlinkat(parent, link.c_str(), 0) == 0 && ::renameat(parent, folder.c_str(), parent, link.c_str()) == 0;
}

}  // namespace

const Overlay* OverlayTree::overlay_of(std::string_view path) const {
  const auto found = std::ranges::find(overlays_.folders, path.substr(0, path.find('/')), &Overlay::name);
  return found == overlays_.folders.end() ? nullptr : &*found;
}

std::string OverlayTree::twin_of(std::string_view path) const {
  const Overlay* overlay = overlay_of(path);
  return overlay == nullptr ? "" : join_path(overlay->host, path_below(path, overlay->name));
}

// What was opened is judged, since the way to it may lead through a place that the command can change.
Fd OverlayTree::open_if_read_only(const std::string& host) const {
  Fd opened(::open(host.c_str(), O_PATH | O_CLOEXEC));
  const auto real = read_link(AT_FDCWD, descriptor_path(opened.get()));
  return real && is_read_only_(*real) ? std::move(opened) : Fd();
}

bool OverlayTree::is_stale(std::string_view path, int64_t stamp) const {
  const std::string twin = twin_of(path);
  return !twin.empty() && modified_at(twin) != stamp;
}

Fd OverlayTree::open_folder(std::string_view path) const {
  Fd folder = open_below(AT_FDCWD, overlays_.root);
  for (const std::string_view name : path_segments(path)) folder = open_below(folder.get(), std::string(name));
  return folder;
}

Fd OverlayTree::lock() {
  Fd list(::open((overlays_.root + std::string(kOtherList)).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (list) (void)TEMP_FAILURE_RETRY(::flock(list.get(), LOCK_EX));
  stamps_.clear();
  return list;
}

void OverlayTree::read_stamps(std::string_view list, Stamps& stamps) const {
  const std::string text = read_file(overlays_.root + std::string(list)).value_or("");
  for (const std::string_view record : split(text, '\0')) {
    const size_t space = record.find(' ');
    const auto stamp = space == std::string_view::npos ? std::nullopt : parse_number<int64_t>(record.substr(0, space));
    if (stamp) stamps[std::string(record.substr(space + 1))] = *stamp;
  }
}

// Written in place, since one list is also the lock. A torn list only hides some of the host's newer entries.
void OverlayTree::save_stamps() const {
  std::vector<const Stamps::value_type*> records;
  for (const auto& record : stamps_) records.push_back(&record);
  std::ranges::stable_sort(records, {}, [](const auto* record) { return std::ranges::count(record->first, '/'); });
  std::string at_launch;
  std::string others;
  for (size_t room = kMostFoldersAtLaunch; const auto* record : records) {
    const bool early = room > 0 && !waits_for_a_write(record->first);
    (early ? at_launch : others) += stamp_record(record->first, record->second);
    if (early) --room;
  }
  for (const auto& [list, text] : {std::pair(kLaunchList, &at_launch), std::pair(kOtherList, &others)}) {
    const auto file = open_file(overlays_.root + std::string(list), O_WRONLY | O_CREAT | O_TRUNC);
    if (file) (void)write_all(file->get(), *text, list);
  }
}

void OverlayTree::link_entries(int folder, const std::string& path, const std::string& host) {
  const Overlay& overlay = *overlay_of(path);
  const bool at_top = path == overlay.name;
  const int64_t last_listed = stamps_.contains(path) ? stamps_[path] : 0;
  if (host == twin_of(path)) stamps_[path] = stamp_of(host);
  if (holds_walked_trees(base_name(path))) return link_trees(folder, host, last_listed);
  std::vector<std::string> names = list_directory(host).value_or(std::vector<std::string>());
  std::ranges::sort(names);
  for (const std::string& name : list_directory(folder, ".").value_or(std::vector<std::string>())) {
    if (!std::ranges::binary_search(names, name) && read_link(folder, name) == join_path(host, name))
      ::unlinkat(folder, name.c_str(), 0);
  }
  for (const std::string& name : names) {
    const std::string entry = join_path(host, name);
    const std::string own = join_path(path, name);
    if (is_database_log(name) || (at_top && is_one_of(name, overlay.apart))) continue;
    if (wants_database(folder, name, entry, largest_database_) && copy_into(folder, name, open_if_read_only(entry)))
      continue;
    const bool linked = ::symlinkat(entry.c_str(), folder, name.c_str()) == 0;
    // The command has made a folder of this name before the host did.
    if (!linked && !stamps_.contains(own) && open_below(folder, name)) refresh(own);
    if (linked && at_top && !holds_walked_trees(name) && is_small_folder(entry)) replace_link(own);
  }
}

void OverlayTree::refresh(const std::string& path) {
  const std::string twin = twin_of(path);
  if (path == overlay_of(path)->name) ::mkdirat(open_folder("").get(), path.c_str(), 0755);
  const Fd folder = open_folder(path);
  if (!folder) {
    stamps_.erase(path);
  } else if (modified_at(twin) == 0 || open_if_read_only(twin)) {
    link_entries(folder.get(), path, twin);
  } else {
    stamps_[path] = stamp_of(twin);
  }
}

bool OverlayTree::replace_link(const std::string& path) {
  const Overlay* overlay = overlay_of(path);
  if (overlay == nullptr || is_one_of(path_below(path, overlay->name), overlay->shut)) return false;
  const std::string name(base_name(path));
  const Fd parent = open_folder(parent_path(path));
  const std::string host = read_link(parent.get(), name).value_or("");
  if (!is_within(host, overlay->host) || normalize_path(host) != host) return false;
  struct stat status;
  if (::stat(host.c_str(), &status) != 0) return errno == ENOENT && ::unlinkat(parent.get(), name.c_str(), 0) == 0;
  const Fd original = open_if_read_only(host);
  if (!original) return false;
  if (!S_ISDIR(status.st_mode)) return copy_into(parent.get(), name, original);
  const std::string unfinished = kUnfinished + std::to_string(stamp_of(host)) + "-" + std::to_string(::getpid());
  if (::mkdirat(parent.get(), unfinished.c_str(), 0700 | (status.st_mode & 0055)) != 0) return false;
  link_entries(open_below(parent.get(), unfinished).get(), path, host);
  return put_folder_for_link(parent.get(), unfinished, name);
}

bool OverlayTree::make_own(const std::string& path) {
  const Fd list = lock();
  const bool replaced = replace_link(path);
  for (const auto& [folder, stamp] : stamps_) {
    const std::string_view into = waits_for_a_write(folder) ? kOtherList : kLaunchList;
    const auto file = open_file(overlays_.root + std::string(into), O_WRONLY | O_CREAT | O_APPEND);
    if (file) (void)write_all(file->get(), stamp_record(folder, stamp), into);
  }
  return replaced;
}

void OverlayTree::prepare_trees_beside(std::string_view path) {
  const std::string_view folder = parent_path(path);
  for (const std::string& name : list_directory(open_folder(folder).get(), ".").value_or(std::vector<std::string>())) {
    if (holds_walked_trees(name)) make_own(join_path(folder, name));
  }
}

void OverlayTree::catch_up_quickly() {
  Stamps known;
  read_stamps(kLaunchList, known);
  const bool must_save = known.size() > kMostFoldersAtLaunch;
  // An overlay that is new, or that a command or `belay gc` has removed, is stale if the host has anything.
  for (const Overlay& overlay : overlays_.folders) {
    const auto [record, is_new] = known.try_emplace(overlay.name, 0);
    if (!is_new && !status_of(join_path(overlays_.root, overlay.name))) record->second = 0;
  }
  std::erase_if(known, [&](const auto& record) { return !is_stale(record.first, record.second); });
  if (known.empty() && !must_save) return;
  const Fd list = lock();
  largest_database_ = kLargestDatabaseAtLaunch;
  read_stamps(kOtherList, stamps_);
  read_stamps(kLaunchList, stamps_);
  for (const auto& [path, stamp] : known) refresh(path);
  save_stamps();
}

void OverlayTree::catch_up(std::string_view path) {
  const Overlay* overlay = overlay_of(path);
  if (overlay == nullptr) return;
  const Fd list = lock();
  read_stamps(kOtherList, stamps_);
  read_stamps(kLaunchList, stamps_);
  std::vector<std::string> stale;
  for (const auto& [folder, stamp] : stamps_) {
    if (is_within(folder, overlay->name) && is_stale(folder, stamp)) stale.push_back(folder);
  }
  for (const std::string& folder : stale) refresh(folder);
  if (!stale.empty()) save_stamps();
}

}  // namespace belay::sandbox
