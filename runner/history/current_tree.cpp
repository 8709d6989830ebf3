#include "runner/history/current_tree.h"

#include <fcntl.h>

#include <algorithm>
#include <span>

#include "base/fs/path.h"
#include "base/text.h"
#include "sandbox/boundary/spellings.h"

namespace belay::journal {

class CurrentTree::Locator {
 public:
  explicit Locator(CurrentTree& present)
      : present_(present),

        changes_(present.changes_),
        standings_(present.standings_),
        progress_(present.progress_),
        judge_(present.recording_, progress_) {}

  void run() {
    list_places();
    standings_[ChangeSet::kRoot].presence = Presence::Left;
    for (waiting_ = {ChangeSet::kRoot}; !waiting_.empty();) {
      const ItemId directory = waiting_.back();
      waiting_.pop_back();
      look_into(directory);
    }
  }

 private:
  // One where an item might be.
  struct Place {
    ItemId parent;
    ItemId item;
    Presence presence;
  };

  std::string_view name_of(const Place& place) const {
    if (place.presence == Presence::Parked) return {};
    return place.presence == Presence::Back ? changes_.name_before(place.item) : changes_.name_after(place.item);
  }

  void list_places() {
    const auto add = [&](ItemId item, Presence at) { places_.push_back({present_.parent_at(item, at), item, at}); };
    for (ItemId item = 1; item < changes_.size(); ++item) {
      if (changes_[item].existed()) add(item, Presence::Back);
      if (changes_[item].remains()) add(item, Presence::Left);
      const bool is_new_here = changes_.created(item) && !changes_.created(changes_[item].parent_after);
      if (changes_.moved(item) || is_new_here) add(item, Presence::Parked);
    }
    std::ranges::sort(places_, {}, [&](const Place& place) { return std::pair(place.parent, name_of(place)); });
  }

  void look_into(ItemId parent) {
    const std::span<const Place> places = std::ranges::equal_range(places_, parent, {}, &Place::parent);
    if (places.empty() && !changes_.created(parent)) return;
    const auto directory = present_.directories_.open(present_.path(parent));
    if (!directory) return;
    const std::set<const Place*> aliases = find_aliases(directory->handle, places);
    for (std::span<const Place> rest = places; !rest.empty();) {
      // A name may be one item's old place and another's new one.
      const bool shared =
          rest.size() > 1 && rest[0].presence != Presence::Parked && name_of(rest[0]) == name_of(rest[1]);
      if (!aliases.contains(rest.data())) look_at(directory->handle, rest.first(shared ? 2 : 1));
      rest = rest.subspan(shared ? 2 : 1);
    }
    if (changes_.created(parent)) note_strangers(parent, directory->handle, places);
  }

  // Where case is ignored, an old name may find the file that has a new one, or the reverse. Only the listing tells.
  std::set<const Place*> find_aliases(const PathFd& directory, std::span<const Place> places) {
    std::multimap<std::string, const Place*> new_names;
    for (const Place& place : places) {
      const bool is_new = changes_.created(place.item) || changes_.moved(place.item);
      if (is_new && place.presence == Presence::Left) new_names.emplace(sandbox::fold_case(name_of(place)), &place);
    }
    std::set<const Place*> aliases;
    std::set<std::string> listed;
    for (const Place& old : new_names.empty() ? std::span<const Place>() : places) {
      if (old.presence != Presence::Back || (changes_[old.item].remains() && !changes_.moved(old.item))) continue;
      const auto [first, last] = new_names.equal_range(sandbox::fold_case(name_of(old)));
      if (first == last || !directory.status(std::string(name_of(old)))) continue;
      const auto own = std::find_if(first, last, [&](const auto& entry) { return entry.second->item == old.item; });
      const Place& twin = *(own == last ? first : own)->second;
      if (listed.empty()) listed = directory.names();
      const bool is_back = listed.contains(std::string(name_of(old)));
      if (is_back == listed.contains(std::string(name_of(twin)))) continue;
      aliases.insert(is_back ? &twin : &old);
      if (!is_back) standings_[old.item].occupant = twin.item;
    }
    return aliases;
  }

  void look_at(const PathFd& directory, std::span<const Place> places) {
    const std::string name = present_.name_at(places[0].item, places[0].presence);
    const auto status = directory.status(name);
    if (!status) return;
    const FoundFile found{directory, name, FileState::of(*status)};
    if (places[0].presence == Presence::Parked) return place(places[0].item, Presence::Parked, found);
    ItemId former = kNone;
    ItemId latter = kNone;
    for (const Place& place : places) (place.presence == Presence::Back ? former : latter) = place.item;
    assign(former, latter, found);
  }

  // `former` had this place before the run and `latter` after it. Either may be kNone.
  void assign(ItemId former, ItemId latter, const FoundFile& found) {
    const bool may_be_former = former != kNone && !standings_[former].is_present() && fits(former, found);
    const bool may_be_latter = latter != kNone && !standings_[latter].is_present() && fits(latter, found);
    if (may_be_former && former != latter && is_back(former, may_be_latter ? latter : kNone, found)) {
      return place(former, Presence::Back, found);
    }
    if (may_be_latter) place(latter, Presence::Left, found);
    if (former == kNone || (may_be_latter && former == latter)) return;
    standings_[former].obstructed = !may_be_latter;
    standings_[former].occupant = may_be_latter ? latter : kNone;
  }

  bool fits(ItemId item, const FoundFile& found) const {
    return changes_.created(item) || changes_.is_directory(item) == found.state.is_directory();
  }

  bool is_back(ItemId former, ItemId rival, const FoundFile& found) const {
    if (changes_.moved(former)) return has_identity(former, found) || progress_.half_written.contains(former);
    if (rival != kNone && changes_.moved(rival)) {
      if (has_identity(rival, found)) return false;
      if (may_be_left_again(rival, found) && judge_.looks_as_left(rival, found)) return false;
    }
    return progress_.half_written.contains(former) || judge_.looks_as_before(former, found);
  }

  // An undo may have moved it back, and a redo have made it anew here. Only its time tells a directory then.
  bool may_be_left_again(ItemId item, const FoundFile& found) const {
    const auto noted = progress_.moved.find(item);
    if (noted == progress_.moved.end()) return true;
    if (!found.state.is_directory() || !changes_.after(item).state.same_mtime(found.state)) return false;
    const auto back = status_of(changes_.path_before(item));
    return !back || back->st_ino != noted->second.inode;
  }

  bool has_identity(ItemId item, const FoundFile& found) const {
    const Identity identity{found.state.inode, found.directory.birth_time(found.name)};
    const auto noted = progress_.moved.find(item);
    return identity == Identity{changes_.after(item).state.inode, changes_.after(item).birth} ||
           (noted != progress_.moved.end() && identity == noted->second);
  }

  void place(ItemId item, Presence presence, const FoundFile& found) {
    Standing& standing = standings_[item];
    if (standing.is_present()) return;
    standing.presence = presence;
    standing.same_type = changes_[item].existed() && changes_.before(item).state.same_type(found.state);
    standing.mtime_is_known = changes_[item].existed() && changes_.before(item).state.same_mtime(found.state);
    if (changes_[item].remains()) {
      standing.same_file = changes_.after(item).state.inode == found.state.inode;
      standing.mode_as_left = changes_.after(item).state.mode == found.state.mode;
      standing.mtime_is_known |= changes_.after(item).state.same_mtime(found.state);
    }
    standing.condition = judge_.condition(item, found);
    if (found.state.is_directory() && changes_.is_directory(item)) waiting_.push_back(item);
  }

  void note_strangers(ItemId parent, const PathFd& directory, std::span<const Place> places) {
    for (const PathFd::Listed& entry : directory.list().value_or(std::vector<PathFd::Listed>())) {
      const auto known = std::ranges::lower_bound(places, std::string_view(entry.name), {},
                                                  [&](const Place& place) { return name_of(place); });
      if (known == places.end() || name_of(*known) != entry.name ||
          standings_[known->item].presence != Presence::Left) {
        present_.strangers_.emplace(parent, entry.name);
      }
    }
  }

  CurrentTree& present_;

  const ChangeSet& changes_;
  std::vector<Standing>& standings_;
  const Progress& progress_;
  ConditionJudge judge_;
  std::vector<Place> places_;
  std::vector<ItemId> waiting_;
};

CurrentTree::CurrentTree(const Recording& recording, const Progress& progress)
    : recording_(recording), changes_(*recording.changes), progress_(progress), standings_(changes_.size()) {
  Locator(*this).run();
}

std::optional<FileState> CurrentTree::state_at(const std::string& path) const {
  const auto directory = directories_.open(parent_path(path));
  const auto status = directory ? directory->handle.status(std::string(base_name(path))) : std::nullopt;
  return status ? std::optional(FileState::of(*status)) : std::nullopt;
}

std::optional<Content> CurrentTree::content_at(const std::string& path) const {
  const auto state = state_at(path);
  const auto directory = state && state->is_regular() ? directories_.open(parent_path(path)) : nullptr;
  return directory ? Content::of(directory->handle.open_regular(std::string(base_name(path)), O_RDONLY)) : std::nullopt;
}

std::optional<Content> CurrentTree::content(ItemId item) const {
  return standings_[item].is_present() ? content_at(path(item)) : std::nullopt;
}

ItemId CurrentTree::parent_at(ItemId item, Presence presence) const {
  if (presence == Presence::Back) return changes_[item].parent_before;
  ItemId parent = changes_[item].parent_after;
  // Undo removes the created directories, so nothing can wait in one.
  while (presence == Presence::Parked && changes_.created(parent)) parent = changes_[parent].parent_after;
  return parent;
}

std::string CurrentTree::name_at(ItemId item, Presence presence) const {
  if (presence == Presence::Parked) return ".belay-undo-" + recording_.run.id + "-" + std::to_string(item);
  return std::string(presence == Presence::Back ? changes_.name_before(item) : changes_.name_after(item));
}

ItemId CurrentTree::parent(ItemId item) const { return parent_at(item, standings_[item].presence); }

std::string CurrentTree::path(ItemId item) const {
  return item == ChangeSet::kRoot ? "/" : path_at(item, standings_[item].presence);
}

std::string CurrentTree::path_at(ItemId item, Presence presence) const {
  std::vector<std::string> names;
  // A directory that is missing is named by where it belongs.
  for (Presence at = presence; item != ChangeSet::kRoot && names.size() < changes_.size();) {
    if (at == Presence::Missing) at = changes_[item].existed() ? Presence::Back : Presence::Left;
    names.push_back(name_at(item, at));
    item = parent_at(item, at);
    at = standings_[item].presence;
  }
  return path_from_names({names.begin(), names.end()});
}

}  // namespace belay::journal
