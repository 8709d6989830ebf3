#include "runner/history/points.h"

#include <array>

#include "base/fs/files.h"
#include "base/text.h"
#include "runner/history/history.h"
#include "runner/history/line_file.h"
#include "runner/history/net_changes.h"
#include "runner/history/project.h"
#include "runner/journal/store/json_fields.h"
#include "runner/journal/store/layout.h"

namespace belay::journal {
namespace {

constexpr int kPointsVersion = 1;
constexpr size_t kLongestName = 200;

std::string points_path(const std::string& state) { return join_path(state, "points.jsonl"); }

std::optional<Point> parse_point(std::string_view line) {
  const Result<policy::Value> object = policy::parse_json(last_object_of(line), "points");
  if (!object || number_in<int>(*object, "version") != kPointsVersion) return std::nullopt;
  return Point{.kind = text_in(*object, "kind") == "turn" ? PointKind::Turn : PointKind::Mark,
               .name = text_in(*object, "name"),
               .session = text_in(*object, "session"),
               .key = text_in(*object, "key"),
               .time = number_in<int64_t>(*object, "time").value_or(0),
               .project = text_in(*object, "project"),
               .top = top_in(*object)};
}

// In seconds.
std::optional<int64_t> parse_age(std::string_view text) {
  constexpr std::string_view kUnits = "smhdw";
  constexpr std::array<int64_t, 5> kSeconds{1, 60, 3600, kSecondsPerDay, 7 * kSecondsPerDay};
  const size_t unit = text.empty() ? std::string_view::npos : kUnits.find(text.back());
  if (unit == std::string_view::npos || is_run_id(text)) return std::nullopt;
  const auto count = parse_number<uint32_t>(text.substr(0, text.size() - 1));
  return count ? std::optional(*count * kSeconds[unit]) : std::nullopt;
}

std::optional<size_t> parse_turn(std::string_view text) {
  if (text == "turn") return 0;
  if (text == "turn~") return 1;
  return text.starts_with("turn~") ? parse_number<size_t>(text.substr(5)) : std::nullopt;
}

Result<int64_t> start_of_turn(std::vector<Point> turns, size_t back, const std::string& session, bool named) {
  std::erase_if(turns, [](const Point& point) { return point.kind != PointKind::Turn; });
  if (named) std::erase_if(turns, [&](const Point& point) { return point.session != session; });
  if (back < turns.size()) return turns[turns.size() - 1 - back].time;
  const std::string where = named ? "this session" : "this project";
  if (turns.empty()) return fail(where + " has no turns; an agent's prompt hook opens them (belay init AGENT)");
  return fail("the turns of " + where + " go back only to turn~" + std::to_string(turns.size() - 1));
}

}  // namespace

Status add_point(const policy::Places& places, const Point& point) {
  const std::string& name = point.name;
  if (point.kind == PointKind::Mark) {
    if (name.empty() || name.size() > kLongestName) return fail("a mark's name takes 1 to 200 bytes");
    if (name == "session" || parse_turn(name) || parse_age(name) || is_run_id(name)) {
      return fail(shell_quote(name) + " already means a point in time; give the mark another name");
    }
  }
  JsonWriter json;
  json.begin_object().field("version", kPointsVersion).field("kind", point.kind == PointKind::Turn ? "turn" : "mark");
  json.field("name", head_of(name, kLongestName)).field("time", current_time()).field("session", point.session);
  write_top(json.field("key", point.key).field("project", places.project), top_of(places));
  if (places.state.empty()) return no_state_directory();
  BELAY_TRY(append_line(points_path(places.state), json.end_object().text()));
  return {};
}

Result<std::vector<Point>> read_points(const policy::Places& places) {
  if (places.state.empty()) return no_state_directory();
  BELAY_LET(text, read_lines(points_path(places.state)));
  const RenamedProjects renamed(places);
  std::vector<Point> points;
  std::set<std::pair<std::string, std::string>> keys;
  for (const std::string_view line : split(text, '\n')) {
    std::optional<Point> point = parse_point(line);
    if (!point || (!point->key.empty() && !keys.emplace(point->session, point->key).second)) continue;
    point->project = moved_path(point->project, point->top.path, renamed.new_path(point->top));
    points.push_back(std::move(*point));
  }
  keep_those_of_project(points, places, &Point::project);
  std::ranges::stable_sort(points, {}, &Point::time);
  return points;
}

Result<int64_t> start_of_session(const policy::Places& places, const std::vector<RunSummary>& summaries,
                                 const std::string& session, bool session_named) {
  BELAY_LET(points, read_points(places));
  std::map<std::string_view, int64_t> starts;
  std::pair<int64_t, std::string_view> latest;
  const auto note = [&](int64_t time, std::string_view id) {
    if (id.empty()) return;
    int64_t& start = starts.try_emplace(id, time).first->second;
    start = std::min(start, time);
    latest = std::max(latest, {time, id});
  };
  for (const Point& point : points)
    note(point.time, point.kind == PointKind::Turn ? std::string_view(point.session) : "");
  for (const RunSummary& summary : summaries) note(summary.run.started, summary.run.session);
  const auto found = starts.find(session_named || starts.contains(session) ? std::string_view(session) : latest.second);
  return found == starts.end() ? current_time() : found->second;
}

Result<int64_t> resolve_point(const policy::Places& places, std::string_view text, const std::string& session,
                              bool session_named) {
  if (const auto age = parse_age(text)) {
    const int64_t now = current_time();
    return now - std::min(*age, now / kNanosecondsPerSecond) * kNanosecondsPerSecond;
  }
  if (text == "session") {
    BELAY_LET(summaries, project_summaries(places));
    return start_of_session(places, summaries, session, session_named);
  }
  BELAY_LET(points, read_points(places));
  if (const auto back = parse_turn(text)) return start_of_turn(std::move(points), *back, session, session_named);
  for (auto point = points.rbegin(); point != points.rend(); ++point) {
    if (point->kind == PointKind::Mark && point->name == text) return point->time;
  }
  BELAY_LET(runs, read_history(places));
  keep_those_of_project(runs, places, &Run::project);
  if (std::ranges::none_of(runs, [&](const Run& run) { return !text.empty() && run.id.starts_with(text); })) {
    return fail(shell_quote(text) + " is no mark or run of this project (belay log lists them), " +
                "and not turn, turn~N, session or an age such as 10m");
  }
  BELAY_LET(run, find_run(std::move(runs), text));
  return run.started;
}

void trim_points(const std::string& state, int64_t cutoff) {
  (void)rewrite_lines(points_path(state), [&](std::string_view line) -> std::string {
    const std::optional<Point> point = parse_point(line);
    return point && point->time < cutoff ? "" : std::string(line);
  });
}

}  // namespace belay::journal
