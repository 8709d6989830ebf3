#include "sandbox/boundary/places.h"

#include <algorithm>

#include "base/fs/path.h"
#include "sandbox/boundary/spellings.h"

namespace belay::sandbox {
namespace {

size_t ending_of(std::string_view path) {
  return path.empty() ? 0 : path.size() * 37 + static_cast<uint8_t>(path.back());
}

}  // namespace

void Places::add(const std::string& path, const Place& place) {
  places_.emplace(path, place);
  endings_[ending_of(path) % endings_.size()] = true;
  longest_ = std::max(longest_, path.size());
}

const Places::Item* Places::at(std::string_view path) const {
  if (!endings_[ending_of(path) % endings_.size()]) return nullptr;
  const auto found = places_.find(path);
  return found == places_.end() ? nullptr : &*found;
}

const Places::Item* Places::holding(std::string_view path) const {
  if (places_.empty()) return nullptr;
  for (path = path.substr(0, longest_ + 1);; path = parent_path(path)) {
    if (const Item* found = at(path)) return found;
    if (path.size() <= 1) return nullptr;
  }
}

const Places::Item* Places::above(std::string_view path) const {
  return path == "/" ? nullptr : holding(parent_path(path));
}

std::ranges::subrange<Places::Map::const_iterator> Places::below(std::string_view path) const {
  std::string bound = path == "/" ? "/" : std::string(path) + "/";
  const auto first = places_.upper_bound(bound);
  ++bound.back();
  return {first, places_.lower_bound(bound)};
}

void Places::remove_with_all_below(std::string_view path) {
  const auto inner = below(path);
  places_.erase(inner.begin(), inner.end());
  if (const auto found = places_.find(path); found != places_.end()) places_.erase(found);
}

int Pattern::depth_covering(std::string_view path) const {
  if (!is_within(path, base)) return -1;
  const auto covering = [](std::string_view spelling) {
    return [spelling](const Glob& exception) { return exception.covers(spelling); };
  };
  const std::string_view inner = path_below(path, base);
  int depth = glob.compare(inner).covered_depth;
  if (depth < 0 && folded_glob) {
    depth = folded_glob->compare(fold_case(inner)).covered_depth;
    if (depth < 0 || std::ranges::any_of(folded_exceptions, covering(fold_case(path)))) return -1;
    if (!ignores_case(parent_path(path))) return -1;
  }
  return depth < 0 || std::ranges::any_of(exceptions, covering(path)) ? -1 : depth_of(base) + depth;
}

bool Pattern::may_match_below(std::string_view path) const {
  if (!is_within(path, base)) return is_within(base, path);
  const std::string_view inner = path_below(path, base);
  const auto may_match = [](const Glob::Comparison& found) {
    return found.may_match_below || found.covered_depth >= 0;
  };
  return may_match(glob.compare(inner)) || (folded_glob && may_match(folded_glob->compare(fold_case(inner))));
}

int depth_of(std::string_view path) { return path == "/" ? 0 : static_cast<int>(std::ranges::count(path, '/')); }

}  // namespace belay::sandbox
