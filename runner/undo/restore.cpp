#include "runner/undo/restore.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "base/fs/path.h"
#include "base/quantity.h"
#include "runner/undo/surviving_names.h"

namespace belay::journal {
namespace {

using sandbox::ChangeKind;

Status unless_failed(int error, std::string_view action, const std::string& path) {
  return error == 0 ? Status() : fail_errno(action, path, error);
}

class Restorer {
 public:
  Restorer(const Recording& recording, const UndoPlan& plan, const Progress& progress, CurrentTree& present,
           JournaledFs& editor, const OnStep& on_step)
      : recording_(recording),
        changes_(*recording.changes),
        plan_(plan),
        steps_(plan.steps),
        so_far_(progress),
        present_(present),
        editor_(editor),
        on_step_(on_step),
        progress_(recording.contents.folder(), progress),
        total_(static_cast<uint64_t>(std::ranges::count_if(steps_, &Step::acts))) {}

  // The places are freed first, then filled from the top down. What the run made goes only once all else is back.
  // Directories get their modes and times last.
  UndoReport run() {
    const ItemId end = changes_.size();
    for (const std::string& stray : plan_.strays) check(editor_.remove(stray));
    if (!report_.failures.empty()) return std::move(report_);
    for (ItemId item = 1; item < end; ++item) check(make_way(item));
    for (ItemId item = 1; item < end && changes_[item].existed(); ++item) {
      if (!creates_file(item)) perform(item, &Restorer::put_back);
    }
    other_names_ = find_surviving_names(recording_, steps_, present_);
    for (const bool objects : {true, false}) {
      for (ItemId item = 1; item < end; ++item) {
        if (creates_file(item) && steps_[item].is_object == objects) perform(item, &Restorer::put_back);
      }
    }
    const bool all_is_back = report_.failures.empty();
    for (ItemId item = end - 1; all_is_back && changes_.created(item); --item) perform(item, &Restorer::take_away);
    for (ItemId item = end - 1; item > 0; --item) check(finish_directory(item));
    progress_.end(plan_.whole && report_.failures.empty());
    if (not_given_back_ > 0) {
      report_.notes.push_back(count_text(not_given_back_, "file now belongs", "files now belong") +
                              " to you: only root can set an owner");
    }
    return std::move(report_);
  }

 private:
  bool creates_file(ItemId item) const { return steps_[item].create && !changes_.is_directory(item); }

  void check(const Status& status) {
    if (!status) report_.failures.push_back(status.error().message);
  }

  void perform(ItemId item, Status (Restorer::*action)(ItemId)) {
    if (!steps_[item].acts()) return;
    check((this->*action)(item));
    if (on_step_) on_step_(++done_, total_);
  }

  // Parks what stands in a directory that is to go, or in this item's old place.
  Status make_way(ItemId item) {
    const ItemId occupant = present_[item].occupant;
    if (steps_[item].takes_old_place() && occupant != kNone) BELAY_TRY(park(occupant));
    return steps_[item].move && changes_.created(changes_[item].parent_after) ? park(item) : Status();
  }

  Status park(ItemId item) {
    const bool leaves = steps_[item].move || (changes_.created(item) && steps_[item].discard);
    return leaves && present_[item].presence == Presence::Left ? move(item, Presence::Parked) : Status();
  }

  Status move(ItemId item, Presence to) {
    const std::string from = present_.path(item);
    BELAY_LET(identity, editor_.identity(from));
    progress_.moving(item, identity);
    BELAY_TRY(editor_.rename(from, present_.path_at(item, to)));
    present_.moved_to(item, to);
    return {};
  }

  Status take_away(ItemId item) {
    const std::string path = present_.path(item);
    BELAY_TRY(steps_[item].overridden != Problem::None ? editor_.remove_tree(path) : editor_.remove(path));
    present_.moved_to(item, Presence::Missing);
    return {};
  }

  Status put_back(ItemId item) {
    const Step& step = steps_[item];
    if (step.takes_old_place() && !present_[changes_[item].parent_before].is_present()) return {};
    if (step.clear) BELAY_TRY(editor_.remove_tree(present_.path_at(item, Presence::Back)));
    if (step.move) BELAY_TRY(move(item, Presence::Back));
    if (changes_.is_directory(item)) return step.create ? make_directory(item) : Status();
    if (step.merge) return write_merged(item);
    if (!step.create && !step.retouch) return {};
    // A draft is never seen half written. But a file with several names, or one that has moved, needs telling apart.
    if (is_drafted(item) && !changes_.moved(item) && changes_.before(item).state.links < 2) return make_file(item);
    progress_.writing(item);
    BELAY_TRY(step.create ? make_file(item) : mend_file(item));
    progress_.written(item);
    return {};
  }

  Status make_directory(ItemId item) {
    const std::string path = present_.path_at(item, Presence::Back);
    BELAY_LET(made, editor_.create(
                        path, [](const PathFd& in, const char* name) { return ::mkdirat(in.fd(), name, S_IRWXU); }));
    present_.moved_to(item, Presence::Back);
    if (changes_.moved(item)) progress_.moving(item, editor_.identity(path).value_or(Identity()));
    return unless_failed(set_mode(made, {.mode = S_IFDIR | S_IRWXU}), "set the mode of", path);
  }

  // Made under another name, so that its own never holds less than one whole version.
  bool is_drafted(ItemId item) const { return steps_[item].create && (steps_[item].discard || steps_[item].is_object); }

  Status make_file(ItemId item) {
    const std::string path = present_.path_at(item, Presence::Back);
    const std::string draft = is_drafted(item) ? join_path(parent_path(path), present_.draft_name(item)) : path;
    const Node& node = changes_.before(item);
    if (draft != path) BELAY_TRY(editor_.remove(draft));
    const auto other = other_names_.find(changes_.node_id(item));
    const bool is_linked = other != other_names_.end() && editor_.link(other->second, draft);
    Status details;
    if (!is_linked) {
      BELAY_LET(made, node.state.is_regular() ? make_regular(item, draft) : make_special(node, draft));
      details = set_details(item, made, path);
      if (details) details = unless_failed(set_mtime(made, node.state), "set the time of", path);
      if (const auto status = made.status()) progress_.remade(node.state.inode, status->st_ino);
    }
    if (draft != path) {
      const Status replaced = editor_.replace(draft, path);
      // Renaming a file over another name of its own leaves both.
      if (!replaced || is_linked) BELAY_TRY(editor_.remove(draft));
      BELAY_TRY(replaced);
    }
    if (!is_linked && node.state.links > 1) other_names_[changes_.node_id(item)] = path;
    BELAY_TRY(details);
    present_.moved_to(item, Presence::Back);
    if (changes_.moved(item)) progress_.moving(item, editor_.identity(path).value_or(Identity()));
    return {};
  }

  Result<PathFd> make_special(const Node& node, const std::string& path) {
    const std::string target(recording_.index.text(node.target));
    return editor_.create(path, [&](const PathFd& in, const char* name) {
      if (node.state.is_symlink()) return ::symlinkat(target.c_str(), in.fd(), name);
      return ::mknodat(in.fd(), name, node.state.mode & S_IFMT, node.state.size);
    });
  }

  Result<PathFd> make_regular(ItemId item, const std::string& path) {
    Result<PathFd> made = editor_.create(path, [](const PathFd& in, const char* name) {
      const Fd file(::openat(in.fd(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
      return file ? 0 : -1;
    });
    const Status filled = made ? fill(item, *made, path) : fail(made.error());
    if (filled) return made;
    if (made) BELAY_TRY(editor_.remove(path));
    if (filled.error().code != ENOSPC && filled.error().code != EDQUOT) return fail(filled.error());
    made = editor_.create(path, [&](const PathFd& in, const char* name) {
      return recording_.contents.move_out(changes_.node_id(item), changes_.before(item), in, name);
    });
    return made ? std::move(made) : fail(filled.error());
  }

  Status fill(ItemId item, const PathFd& file, const std::string& path) const {
    const auto content = recording_.contents.open(changes_.node_id(item), changes_.before(item));
    if (!content) return fail("cannot restore " + path + ": its content is missing from the store");
    // ext4 writes a truncated file out as soon as it is closed, even one that was empty.
    const Fd output = file.reopen(steps_[item].rewrite ? O_WRONLY | O_TRUNC : O_WRONLY);
    if (!output) return fail_errno("restore", path);
    if (content->size > ContentStore::kLargestPacked && clone_content(*content, output.get()) == 0) return {};
    return unless_failed(copy_content(*content, output.get()), "restore", path);
  }

  // In place, because the file may have names that the run never used.
  Status mend_file(ItemId item) {
    const std::string path = present_.path(item);
    const bool rewrite = steps_[item].rewrite;
    BELAY_LET(file, open_as(item, path, ChangeKind::Metadata));
    if (rewrite) {
      BELAY_TRY(open_as(item, path, ChangeKind::Write));
      BELAY_TRY(fill(item, file, path));
    }
    BELAY_TRY(set_details(item, file, path));
    // Newer content must not pass for the old.
    if (!rewrite && present_[item].condition == Condition::Changed) return {};
    return unless_failed(set_mtime(file, changes_.before(item).state), "set the time of", path);
  }

  Status write_merged(ItemId item) {
    const std::string path = present_.path(item);
    const std::string& text = plan_.merged.at(item);
    BELAY_LET(file, open_as(item, path, ChangeKind::Write));
    const Fd output = file.reopen(O_WRONLY);
    if (!output) return fail_errno("merge into", path);
    BELAY_TRY(unless_failed(write_at(output.get(), text, 0), "merge into", path));
    if (::ftruncate(output.get(), static_cast<off_t>(text.size())) != 0) return fail_errno("merge into", path);
    if (!present_[item].mode_as_left) return {};
    return unless_failed(set_mode(file, changes_.before(item).state), "set the mode of", path);
  }

  Result<PathFd> open_as(ItemId item, const std::string& path, ChangeKind kind) {
    BELAY_LET(file, editor_.open_to_change(path, kind));
    const auto status = file.status();
    if (status && FileState::of(*status).same_type(changes_.before(item).state)) return std::move(file);
    return fail("cannot restore " + path + ": it has just been replaced; run belay undo again");
  }

  // A new owner clears capabilities and the set-id bits, and an ACL changes the mode. Hence the order.
  Status set_details(ItemId item, const PathFd& file, const std::string& path) {
    const Node& node = changes_.before(item);
    FileState wanted = node.state;
    if (set_owner(file, wanted) != 0) {
      ++not_given_back_;
      if (wanted.is_regular()) wanted.mode &= ~static_cast<uint32_t>(S_ISUID | S_ISGID);
    }
    int error = 0;
    if (node.has_xattrs) {
      error = set_xattrs(file, recording_.index.text(node.xattrs));
    } else if (node.kept == Kept::Link && steps_[item].create) {
      const PathFd kept = recording_.contents.kept_file(changes_.node_id(item), node);
      if (kept) error = set_xattrs(file, read_xattrs(kept));
    }
    BELAY_TRY(unless_failed(set_mode(file, wanted), "set the mode of", path));
    return unless_failed(error, "set the extended attributes of", path);
  }

  Status finish_directory(ItemId item) {
    if (!plan_.selected[item] || !changes_[item].existed() || !changes_.is_directory(item)) return {};
    const Node& node = changes_.before(item);
    const Step& step = steps_[item];
    if (!present_[item].is_present() || (node.intents == 0 && !step.create)) return {};
    const bool details = step.create || step.retouch || so_far_.interrupted;
    // If others have changed its entries since, its time is theirs.
    if (!details && !present_[item].mtime_is_known && !so_far_.unfinished) return {};
    const std::string path = present_.path(item);
    BELAY_LET(directory, open_as(item, path, ChangeKind::Metadata));
    if (details) BELAY_TRY(set_details(item, directory, path));
    // Only its owner may set the time, and it is no loss where that is somebody else.
    const int error = set_mtime(directory, node.state);
    return unless_failed(error == EPERM || error == EROFS ? 0 : error, "set the time of", path);
  }

  const Recording& recording_;
  const ChangeSet& changes_;
  const UndoPlan& plan_;
  const std::vector<Step>& steps_;
  const Progress& so_far_;
  CurrentTree& present_;
  JournaledFs& editor_;
  const OnStep& on_step_;
  ProgressWriter progress_;
  uint64_t total_;
  uint64_t done_ = 0;
  uint64_t not_given_back_ = 0;
  std::map<NodeId, std::string> other_names_;
  UndoReport report_;
};

}  // namespace

UndoReport restore(const Recording& recording, const UndoPlan& plan, const Progress& progress, CurrentTree& present,
                   JournaledFs& editor, const OnStep& on_step) {
  return Restorer(recording, plan, progress, present, editor, on_step).run();
}

}  // namespace belay::journal
