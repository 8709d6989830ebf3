#include <algorithm>

#include "base/fs/path.h"
#include "base/text.h"
#include "runner/report/changed_files.h"
#include "runner/report/report.h"

namespace belay {
namespace {

// GitHub drops a step's summary above 1 MiB.
constexpr size_t kMostRows = 50;
constexpr size_t kLongestCell = 300;

using Cells = std::vector<std::string>;

// A code span reads well unrendered too, but a backtick ends it and a bar splits its table row.
std::string as_code(std::string_view raw) {
  const std::string text = printable(abridged(raw, kLongestCell));
  if (trim(text).empty()) return "";
  if (text.find_first_of("`|\\<>[]") == std::string::npos) return "`" + text + "`";
  std::string escaped;
  for (const char c : text) {
    const bool is_punctuation = std::string_view("!\"#$&'()*.:<>@[\\]_`|~").find(c) != std::string_view::npos;
    escaped += is_punctuation ? "&#" + std::to_string(c) + ";" : std::string(1, c);
  }
  return "<code>" + escaped + "</code>";
}

template <typename Items, typename CellsOf>
std::string table(std::string_view title, const Cells& heads, const Items& items, CellsOf cells_of) {
  if (items.empty()) return "";
  const auto row = [](const Cells& cells) { return "| " + join(cells, " | ") + " |\n"; };
  std::string text = "\n#### " + std::string(title) + " (" + std::to_string(items.size()) + ")\n\n";
  text += row(heads) + row(Cells(heads.size(), "---"));
  for (size_t at = 0; at < std::min(items.size(), kMostRows); ++at) text += row(cells_of(items[at]));
  if (items.size() > kMostRows)
    text += "\nAnd " + std::to_string(items.size() - kMostRows) + " more; `--report FILE` lists them all.\n";
  return text;
}

std::string overview(const Report& report) {
  const journal::Run& run = report.run;
  std::string text = "\n### belay: " + (run.outcome == "exited" ? "" : run.outcome + ", ") + "exit " +
                     std::to_string(run.exit.value_or(0)) + "\n\nRun `" + run.id + "`: " + as_code(run.command) + "\n";
  if (run.outcome == "refused" && run.verdict) return text + "\nRefused: " + as_code(run.verdict->reason) + "\n";
  if (run.backend == "none") return text + "\nIt ran unconfined, so nothing was recorded.\n";
  if (report.rolled_back) text += "\nIts changes were rolled back.\n";
  return report.hindrances.empty() && !run.backend.empty() ? text + "\nNothing was blocked.\n" : text;
}

}  // namespace

std::string summary_markdown(const Report& report) {
  std::string text = overview(report);
  text += table("Blocked", {"Operation", "Target", "Rule", "Hint"}, report.hindrances, [](const journal::Blocked& it) {
    return Cells{it.operation, as_code(it.target), as_code(it.rule), as_code(it.hint)};
  });
  std::vector<journal::NetChange> changed = report.changed;
  std::ranges::stable_sort(changed, {}, [](const journal::NetChange& it) {
    return std::pair(is_bookkeeping(it), it.kind == journal::NetKind::Created);  // What was lost comes first.
  });
  const auto name = [&](const std::string& path) { return as_code(path_for_display(path, report.run.project)); };
  text += table("Changed files", {"Change", "Path"}, changed, [&](const journal::NetChange& it) {
    const std::string from = it.kind == journal::NetKind::Renamed ? name(it.from) + " to " : "";
    return Cells{std::string(kind_name(it.kind)), from + name(it.path)};
  });
  text += table("Hosts", {"Host", "Result", "Connections"}, report.connections, [](const proxy::Connection& it) {
    return Cells{as_code(it.host + ":" + std::to_string(it.port)),
                 it.allowed ? (it.audited ? "allowed by the audit" : "allowed") : "blocked", std::to_string(it.count)};
  });
  const std::string settings = report.audited ? settings_for_connections(report.connections) : "";
  if (!settings.empty()) text += "\nThese settings allow exactly what was used:\n\n    " + printable(settings) + "\n";
  return text + "\n";
}

}  // namespace belay
