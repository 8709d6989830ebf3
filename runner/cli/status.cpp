#include <unistd.h>

#include "base/fs/files.h"
#include "base/quantity.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/cli/named_point.h"
#include "runner/context/context.h"
#include "runner/history/jobs.h"
#include "runner/history/project.h"
#include "runner/report/changed_files.h"
#include "runner/terminal/pager.h"

namespace belay {
namespace {

using Jobs = std::vector<journal::RunningJob>;

constexpr int kStatusVersion = 1;
constexpr size_t kMostStatusLines = 200;

std::string status_json(const std::string& point, const journal::NetChanges& net, const Jobs& jobs,
                        const std::string& project) {
  JsonWriter json;
  json.begin_object().field("version", kStatusVersion).field("since", point);
  write_net_changes(json.key("changes"), net.changes, project);
  write_jobs(json.key("jobs"), jobs);
  json.key("unreadRuns").begin_array();
  for (const journal::Run& run : net.unknown) json.value(run.id);
  return json.end_array().end_object().text() + "\n";
}

Colour colour_of_change(std::string_view line) {
  if (line.starts_with("created")) return Colour::Green;
  if (line.starts_with("removed")) return Colour::Red;
  return line.starts_with("modified") || line.starts_with("renamed") ? Colour::Yellow : Colour::None;
}

std::string status_lines(const std::string& point, const journal::NetChanges& net, const Jobs& jobs,
                         const std::string& project, const Pager& pager) {
  const std::string since = printable(point == "session" ? "the session began" : point);
  std::string text = net.changes.empty() ? "No changes since " + since + ".\n"
                                         : "Since " + since + ", in " + count_text(net.runs.size(), "run") + ":\n";
  for (const std::string& line : changed_lines(net.changes, project, kMostStatusLines, true)) {
    text += "  " + pager.paint(colour_of_change(line), printable(line)) + "\n";
  }
  if (!jobs.empty()) text += "Still running:\n";
  for (const auto& job : jobs) text += "  " + job.run.id + "  " + printable(abridged(job.run.command)) + "\n";
  return text;
}

}  // namespace

Result<int> status_command(const Options& options) {
  BELAY_LET(places, load_places(options));
  const std::string point = options.since.value_or("session");
  BELAY_LET(net, changes_since_point(places, point));
  Jobs jobs = journal::running_jobs(places.state);
  journal::keep_those_of_project(jobs, places, [](const auto& job) -> auto& { return job.run.project; });
  Pager pager;
  for (std::string& note : notes_on_unread_runs(net.unknown)) pager.note(std::move(note));
  BELAY_TRY(options.json ? write_all(STDOUT_FILENO, status_json(point, net, jobs, places.project), "the status")
                         : pager.write(status_lines(point, net, jobs, places.project, pager)));
  return 0;
}

}  // namespace belay
