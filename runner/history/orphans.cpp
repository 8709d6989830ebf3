#include "runner/history/orphans.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "runner/journal/store/drive_folders.h"
#include "runner/journal/store/path_fd.h"

namespace belay::journal {
namespace {

std::string unreached_path(const std::string& state) { return join_path(state, "unreached"); }

int64_t seconds_ago(int64_t seconds) { return current_time() - seconds * kNanosecondsPerSecond; }

bool is_older(const std::string& path, int64_t time) {
  const auto status = status_of(path);
  return status && status->st_mtime < time / kNanosecondsPerSecond;
}

std::vector<std::string> paths_in(const std::string& directory) {
  std::vector<std::string> paths = entries_of(directory);
  for (std::string& path : paths) path = join_path(directory, path);
  return paths;
}

}  // namespace

Status remove_run(const std::string& state, const std::string& id) {
  BELAY_LET(folder, RunFolder::open(state, id));
  DriveFolders drives(folder.read(kDrivesFile).value_or(""));
  if (!drives.remove_all() && make_private_directory(unreached_path(state))) {
    ::renameat(folder.directory(), kDrivesFile, AT_FDCWD, join_path(unreached_path(state), id).c_str());
  }
  BELAY_TRY(folder.remove());
  ::unlink((run_path(state, id) + kThinnedSuffix).c_str());
  return {};
}

void remove_orphans(const std::string& state, const std::vector<Run>& runs, int64_t cutoff) {
  std::set<std::string> unknown = names_of_runs(state);
  for (const Run& run : runs) unknown.erase(run.id);
  for (const std::string& id : unknown) {
    // One with no journal was left half made or half removed, unless a run is making it just now. One that this belay
    // cannot read may be a newer one's.
    const std::string path = run_path(state, id);
    const int64_t limit = status_of(join_path(path, kJournalFile)) ? cutoff : INT64_MAX;
    if (is_run_id(id) && is_older(path, std::min(limit, seconds_ago(60)))) (void)remove_run(state, id);
  }
  for (const std::string& path : paths_in(edits_path(state))) {
    if (!is_older(path, std::max(cutoff, seconds_ago(kSecondsPerDay)))) continue;
    if (Result<RunFolder> folder = RunFolder::open(path)) (void)folder->remove();
  }
  for (const std::string& path : paths_in(unreached_path(state))) {
    const bool gone = DriveFolders(read_file(path).value_or("")).remove_all();
    if (gone || is_older(path, seconds_ago(365 * kSecondsPerDay))) ::unlink(path.c_str());
  }
}

}  // namespace belay::journal
