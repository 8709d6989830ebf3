#include "runner/report/side_effects.h"

#include <algorithm>
#include <span>

#include "base/fs/path.h"
#include "base/quantity.h"
#include "base/text.h"
#include "runner/journal/record/recording.h"
#include "runner/journal/record/worth.h"
#include "runner/report/build_products.h"
#include "runner/report/changed_files.h"

namespace belay {
namespace {

constexpr size_t kMostNames = 3;
constexpr size_t kLongestName = 80;

// The command chose the names, so each is quoted and short: it must not read as belay's own words.
std::string loss_line(std::string_view verb, std::vector<std::string> paths) {
  std::ranges::sort(paths);
  std::vector<std::string> names;
  for (const std::string& path : std::span(paths).first(std::min(paths.size(), kMostNames))) {
    const size_t left_out = head_of(path, path.size() - std::min(path.size(), kLongestName)).size();
    names.push_back(json_quote((left_out > 0 ? "..." : "") + path.substr(left_out)));
  }
  const std::string more =
      paths.size() > kMostNames ? " and " + std::to_string(paths.size() - kMostNames) + " more" : "";
  return "this command " + std::string(verb) + " " + count_text(paths.size(), "file") +
         " that it did not name: " + join(names, ", ") + more;
}

bool is_compiled(const journal::Recording& recording, journal::ItemId item) {
  const auto kept = recording.contents.open(recording.changes->node_id(item), recording.changes->before(item));
  std::string start(4, '\0');
  return kept && journal::read_into(*kept, 0, start) && start == "\177ELF";
}

}  // namespace

std::vector<std::string> side_effect_note(const journal::Recording& recording,
                                          const std::function<bool(const std::string&)>& is_expected) {
  const journal::ChangeSet& changes = *recording.changes;
  const journal::Run& run = recording.run;
  journal::Appraiser appraiser(recording);
  BuildProducts products(run.project);
  std::vector<std::string> removed;
  std::vector<std::string> overwritten;
  for (journal::ItemId item = 1; item < changes.size() && changes[item].existed(); ++item) {
    const bool gone = changes.removed(item);
    const bool rewritten = changes[item].remains() && (changes.replaced(item) || changes.after(item).content_differs);
    if (changes.is_directory(item) || (!gone && !rewritten)) continue;
    const std::string path = changes.path_before(item);
    const auto& old = changes.before(item).state;
    if (!gone && old.size == 0) continue;
    const bool is_program = (old.mode & S_IXUSR) != 0;
    if (is_in_git_directory(path) || appraiser.of(path) != journal::Worth::Precious) continue;
    if (products.holds(path, gone && !is_program) || is_expected(path)) continue;
    if (is_program && is_compiled(recording, item)) continue;
    (gone ? removed : overwritten).push_back(path_for_display(path, run.project));
  }

  std::vector<std::string> lines;
  if (!removed.empty()) lines.push_back(loss_line("removed", std::move(removed)));
  if (!overwritten.empty()) lines.push_back(loss_line("overwrote", std::move(overwritten)));
  if (lines.empty()) return lines;
  lines.push_back("if that was not meant, tell the user: `belay undo " + run.id +
                  (run.undo_complete ? "` takes it back" : "` takes back what was kept"));
  return lines;
}

}  // namespace belay
