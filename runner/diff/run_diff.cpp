#include "runner/diff/run_diff.h"

#include "runner/history/current_tree.h"

namespace belay::journal {
namespace {

class RunDiff {
 public:
  RunDiff(const Recording& recording, LaterVersions& later, const DiffRequest& request)
      : recording_(recording),
        changes_(*recording.changes),
        request_(request),
        progress_(read_progress(recording.contents.folder())),
        tree_(recording, progress_),
        later_(later),
        pairs_(request) {}

  Status emit() {
    for (ItemId item = 1; item < changes_.size(); ++item) {
      if (changes_[item].foreign) continue;
      changes_.is_directory(item) ? add_passengers(item) : add_file(item);
    }
    return pairs_.emit();
  }

 private:
  void add_file(ItemId item) {
    FilePairs::Side before;
    FilePairs::Side after;
    if (changes_[item].existed()) before = {changes_.path_before(item), changes_.before(item).state.mode};
    if (!keeps_its_content(item)) {
      before.read = [this, item] { return pairs_.read_kept(&recording_, item, changes_.path_before(item)); };
    }
    if (changes_[item].remains()) {
      after = {changes_.path_after(item), changes_.after(item).state.mode, [this, item] { return new_content(item); }};
    }
    if (changes_.changed(item) || before.path != after.path) pairs_.add(std::move(before), std::move(after));
  }

  void add_passengers(ItemId folder) {
    if (!changes_[folder].existed() || !changes_[folder].remains() || !tree_[folder].is_present()) return;
    if (changes_.path_before(folder) == changes_.path_after(folder)) return;
    const std::string now = tree_.path(folder);
    pairs_.add_passengers(changes_.path_before(folder), changes_.path_after(folder), now,
                          [&](const std::string& parent, const std::string& name) {
                            return parent == now && recording_.index.find_slot(changes_.node_id(folder), name) != kNone;
                          });
  }

  bool keeps_its_content(ItemId item) const {
    return changes_[item].remains() && !changes_.created(item) && !changes_.replaced(item) &&
           !changes_.after(item).content_differs;
  }

  std::optional<std::string> new_content(ItemId item) {
    const Sighting& seen = changes_.after(item);
    if (seen.state.is_symlink()) return std::string(recording_.index.text(seen.target));
    const Standing& standing = tree_[item];
    const Condition intact =
        keeps_its_content(item) && !changes_.modified(item) ? Condition::AsBefore : Condition::AsLeft;
    if (standing.is_present() && standing.condition == intact) return pairs_.read_tree(tree_.path(item));
    if (const auto kept = later_.find(recording_.run, seen.state)) return read_unless_huge(kept);
    const std::string shown = pairs_.shown(changes_.path_after(item));
    if (!standing.is_present()) {
      request_.note(shown + " has gone since the run, so its content cannot be shown");
      return std::nullopt;
    }
    if (!keeps_its_content(item) || standing.condition == Condition::Changed) {
      request_.note(shown + " has changed since the run, and is shown as it is now");
    }
    return pairs_.read_tree(tree_.path(item));
  }

  const Recording& recording_;
  const ChangeSet& changes_;
  const DiffRequest& request_;
  Progress progress_;
  CurrentTree tree_;
  LaterVersions& later_;
  FilePairs pairs_;
};

}  // namespace

Status diff_run(const Recording& recording, LaterVersions& later, const DiffRequest& request) {
  Status status = RunDiff(recording, later, request).emit();
  later.close();
  return status;
}

}  // namespace belay::journal
