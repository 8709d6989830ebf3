// The two shapes that a resolved rule takes: a place, and a pattern.
#pragma once

#include <sys/types.h>

#include <bitset>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "base/fs/glob.h"

namespace belay::sandbox {

// A canonical path and all below it.
struct Place {
  size_t rule = 0;  // An index into Plan::rules.
  mode_t type = 0;  // As in HostPath, at launch.
  bool examined = true;
  bool has_aliases = false;  // Another spelling of the path may lead past a mount on it.
};

class Places {
 public:
  using Map = std::map<std::string, Place, std::less<>>;
  using Item = Map::value_type;

  // The first rule to name a path keeps it.
  void add(const std::string& path, const Place& place);

  void remove_with_all_below(std::string_view path);

  const Item* at(std::string_view path) const;
  // The deepest place that is `path` or lies above it.
  const Item* holding(std::string_view path) const;
  // The same, but strictly above.
  const Item* above(std::string_view path) const;
  std::ranges::subrange<Map::const_iterator> below(std::string_view path) const;

  // A place comes before those below it.
  Map::const_iterator begin() const { return places_.begin(); }
  Map::const_iterator end() const { return places_.end(); }
  bool empty() const { return places_.empty(); }

 private:
  Map places_;
  // Every trapped call asks about each folder above it, mostly in vain. These two spare it the search.
  std::bitset<1024> endings_;
  size_t longest_ = 0;
};

struct Pattern {
  size_t rule = 0;
  std::string base;  // The canonical directory before the first wildcard.
  std::string rest;  // The pattern from there on.
  Glob glob;         // `rest`, compiled.
  std::vector<Glob> exceptions;
  // For a denial, which also means the other spellings where case is ignored.
  std::optional<Glob> folded_glob;
  std::vector<Glob> folded_exceptions;

  // The number of segments in the longest leading part of `path` that matches, or -1.
  int depth_covering(std::string_view path) const;
  bool may_match_below(std::string_view path) const;
};

int depth_of(std::string_view path);

}  // namespace belay::sandbox
