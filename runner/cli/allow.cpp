// `belay allow`: turns a run's blocks into settings.
#include <fcntl.h>

#include <algorithm>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "policy/settings/encoding.h"
#include "runner/cli/commands.h"
#include "runner/cli/settings_edit.h"
#include "runner/context/context.h"
#include "runner/context/project_grants.h"
#include "runner/history/history.h"
#include "runner/history/project.h"
#include "runner/report/grants.h"
#include "runner/report/noise.h"
#include "runner/terminal/console.h"
#include "runner/terminal/prompt.h"

namespace belay {
namespace {

using journal::Grant;

constexpr std::string_view kLocalFile = ".belay.local.yaml";

Result<std::optional<journal::Run>> run_to_allow(const Options& options) {
  BELAY_LET(places, load_places(options));
  if (!options.operands.empty()) return journal::find_run(places, options.operands.front());
  BELAY_LET(runs, journal::read_history(places));
  journal::keep_those_of_project(runs, places, &journal::Run::project);
  std::erase_if(runs, [](const journal::Run& run) { return std::ranges::none_of(run.blocked, is_hindrance); });
  if (runs.empty()) return std::nullopt;
  return std::ranges::max(runs, {}, &journal::Run::ended);
}

std::string file_to_change(const Options& options, const policy::Policy& policy) {
  if (!options.user) return join_path(policy.places.top, kLocalFile);
  for (const policy::SettingsFile& file : policy.settings_files) {
    if (file.found && parent_path(file.path) == policy.places.config) return file.path;
  }
  return join_path(policy.places.config, "settings.yaml");
}

// Git is told to leave the file out of commits, stashes and cleans. Commands may write .git/info, so no link is
// followed.
void keep_out_of_git(const std::string& top) {
  const Fd info(::open(join_path(top, ".git/info").c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const Fd file(::openat(info.get(), "exclude", O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644));
  const auto status = file ? status_of(file.get(), "") : std::nullopt;
  if (!status || !S_ISREG(status->st_mode)) return;
  const std::string text = read_all(file.get(), "exclude").value_or("");
  if (text.find(kLocalFile) != std::string::npos) return;
  (void)write_all(file.get(), (text.empty() || text.ends_with('\n') ? "" : "\n") + std::string(kLocalFile) + "\n", "");
}

class Granting {
 public:
  Granting(Options options, const journal::Run& run) : options_(std::move(options)), directory_(run.directory) {
    if (options_.project.empty()) options_.project = run.project;
    options_.discover = true;
  }

  Result<Context> load() const { return load_context(options_, {.directory = directory_}); }

  // All of the grants count afterwards, or the file is as it was.
  Status write(const std::string& path, const std::vector<Grant>& grants) const {
    const auto status = status_of(path);
    if (status && !options_.user && !S_ISREG(status->st_mode))
      return fail(path + " is not a regular file; remove it, or pass --user");
    BELAY_LET(bytes, status ? read_file(path) : Result<std::string>(""));
    BELAY_LET(before, policy::decode_text(bytes, path));
    BELAY_LET(after, with_values_added(before, path, grants));
    BELAY_TRY(make_directories(std::string(parent_path(path))));
    BELAY_TRY(replace_file(path, after));
    Status counted = trust(path, grants);
    if (!counted) status ? (void)replace_file(path, bytes) : (void)::unlink(path.c_str());
    return counted;
  }

 private:
  // Only the grants: whatever else the file holds may have come with the repository.
  Status trust(const std::string& path, const std::vector<Grant>& grants) const {
    BELAY_LET(context, load());
    const auto is_granted = [&](const policy::Origin& origin, std::string_view value) {
      return origin.file.text() == path && std::ranges::any_of(grants, [&](const Grant& grant) {
               return origin.key == grant.key && value == grant.value;
             });
    };
    for (const policy::Remark& remark : context.policy.remarks) {
      if (!remark.needs_trust && is_granted(remark.origin, remark.value))
        return fail(std::string(remark.origin.key) + ": " + remark.value + " would be " + remark.reason.text());
    }
    if (options_.user) return {};
    std::vector<policy::TrustedValue> values;
    for (const policy::Loosening& loosening : context.policy.loosenings) {
      if (is_granted(loosening.origin, loosening.value.substr(0, loosening.value.find(" -> "))))
        values.push_back(policy::TrustedValue::of(loosening));
    }
    return update_project_record(context.policy.places, [&](policy::ProjectRecord& record) {
      record.trusted.insert(values.begin(), values.end());
      return Status();
    });
  }

  Options options_;
  std::string directory_;
};

bool is_confirmed(std::vector<std::string> lines, const Options& options) {
  if (!options.yes && prompt::has_terminal())
    return prompt::ask({std::move(lines), "Grant this?"}) == prompt::Answer::Yes;
  print_lines(lines);
  if (!options.yes) say("there is no terminal to ask on; pass --yes");
  return options.yes;
}

}  // namespace

Result<int> allow_command(const Options& options) {
  BELAY_TRY(refuse_inside_sandbox("allow"));
  BELAY_LET(run, run_to_allow(options));
  if (!run || std::ranges::none_of(run->blocked, is_hindrance)) {
    say(run ? "nothing was blocked in run " + run->id : "nothing has been blocked in this project");
    return kExitNotDone;
  }
  const Granting granting(options, *run);
  BELAY_LET(context, granting.load());
  const NeededGrants needed = grants_for(*run, context.policy);
  for (const std::string& line : needed.left_out) say(line);
  if (needed.grants.empty()) {
    if (!needed.left_out.empty()) return kExitNotDone;
    print("What run " + run->id + " was refused is granted already.\n");
    return 0;
  }

  const auto for_user = std::ranges::find_if(needed.grants, counts_only_for_user);
  if (!options.user && for_user != needed.grants.end()) {
    say(for_user->key + " counts only in your own settings; `belay allow --user` grants it for all your projects");
    return kExitNotDone;
  }
  const std::string path = file_to_change(options, context.policy);
  std::vector<std::string> lines{"Run " + run->id + " was blocked: " + abridged(run->command), "To " + path + ":"};
  for (const Grant& grant : needed.grants) lines.push_back("  " + grant.key + ": " + grant.value);
  if (!is_confirmed(std::move(lines), options)) {
    say("nothing was granted");
    return kExitRefused;
  }
  BELAY_TRY(granting.write(path, needed.grants));
  if (!options.user) keep_out_of_git(context.policy.places.top);
  print("Granted. Run the command again.\n");
  return 0;
}

}  // namespace belay
