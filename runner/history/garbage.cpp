#include "runner/history/garbage.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/quantity.h"
#include "base/text.h"
#include "runner/history/cache_trim.h"
#include "runner/history/eviction.h"
#include "runner/history/history.h"
#include "runner/history/orphans.h"
#include "runner/history/points.h"
#include "runner/history/usage.h"
#include "runner/journal/record/summary.h"
#include "runner/journal/store/path_fd.h"

namespace belay::journal {
namespace {

constexpr int kPatienceMilliseconds = 100;

// Those whose content only rebuildable files need.
std::vector<NodeId> rebuildable_nodes(const Recording& recording) {
  const ChangeSet& changes = *recording.changes;
  Appraiser appraiser(recording);
  std::vector<NodeId> nodes;
  for (ItemId item = 1; item < changes.size() && changes[item].existed(); ++item) {
    const Node& node = changes.before(item);
    if (node.has_content() && appraiser.of(item) != Worth::Precious) nodes.push_back(changes.node_id(item));
  }
  std::ranges::sort(nodes);
  std::vector<NodeId> wholly;
  for (auto first = nodes.begin(), last = first; first != nodes.end(); first = last) {
    last = std::upper_bound(first, nodes.end(), *first);
    if (last - first == recording.index.node(*first).names) wholly.push_back(*first);
  }
  return wholly;
}

class Collector {
 public:
  Collector(const std::string& state, const Bounds& bounds) : state_(state), bounds_(bounds) {
    const auto days = static_cast<int64_t>(std::min<uint64_t>(bounds.max_age_days, 36'500));
    cutoff_ = current_time() - days * kSecondsPerDay * kNanosecondsPerSecond;
  }

  Result<Collected> run() {
    const int64_t counted = add_to_usage(state_, 0).bytes;
    BELAY_LET(runs, read_history(state_));
    remove_orphans(state_, runs, bounds_.max_bytes == 0 ? INT64_MAX : cutoff_);
    measure(runs);
    const uint64_t bytes_before = total_bytes(holdings_);
    BELAY_TRY(drop_by_age());
    if (total_bytes(holdings_) > bounds_.max_bytes) BELAY_TRY(drop_for_room());
    result_.bytes_left = total_bytes(holdings_);
    result_.bytes = bytes_before - std::min(bytes_before, result_.bytes_left);
    note_trim(state_, counted, result_.bytes_left);

    trim_points(state_, cutoff_);
    std::vector<RunSummary> summaries = read_summaries(state_);
    const auto is_old = [&](const RunSummary& summary) { return has_expired(summary.run); };
    if (std::erase_if(summaries, is_old) > 0) replace_summaries(state_, summaries);
    BELAY_LET(entries, trim_history(state_, cutoff_));
    result_.history_entries = entries;
    return std::move(result_);
  }

 private:
  bool has_expired(const Run& run) const { return std::max(run.started, run.ended) < cutoff_; }

  void measure(const std::vector<Run>& runs) {
    std::map<Footprint::key_type, int64_t> names_elsewhere;
    const auto add = [&](Footprint& footprint, const struct stat& file) {
      footprint[{file.st_dev, file.st_ino}] = bytes_on_disk(file);
      --names_elsewhere.try_emplace({file.st_dev, file.st_ino}, S_ISDIR(file.st_mode) ? 1 : file.st_nlink)
            .first->second;
    };
    const std::set<std::string> folders = names_of_runs(state_);
    for (const Run& run : runs) {
      if (!folders.contains(run.id)) continue;
      Result<RunFolder> folder = RunFolder::open(state_, run.id);
      Holding& holding = holdings_.emplace_back(Holding{.run = &run, .busy = !folder});
      if (!folder) continue;
      if (const auto status = status_of(folder->directory(), "")) add(holding.precious, *status);
      for (const struct stat& file : ContentStore::reopen(std::move(*folder)).all_files()) add(holding.precious, file);
    }
    for (const std::string& name : entries_of(large_files_path(state_))) {
      const std::string path = join_path(large_files_path(state_), name);
      const auto status = name == kLargeFilesLock ? std::nullopt : status_of(path);
      if (!status) continue;
      add(holdings_.emplace_back().precious, *status);
      // Each use makes a link, and so sets this time.
      snapshots_[{status->st_dev, status->st_ino}].emplace_back(path, status->st_ctime * kNanosecondsPerSecond);
    }
    // A file that also has a name outside the store takes no room of its own.
    for (Holding& holding : holdings_) {
      for (auto& [file, bytes] : holding.precious) bytes = names_elsewhere[file] > 0 ? 0 : bytes;
    }
  }

  Status drop_by_age() {
    for (Holding& holding : holdings_) {
      const bool expired = holding.run != nullptr
                               ? has_expired(*holding.run)
                               : snapshots_[holding.precious.begin()->first].front().second < cutoff_;
      if (!holding.busy && (expired || bounds_.max_bytes == 0)) BELAY_TRY(remove(holding));
    }
    std::erase_if(holdings_, [](const Holding& holding) { return holding.fate == Dropped::All; });
    return {};
  }

  Status drop_for_room() {
    for (Holding& holding : holdings_) {
      if (holding.run != nullptr && !holding.busy) set_rebuildable_apart(holding);
    }
    choose_what_to_drop(holdings_, bounds_.unasked ? bounds_.max_bytes / 10 * 9 : bounds_.max_bytes, bounds_.unasked);
    std::vector<std::string> named;
    for (Holding& holding : holdings_) {
      if (holding.fate == Dropped::Rebuildable) BELAY_TRY(thin(holding));
      if (holding.fate != Dropped::All) continue;
      BELAY_TRY(remove(holding));
      const Run* run = holding.fate == Dropped::All ? holding.run : nullptr;
      if (run != nullptr && !run->derived_only && !run->dry_run) named.push_back(run->id);
    }
    if (named.empty()) return {};
    constexpr size_t kMostNamed = 8;
    const std::string more =
        named.size() > kMostNamed ? " and " + std::to_string(named.size() - kMostNamed) + " more" : "";
    named.resize(std::min(named.size(), kMostNamed));
    result_.notes.push_back("the store was over belay.undo.maxSize (" + size_text(bounds_.max_bytes) + "), so " +
                            (named.size() == 1 ? "run " : "runs ") + join(named, ", ") + more +
                            " can no longer be undone");
    return {};
  }

  void set_rebuildable_apart(Holding& holding) const {
    const auto recording = open_recording(state_, *holding.run);
    if (!recording) return;
    const ContentStore& contents = (*recording)->contents;
    uint64_t packed = 0;
    for (const NodeId id : rebuildable_nodes(**recording)) {
      const Node& node = (*recording)->index.node(id);
      packed += node.kept == Kept::Packed ? node.state.size : 0;
      for (const struct stat& file : contents.files_of(id, node)) {
        holding.rebuildable.insert(holding.precious.extract({file.st_dev, file.st_ino}));
      }
    }
    const auto pack = status_of(contents.folder().directory(), kPackFile);
    if (!pack || packed == 0) return;
    uint64_t& whole = holding.precious[{pack->st_dev, pack->st_ino}];
    whole -= holding.rebuildable[{~pack->st_dev, pack->st_ino}] = std::min(whole, packed);
  }

  Status thin(Holding& holding) const {
    const auto recording = open_recording(state_, *holding.run);
    if (recording) return drop_contents(**recording, rebuildable_nodes(**recording));
    holding.fate = Dropped::No;
    return {};
  }

  Status remove(Holding& holding) {
    holding.fate = Dropped::All;
    if (holding.run == nullptr) {
      for (const auto& name : snapshots_[holding.precious.begin()->first]) ::unlink(name.first.c_str());
      return {};
    }
    if (Status removed = remove_run(state_, holding.run->id); !removed) {
      holding.fate = Dropped::No;
      return removed.error().code == EWOULDBLOCK || removed.error().code == ENOENT ? Status() : removed;
    }
    ++result_.runs;
    // Its journal was the only sign of it.
    if (Run run = *holding.run; run.outcome == kKilled && !has_expired(run)) (void)append_run(state_, run);
    return {};
  }

  const std::string& state_;
  const Bounds& bounds_;
  int64_t cutoff_;
  std::vector<Holding> holdings_;
  std::map<Footprint::key_type, std::vector<std::pair<std::string, int64_t>>> snapshots_;  // Paths, and when last used.
  Collected result_;
};

Result<Collected> collect_under_lock(const std::string& state, const Bounds& bounds, int lock) {
  const Result<Fd> directory = open_file(state, O_RDONLY | O_DIRECTORY);
  if (!directory) return directory.error().code == ENOENT ? Result<Collected>() : fail(directory.error());
  if (TEMP_FAILURE_RETRY(::flock(directory->get(), lock)) != 0 && errno == EWOULDBLOCK) return Collected();
  return Collector(state, bounds).run();
}

// Whoever reads belay's output waits for every copy of the pipe to be closed.
void detach_keeping(int fd) {
  ::setsid();
  for (const std::string& name : list_directory("/proc/self/fd").value_or(std::vector<std::string>{"0", "1", "2"})) {
    if (const int other = parse_number<int>(name).value_or(fd); other != fd) ::close(other);
  }
  [[maybe_unused]] const int ignored = ::chdir("/");
}

}  // namespace

Result<Collected> collect_garbage(const std::string& state, const Bounds& bounds) {
  if (state.empty()) return no_state_directory();
  return collect_under_lock(state, bounds, LOCK_EX);
}

void collect_garbage_aside(const std::string& state, const Bounds& bounds, std::optional<uint64_t> max_cache_bytes) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Fd reader(ends[0]);
  Fd writer(ends[1]);
  const pid_t child = ::fork();
  if (child == 0) {
    detach_keeping(writer.get());
    if (const auto collected = collect_under_lock(state, bounds, LOCK_EX | LOCK_NB))
      leave_notes(state, collected->notes);
    if (max_cache_bytes) trim_caches(state, *max_cache_bytes);
    ::_exit(0);
  }
  writer.reset();
  pollfd ended{.fd = reader.get(), .events = POLLIN};
  if (child > 0 && ::poll(&ended, 1, kPatienceMilliseconds) == 1) ::waitpid(child, nullptr, 0);
}

}  // namespace belay::journal
