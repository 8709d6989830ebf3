// Runs in words, as belay log has them.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "runner/history/points.h"
#include "runner/journal/record/change_set.h"
#include "runner/terminal/pager.h"

namespace belay {

// "2026-01-31 09:05:00", in local time.
std::string local_time_text(int64_t nanoseconds);

// Lines for runs and points, which the caller puts in order.
class LogTable {
 public:
  // `all` holds the runs to be listed, and those that may have undone them.
  LogTable(const std::vector<journal::Run>& all, const std::vector<journal::Run>& listed, bool with_project,
           const Pager& pager);

  std::string heading() const;
  std::string line(const journal::Run& run) const;
  // `turns_back` is the N of turn~N.
  std::string line(const journal::Point& point, size_t turns_back) const;

 private:
  using Row = std::array<std::string, 6>;

  Row row_of(const journal::Run& run) const;
  std::string padded(const Row& row, Colour first) const;

  std::set<std::string> undone_;
  bool with_project_;
  const Pager& pager_;
  std::array<size_t, 5> widths_{};
};

std::string run_in_detail(const journal::Run& run);

// Those at or below `paths`, or all if there are none. They are shown relative to `here`.
std::string change_lines(const journal::ChangeSet& changes, const std::vector<std::string>& paths,
                         const std::string& here);

}  // namespace belay
