#include "runner/run/hindrances.h"

#include <algorithm>
#include <chrono>

#include "base/fs/path.h"
#include "base/word_list.h"
#include "runner/report/grants.h"
#include "runner/report/messages.h"
#include "runner/report/noise.h"
#include "runner/terminal/secrets.h"

namespace belay {
namespace {

using journal::Blocked;

// A path or a host may hold a token. A grant that does is of no use masked.
void mask(Blocked& blocked, const Environment& environment) {
  std::string target = mask_secret_values(blocked.target, environment);
  if (target == blocked.target) return;
  blocked.target = std::move(target);
  blocked.hint = mask_secret_values(blocked.hint, environment);
  std::erase_if(blocked.grants, [&](const journal::Grant& grant) {
    return mask_secret_values(grant.value, environment) != grant.value;
  });
}

void mask_names(Report& report, const Environment& environment) {
  for (journal::NetChange& change : report.changed) {
    for (std::string* path : {&change.path, &change.from}) *path = mask_secret_values(*path, environment);
  }
  for (proxy::Connection& connection : report.connections)
    connection.host = mask_secret_values(connection.host, environment);
}

std::string how_to_grant(const Job& job, const Report& report) {
  const bool has_grant = std::ranges::any_of(report.hindrances, [](const Blocked& it) { return !it.grants.empty(); });
  if (!has_grant || job.policy().strict.value || github::is_running_job()) return "";
  const bool needs_user = std::ranges::any_of(
      report.hindrances, [](const Blocked& it) { return std::ranges::any_of(it.grants, counts_only_for_user); });
  const std::string command = std::string("`belay allow ") + (needs_user ? "--user " : "") + report.run.id + "`";
  return job.caller.is_model ? "the user can grant this with " + command : command + " grants this for later runs";
}

}  // namespace

void explain_hindrances(const Job& job, const SourcedPlan& sourced, const Witness& witness,
                        const std::vector<proxy::Refusal>& refusals, const std::vector<std::string>& wreck,
                        Report& report) {
  const policy::Policy& policy = job.policy();
  const auto add = [&](Blocked blocked, bool noise) {
    if (job.options.dry_run && blocked.operation == "connect")
      blocked = {blocked.operation, blocked.target, "a dry run reaches nothing outside"};
    noise = noise || is_ignored(blocked, job.command, policy);
    if (noise) blocked = as_noise(std::move(blocked));
    mask(blocked, job.context.environment);
    if (!noise) report.hindrances.push_back(blocked);
    report.run.blocked.push_back(std::move(blocked));
  };
  for (const sandbox::Block& block : witness.blocks.blocks()) {
    const bool is_in_wreck = std::ranges::any_of(
        wreck, [&](const std::string& path) { return is_within(block.target, path) || is_within(path, block.target); });
    add(explain_block(block, sourced, policy, job.context.environment, witness.hindered_git.has_value()),
        is_noise(block) || is_in_wreck);
  }
  for (const proxy::Refusal& refusal : refusals) add(explain_refusal(refusal, policy), false);
  mask_names(report, job.context.environment);
}

std::function<void(const sandbox::Block&)> block_announcer(const Job& job, const SourcedPlan& sourced) {
  const std::vector<std::string>& words = job.options.arguments;
  const auto is_plain_option = [](const std::string& word) {
    return is_one_of(word, "-i -l -il -li --login --norc --noprofile");
  };
  if (words.empty() || !is_one_of(base_name(words.front()), "bash sh zsh fish") ||
      !std::all_of(words.begin() + 1, words.end(), is_plain_option) || ::isatty(STDIN_FILENO) != 1)
    return nullptr;
  using Clock = std::chrono::steady_clock;
  return [&job, &sourced, quiet_until = Clock::time_point()](const sandbox::Block& block) mutable {
    if (is_noise(block) || Clock::now() < quiet_until) return;
    const Blocked blocked = explain_block(block, sourced, job.policy(), job.context.environment);
    if (is_ignored(blocked, job.command, job.policy())) return;
    quiet_until = Clock::now() + std::chrono::seconds(1);
    job.advise(block_line_with_hint(blocked));
  };
}

void say_hindrances(const Job& job, const Witness& witness, const Report& report) {
  for (const std::string& line : fold_blocks(report.hindrances, how_to_grant(job, report)))
    witness.hindered_git ? say(line) : job.advise(line);
  if (witness.blocks.overflowed()) say("more was blocked than belay can list");
  const auto severity = job.policy().fail_on_blocked.value ? github::Severity::Error : github::Severity::Warning;
  for (const std::string& line : block_annotations(report.hindrances)) annotate(severity, line);
}

}  // namespace belay
