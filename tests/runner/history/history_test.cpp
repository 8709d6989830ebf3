#include "runner/history/history.h"

#include <gmock/gmock.h>

#include "policy/settings/policy.h"
#include "runner/history/file_edit.h"
#include "runner/history/garbage.h"
#include "runner/history/net_changes.h"
#include "runner/history/points.h"
#include "runner/history/usage.h"
#include "runner/journal/record/recording.h"
#include "runner/journal/store/layout.h"
#include "tests/support/scratch.h"

namespace belay::journal {
namespace {

class HistoryTest : public ScratchTest {
 protected:
  std::string add(int days_ago, uint64_t kept_bytes) {
    journal::Run run = new_run({.project = project_}, "true", "");
    run.ended = run.started -= days_ago * kSecondsPerDay * kNanosecondsPerSecond;
    run.kept_bytes = kept_bytes;
    if (kept_bytes > 0) write(runs_path(state_) + "/" + run.id + "/journal", std::string(kept_bytes, 'x'));
    EXPECT_TRUE(append_run(state_, run));
    return run.id;
  }

  policy::Places places() const { return {.current = project_, .project = project_, .state = state_}; }

  void begin(const std::string& key, const std::vector<std::string>& paths) const {
    ASSERT_TRUE(begin_edit(places(), new_run(places(), "Write", "s"), key, paths, {}));
  }

  std::vector<std::string> changes_so_far() const {
    const NetChanges net = net_changes_since(places(), 0).value();
    std::vector<std::string> lines;
    lines.reserve(net.changes.size());
    for (const NetChange& change : net.changes) {
      lines.push_back(std::string(kind_name(change.kind)) + " " + path_for_display(change.path, project_));
    }
    return lines;
  }

  bool is_kept(const std::string& id) const { return status_of(runs_path(state_) + "/" + id).has_value(); }
};

TEST_F(HistoryTest, EveryFieldSurvivesAndSoDoesEveryByte) {
  journal::Run run = new_run({.current = "/p/\xff", .project = "/p"}, "echo '{\"version\":'\n\x1b\xef\xbf\xbd", "s");
  run.verdict = {.decision = policy::Decision::Ask, .code = "c", .reason = "r", .critical = true, .timeout_seconds = 9};
  run.backend = "landlock";
  run.outcome = "exited";
  run.exit = 3;
  run.blocked = {{"write", "/x", "rule", "hint", {{"key", "value"}}}};
  run.changes = {1, 2, 3, 4};
  run.undo_complete = false;
  run.undoes = {"0123456789", true, true};
  ASSERT_TRUE(append_run(state_, run));
  const journal::Run read_back = find_run(places(), run.id.substr(0, 3)).value();
  run.dropped = Dropped::All;  // It has changes, but no folder.
  EXPECT_EQ(run_json(read_back), run_json(run));
  EXPECT_EQ(read_back.command, run.command);
  EXPECT_EQ(read_back.started, run.started);
}

TEST_F(HistoryTest, ALineThatWasCutShortCostsOnlyItself) {
  add(0, 0);
  write(history_path(state_), read(history_path(state_)) + "rubbish\n{\"version\":1,\"run\":\"01");
  add(0, 0);
  size_t damaged = 0;
  EXPECT_EQ(read_history(state_, &damaged)->size(), 2U);
  EXPECT_EQ(damaged, 1U);
}

TEST_F(HistoryTest, AnUnclearPrefixIsAnError) {
  std::string first_digits;
  while (first_digits.find(add(0, 0)[0]) == std::string::npos) first_digits += read_history(state_)->back().id[0];
  const std::string shared = read_history(state_)->back().id.substr(0, 1);
  EXPECT_THAT(find_run(places(), shared).error().message, testing::HasSubstr("more than one"));
  EXPECT_FALSE(find_run(places(), ""));
}

TEST_F(HistoryTest, CollectionGoesByAgeThenBySizeAndSparesLiveRuns) {
  const std::string old = add(20, 10);
  const std::string live = add(3, 100'000);
  const std::string large = add(2, 100'000);
  const std::string recent = add(1, 100'000);
  const Result<RunFolder> lock = RunFolder::open(state_, live);
  const Collected collected = collect_garbage(state_, {.max_age_days = 14, .max_bytes = 150'000}).value();
  EXPECT_THAT((std::vector{is_kept(old), is_kept(live), is_kept(large), is_kept(recent)}),
              testing::ElementsAre(false, true, false, true));
  EXPECT_EQ(collected.history_entries, 1U);
  EXPECT_EQ(read_history(state_)->size(), 3U);
  EXPECT_EQ(add_to_usage(state_, 0).bytes, collected.bytes_left);
}

TEST_F(HistoryTest, AnOverlongHistoryGivesUpOnlyRunsThatChangedNothing) {
  journal::Run changed = new_run(places(), std::string(1000, 'x'), "");
  changed.changes.removed = 1;
  ASSERT_TRUE(append_run(state_, changed));
  add(0, 0);
  write(history_path(state_), read(history_path(state_)) + std::string(32 << 20, 'x') + "\n");
  const std::string last = add(0, 0);
  EXPECT_EQ(trim_history(state_, 0).value(), 2U);
  const std::vector<journal::Run> runs = read_history(state_).value();
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[0].id + runs[1].id, changed.id + last);
}

TEST_F(HistoryTest, AFileToolsEditIsOneRunHoweverOftenItIsAnnounced) {
  write("target", "old");
  write("gone", "old");
  std::filesystem::create_symlink("target", at("link"));
  const std::vector paths{at("link"), at("gone"), at("new/deep/f")};
  begin("call", paths);
  begin("call", paths);
  write("link", "new");
  write("new/deep/f", "new");
  std::filesystem::remove(at("gone"));
  EXPECT_TRUE(read_history(state_)->empty());
  EXPECT_TRUE(end_edit(places(), "call", paths, {}) && end_edit(places(), "call", paths, {}));
  EXPECT_EQ(read_history(state_)->size(), 1U);
  EXPECT_THAT(changes_so_far(), testing::ElementsAre("removed gone", "created new", "created new/deep",
                                                     "created new/deep/f", "modified target"));
}

TEST_F(HistoryTest, AnEditThatNeverEndsTakesNoBlame) {
  begin("refused", {at("f")});
  write("f", "the user's");
  EXPECT_THAT(changes_so_far(), testing::IsEmpty());
}

TEST_F(HistoryTest, ASpoiledSummaryIsMadeAgainFromTheJournals) {
  begin("call", {at("f")});
  write("f", "new");
  ASSERT_TRUE(end_edit(places(), "call", {at("f")}, {}));
  write(state_ + "/summary-1", "rubbish that is longer than a frame's header");
  EXPECT_THAT(changes_so_far(), testing::ElementsAre("created f"));
  EXPECT_EQ(read_summaries(state_).size(), 1U);
}

TEST_F(HistoryTest, PointsResolveByKindAndSession) {
  for (const auto& [session, key] : {std::pair("a", "1"), {"a", "1"}, {"a", "2"}, {"b", "1"}}) {
    ASSERT_TRUE(add_point(places(), {.kind = PointKind::Turn, .session = session, .key = key}));
  }
  ASSERT_TRUE(add_point(places(), {.name = "before the fix"}));
  const std::vector<Point> points = read_points(places()).value();
  ASSERT_EQ(points.size(), 4U);
  EXPECT_EQ(resolve_point(places(), "turn", "a", true).value(), points[1].time);
  EXPECT_EQ(resolve_point(places(), "turn~1", "a", true).value(), points[0].time);
  EXPECT_EQ(resolve_point(places(), "session", "a", true).value(), points[0].time);
  EXPECT_EQ(resolve_point(places(), "turn", "terminal", false).value(), points[2].time);
  EXPECT_EQ(resolve_point(places(), "session", "terminal", false).value(), points[2].time);
  EXPECT_EQ(resolve_point(places(), "before the fix", "a", true).value(), points[3].time);
  EXPECT_EQ(resolve_point(places(), "4000000000w", "a", true).value() / kNanosecondsPerSecond, 0);
  for (const char* unknown : {"turn~2", "turn~-1", "10x", ""})
    EXPECT_FALSE(resolve_point(places(), unknown, "a", true));
  for (const char* taken : {"turn", "turn~3", "session", "10m", "0123456789", ""}) {
    EXPECT_FALSE(add_point(places(), {.name = taken})) << taken;
  }
}

// Written by the first release. Never regenerate it: users' stores are like this.
TEST_F(HistoryTest, AVersion1StoreStillOpens) {
  std::filesystem::copy(BELAY_TESTS_DIR "/runner/journal/store-v1", state_, std::filesystem::copy_options::recursive);
  const journal::Run run = read_history(state_).value().at(0);
  EXPECT_EQ(run.command, "rm gone link; echo new >edited; mv old new; touch made");
  const auto recording = open_recording(state_, run).value();
  EXPECT_FALSE(recording->damaged);

  const ChangeSet& changes = *recording->changes;
  std::vector<std::string> facts;
  for (ItemId item = 1; item < changes.size(); ++item) {
    if (changes.created(item)) facts.push_back("created " + changes.path_after(item));
    if (changes.moved(item)) facts.push_back(changes.path_before(item) + " to " + changes.path_after(item));
    if (!changes.removed(item) && !changes.modified(item)) continue;
    const auto content = recording->contents.open(changes.node_id(item), changes.before(item));
    const std::string target(recording->index.text(changes.before(item).target));
    facts.push_back(changes.path_before(item) + " was " + (content ? read_content(*content).value() : target));
  }
  EXPECT_THAT(facts, testing::UnorderedElementsAre("/srv/project/gone was one\n", "/srv/project/link was gone",
                                                   "/srv/project/edited was two\n", "created /srv/project/made",
                                                   "/srv/project/old to /srv/project/new"));
}

TEST_F(HistoryTest, ANewerJournalIsRefusedAndLeftAsItIs) {
  const std::string id = add(0, 1);
  write(runs_path(state_) + "/" + id + "/journal", "belay journal 3\n");
  EXPECT_THAT(open_recording(state_, find_run(places(), id).value()).error().message,
              testing::HasSubstr("newer belay"));
  EXPECT_THAT(list_directory(runs_path(state_) + "/" + id).value(), testing::ElementsAre("journal"));
}

}  // namespace
}  // namespace belay::journal
