#include "runner/cli/log_text.h"

#include <algorithm>
#include <ctime>

#include "base/fs/path.h"
#include "base/text.h"

namespace belay {
namespace {

using journal::Run;

std::string status_text(const Run& run) {
  const bool has_own_status = run.exit && (run.outcome == "exited" || run.outcome == "signalled");
  return has_own_status ? "exit " + std::to_string(*run.exit) : run.outcome;
}

std::string changes_text(const Run& run, bool undone) {
  std::vector<std::string> parts;
  const auto add = [&](uint64_t count, const char* what) {
    if (count > 0) parts.push_back(std::to_string(count) + " " + what);
  };
  add(run.changes.created, "created");
  add(run.changes.modified, "modified");
  add(run.changes.removed, "removed");
  add(run.changes.renamed, "renamed");
  add(run.blocked.size(), "blocked");
  if (run.dry_run || undone) parts.emplace_back(run.dry_run ? "dry run" : "undone");
  if (run.dropped != journal::Dropped::No) {
    parts.emplace_back(run.dropped == journal::Dropped::All ? "dropped" : "derived files dropped");
  }
  if (!run.undo_complete && !run.backend.empty())
    parts.emplace_back(run.changes.any() ? "not all kept" : "not recorded");
  return parts.empty() ? "-" : join(parts, ", ");
}

// Those that an undo has taken back whole, unless it was itself undone.
std::set<std::string> undone_runs(const std::vector<Run>& runs) {
  std::set<std::string> undone;
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    if (run->undoes && run->undoes->whole && !undone.contains(run->id)) undone.insert(run->undoes->run);
  }
  return undone;
}

}  // namespace

std::string local_time_text(int64_t nanoseconds) {
  const time_t seconds = nanoseconds / kNanosecondsPerSecond;
  tm parts{};
  std::array<char, 32> text{};
  if (::localtime_r(&seconds, &parts) != nullptr) std::strftime(text.data(), text.size(), "%F %T", &parts);
  return text.data();
}

LogTable::LogTable(const std::vector<Run>& all, const std::vector<Run>& listed, bool with_project, const Pager& pager)
    : undone_(undone_runs(all)), with_project_(with_project), pager_(pager), widths_{3, 4, 7, 6, 7} {
  for (const Run& run : listed) {
    const Row row = row_of(run);
    for (size_t i = 0; i < widths_.size(); ++i) widths_[i] = std::max(widths_[i], row[i].size());
  }
}

LogTable::Row LogTable::row_of(const Run& run) const {
  return {run.id,
          local_time_text(run.started),
          std::string(run.verdict ? policy::decision_name(run.verdict->decision) : "-"),
          printable(status_text(run)),
          changes_text(run, undone_.contains(run.id)),
          printable((with_project_ ? run.project + ": " : "") + abridged(run.command))};
}

std::string LogTable::padded(const Row& row, Colour first) const {
  std::string line;
  for (size_t i = 0; i < widths_.size(); ++i) {
    line.append(pager_.paint(i == 0 ? first : Colour::None, row[i])).append(widths_[i] + 2 - row[i].size(), ' ');
  }
  return line + row.back() + "\n";
}

std::string LogTable::heading() const {
  return padded({"RUN", "TIME", "VERDICT", "STATUS", "CHANGES", "COMMAND"}, Colour::None);
}

std::string LogTable::line(const Run& run) const { return padded(row_of(run), Colour::Yellow); }

std::string LogTable::line(const journal::Point& point, size_t turns_back) const {
  const std::string turn = turns_back == 0 ? "turn" : "turn~" + std::to_string(turns_back);
  std::string label = point.kind == journal::PointKind::Mark ? "mark" : turn;
  label.resize(std::max(label.size(), widths_[0]), ' ');
  return pager_.paint(Colour::Cyan, label + "  " + local_time_text(point.time) + "  " + printable(point.name)) + "\n";
}

std::string run_in_detail(const Run& run) {
  std::string text;
  const auto add = [&](std::string name, const std::string& value) {
    name.resize(11, ' ');
    if (!value.empty()) text += name + printable(value) + "\n";
  };
  add("run", run.id);
  add("time", local_time_text(run.started));
  add("command", run.command);
  add("directory", run.directory);
  if (const auto& verdict = run.verdict) {
    add("verdict",
        std::string(decision_name(verdict->decision)) + (verdict->reason.empty() ? "" : ": " + verdict->reason));
  }
  add("backend", run.backend);
  add("status", status_text(run));
  for (const journal::Blocked& block : run.blocked) {
    add("blocked", block.operation + " " + block.target + " (" + block.rule + ")");
    add("", block.hint);
  }
  add("changes", changes_text(run, false));
  return text;
}

std::string change_lines(const journal::ChangeSet& changes, const std::vector<std::string>& paths,
                         const std::string& here) {
  const std::vector<bool> named = changes.within(paths.empty() ? std::vector<std::string>{"/"} : paths);
  std::vector<std::pair<std::string, const char*>> lines;
  for (journal::ItemId item = 1; item < changes.size(); ++item) {
    if (!named[item] || !changes.changed(item)) continue;
    const auto shown = [&](const std::string& path) {
      return path_for_display(path, here) + (changes.is_directory(item) ? "/" : "");
    };
    const std::string after = changes[item].remains() ? shown(changes.path_after(item)) : "";
    const std::string before = changes[item].existed() ? shown(changes.path_before(item)) : "";
    const std::string note = changes.lost(item) ? " (not kept)" : "";
    if (changes.created(item)) lines.emplace_back(after, "created ");
    if (changes.removed(item)) lines.emplace_back(before + note, "removed ");
    if (changes.moved(item)) lines.emplace_back(before + " -> " + after, "renamed ");
    if (changes.modified(item)) lines.emplace_back(after + note, "modified");
  }
  std::ranges::stable_sort(lines, {}, [](const auto& line) -> const std::string& { return line.first; });
  std::string text;
  for (const auto& [path, verb] : lines) text += std::string("  ") + verb + " " + printable(path) + "\n";
  return text;
}

}  // namespace belay
