#include "runner/report/changed_files.h"

#include <algorithm>
#include <map>

#include "base/fs/path.h"
#include "base/quantity.h"
#include "runner/journal/record/worth.h"

namespace belay {

using journal::NetChange;
using journal::NetKind;

bool is_in_git_directory(std::string_view path) { return !journal::git_directory_of(path).empty(); }

bool is_bookkeeping(const NetChange& change) {
  return change.worth == journal::Worth::Derived || is_in_git_directory(parent_path(change.path));
}

std::vector<ChangeLine> lines_for(const std::vector<NetChange>& changes, bool fold,
                                  const std::function<bool(const NetChange&)>& is_listed) {
  std::vector<ChangeLine> lines;
  std::map<std::pair<std::string_view, NetKind>, size_t> line_of_folder;
  for (const NetChange& change : changes) {
    if (!is_listed(change)) continue;
    const auto folder = line_of_folder.find({parent_path(change.path), change.kind});
    const size_t line = folder == line_of_folder.end() ? lines.size() : folder->second;
    if (line == lines.size()) {
      lines.push_back({&change});
    } else {
      ++lines[line].inside;
    }
    const bool is_whole = change.is_directory && (change.kind == NetKind::Created || change.kind == NetKind::Removed);
    if (fold && is_whole) line_of_folder[{change.path, change.kind}] = line;
  }
  return lines;
}

std::vector<std::string> changed_lines(const std::vector<NetChange>& changes, const std::string& project,
                                       size_t most_lines, bool always_fold) {
  const auto bookkeeping = static_cast<size_t>(std::ranges::count_if(changes, is_bookkeeping));
  const bool fold = always_fold || changes.size() - bookkeeping > most_lines;
  const std::vector<ChangeLine> lines = lines_for(changes, fold, std::not_fn(is_bookkeeping));

  std::vector<std::string> text;
  for (const auto& [change, inside] : lines) {
    if (text.size() == most_lines) break;
    std::string line(kind_name(change->kind));
    line.resize(std::string_view("modified ").size(), ' ');
    if (change->kind == NetKind::Renamed) line += path_for_display(change->from, project) + " -> ";
    line += path_for_display(change->path, project) + (change->is_directory ? "/" : "");
    text.push_back(line + folded_files_text(inside));
  }
  if (lines.size() > most_lines) text.push_back("and " + std::to_string(lines.size() - most_lines) + " more");
  if (bookkeeping > 0) text.push_back(count_text(bookkeeping, "change") + " to derived files and git's own");
  return text;
}

}  // namespace belay
