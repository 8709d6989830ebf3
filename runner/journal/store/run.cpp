#include "runner/journal/store/run.h"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>

#include "base/text.h"
#include "policy/settings/document.h"
#include "policy/settings/policy.h"
#include "runner/journal/store/json_fields.h"

namespace belay::journal {
namespace {

using policy::Value;

constexpr int kHistoryVersion = 1;
constexpr size_t kIdBytes = 5;

std::string fresh_id(int64_t now) {
  uint64_t bits = 0;
  if (::getrandom(&bits, sizeof bits, GRND_NONBLOCK) != sizeof bits) {
    bits = static_cast<uint64_t>(now) ^ (static_cast<uint64_t>(::getpid()) << 20);
  }
  std::string id;
  for (size_t i = 0; i < kIdBytes; ++i) id += hex_byte(static_cast<char>(bits >> (8 * i)));
  return id;
}

std::string zero_padded(int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

// RFC 3339. gmtime would read the time zone's files on every launch.
std::string format_timestamp(int64_t time) {
  using namespace std::chrono;
  const sys_time<nanoseconds> point{nanoseconds(time)};
  const year_month_day date(floor<days>(point));
  const hh_mm_ss clock(point - floor<days>(point));
  return zero_padded(int(date.year()), 4) + "-" + zero_padded(unsigned(date.month()), 2) + "-" +
         zero_padded(unsigned(date.day()), 2) + "T" + zero_padded(clock.hours().count(), 2) + ":" +
         zero_padded(clock.minutes().count(), 2) + ":" + zero_padded(clock.seconds().count(), 2) + "." +
         zero_padded(clock.subseconds().count(), 9) + "Z";
}

// 0 for anything but what format_timestamp writes.
int64_t parse_timestamp(std::string_view text) {
  using namespace std::chrono;
  if (text.size() != std::string_view("0000-00-00T00:00:00.000000000Z").size()) return 0;
  const auto field = [&](size_t at, size_t size) { return parse_number<unsigned>(text.substr(at, size)).value_or(0); };
  const year_month_day date{year(static_cast<int>(field(0, 4))), month(field(5, 2)), day(field(8, 2))};
  if (!date.ok() || date.year() < year(1970) || date.year() > year(2260)) return 0;
  const auto point = sys_days(date) + hours(field(11, 2)) + minutes(field(14, 2)) + seconds(field(17, 2));
  return point.time_since_epoch().count() * kNanosecondsPerSecond + field(20, 9);
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

policy::Verdict parse_verdict(const Value& object) {
  policy::Verdict verdict{.code = text_in(object, "code"),
                          .reason = text_in(object, "reason"),
                          .hint = text_in(object, "hint"),
                          .critical = flag_in(object, "critical"),
                          .parsed = flag_in(object, "parsed"),
                          .timeout_seconds = number_in<int>(object, "timeoutSeconds")};
  for (const auto decision : {policy::Decision::Ask, policy::Decision::Deny}) {
    if (object.find_string("decision") == policy::decision_name(decision)) verdict.decision = decision;
  }
  return verdict;
}

Blocked parse_blocked(const Value& object) {
  Blocked blocked{text_in(object, "operation"), text_in(object, "target"), text_in(object, "rule"),
                  text_in(object, "hint")};
  if (const Value* grants = object.find("grants")) {
    for (const Value& grant : grants->items) blocked.grants.push_back({text_in(grant, "key"), text_in(grant, "value")});
  }
  return blocked;
}

ChangeCounts parse_counts(const Value& object) {
  const auto count = [&](std::string_view key) { return number_in<uint64_t>(object, key).value_or(0); };
  return {count("created"), count("modified"), count("removed"), count("renamed")};
}

}  // namespace

int64_t current_time() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  return nanoseconds_of(now);
}

Anchor top_of(const policy::Places& places) {
  return Anchor::of(places.repository.empty() ? places.project : places.repository);
}

Run new_run(const policy::Places& places, std::string command, std::string session) {
  const int64_t now = current_time();
  return {.id = fresh_id(now),
          .started = now,
          .command = std::move(command),
          .directory = places.current,
          .project = places.project,
          .session = std::move(session),
          .top = top_of(places)};
}

bool is_undo_or_rewind(const Run& run) {
  return run.undoes || (!run.verdict && run.command.starts_with("belay rewind "));
}

bool is_run_id(std::string_view text) {
  return text.size() == 2 * kIdBytes && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void write_counts(JsonWriter& json, const ChangeCounts& counts) {
  json.begin_object().field("created", counts.created).field("modified", counts.modified);
  json.field("removed", counts.removed).field("renamed", counts.renamed).end_object();
}

void write_blocked(JsonWriter& json, const std::vector<Blocked>& blocked) {
  json.begin_array();
  for (const Blocked& block : blocked) {
    json.begin_object().field("operation", block.operation).field("target", block.target);
    json.field("rule", block.rule).field("hint", block.hint).key("grants").begin_array();
    for (const Grant& grant : block.grants) {
      json.begin_object().field("key", grant.key).field("value", grant.value).end_object();
    }
    json.end_array().end_object();
  }
  json.end_array();
}

std::string run_json(const Run& run) {
  JsonWriter json;
  json.begin_object().field("version", kHistoryVersion).field("run", run.id);
  json.field("time", format_timestamp(run.started));
  json.field("ended", run.ended == 0 ? std::nullopt : std::optional(format_timestamp(run.ended)));
  json.field("command", run.command).field("directory", run.directory).field("project", run.project);
  json.field("session", run.session).key("verdict").raw(run.verdict ? policy::verdict_json(*run.verdict) : "null");
  json.field("backend", unless_empty(run.backend)).field("outcome", unless_empty(run.outcome)).field("exit", run.exit);
  write_blocked(json.key("blocked"), run.blocked);
  write_counts(json.key("changes"), run.changes);
  json.field("undoComplete", run.undo_complete).field("keptBytes", run.kept_bytes);
  if (run.derived_only) json.field("derivedOnly", true);
  if (run.dry_run) json.field("dryRun", true);
  if (run.dropped != Dropped::No) json.field("dropped", run.dropped == Dropped::All ? "all" : "rebuildable");
  write_top(json, run.top);
  if (run.undoes) {
    json.key("undoes").begin_object().field("run", run.undoes->run).field("automatic", run.undoes->automatic);
    json.field("whole", run.undoes->whole).end_object();
  }
  return json.end_object().text();
}

std::optional<Run> parse_run(std::string_view line) {
  const Result<Value> parsed = policy::parse_json(line, "history");
  if (!parsed || number_in<int>(*parsed, "version") != kHistoryVersion) return std::nullopt;
  const Value& object = *parsed;
  Run run{.id = text_in(object, "run"),
          .started = parse_timestamp(text_in(object, "time")),
          .ended = parse_timestamp(text_in(object, "ended")),
          .command = text_in(object, "command"),
          .directory = text_in(object, "directory"),
          .project = text_in(object, "project"),
          .session = text_in(object, "session"),
          .backend = text_in(object, "backend"),
          .outcome = text_in(object, "outcome"),
          .exit = number_in<int>(object, "exit"),
          .derived_only = flag_in(object, "derivedOnly"),
          .dry_run = flag_in(object, "dryRun"),
          .undo_complete = flag_in(object, "undoComplete"),
          .kept_bytes = number_in<uint64_t>(object, "keptBytes").value_or(0),
          .top = top_in(object)};
  if (!is_run_id(run.id)) return std::nullopt;
  if (const Value* verdict = object_in(object, "verdict")) run.verdict = parse_verdict(*verdict);
  if (const Value* counts = object_in(object, "changes")) run.changes = parse_counts(*counts);
  if (const Value* blocked = object.find("blocked")) {
    for (const Value& block : blocked->items) run.blocked.push_back(parse_blocked(block));
  }
  if (const Value* undoes = object_in(object, "undoes")) {
    run.undoes = {text_in(*undoes, "run"), flag_in(*undoes, "automatic"), flag_in(*undoes, "whole")};
  }
  return run;
}

}  // namespace belay::journal
