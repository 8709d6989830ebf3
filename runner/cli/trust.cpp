#include <unistd.h>

#include <algorithm>

#include "base/quantity.h"
#include "base/text.h"
#include "runner/cli/commands.h"
#include "runner/context/context.h"
#include "runner/context/project_grants.h"
#include "runner/terminal/console.h"
#include "runner/terminal/prompt.h"

namespace belay {
namespace {

// Whether to go on. In a script, calling `belay trust` is the consent.
bool show_and_confirm(std::vector<std::string> lines, const Options& options) {
  if (!options.yes && ::isatty(STDIN_FILENO) == 1 && prompt::has_terminal()) {
    return prompt::ask({std::move(lines), "Trust these values?"}) == prompt::Answer::Yes;
  }
  print_lines(lines);
  return true;
}

// Files in other folders of the project were not read, so what is recorded for them stays.
void record_trust(const policy::Policy& policy, policy::ProjectRecord& record) {
  std::erase_if(record.trusted, [&](const policy::TrustedValue& value) {
    return std::ranges::count(policy.settings_files, value.file, &policy::SettingsFile::path) > 0;
  });
  for (const policy::Loosening& loosening : policy.loosenings)
    record.trusted.insert(policy::TrustedValue::of(loosening));
}

void say_what_trust_cannot_change(const policy::Policy& policy) {
  for (const policy::Remark& remark : policy.remarks) {
    if (remark.origin.is_from_project() && remark.reason.text().starts_with("ignored:")) {
      say(remark.value + " (" + describe(remark.origin) + ") stays " + remark.reason);
    }
  }
}

Result<int> withdraw_trust(const Options& options) {
  BELAY_LET(places, load_places(options));
  BELAY_TRY(update_project_record(places, [](policy::ProjectRecord& record) {
    record.trusted.clear();
    return Status();
  }));
  print("The settings in " + printable(places.top) + " now only tighten.\n");
  return 0;
}

}  // namespace

Result<int> trust_command(const Options& options) {
  BELAY_TRY(refuse_inside_sandbox("trust"));
  if (options.remove) return withdraw_trust(options);
  BELAY_LET(context, load_context(options));
  const policy::Policy& policy = context.policy;
  say_warnings(options, policy);
  if (!options.quiet) say_what_trust_cannot_change(policy);

  const std::vector<std::string> lines = loosening_lines(policy.loosenings);
  if (!lines.empty() && !show_and_confirm(lines, options)) {
    say("nothing was trusted");
    return kExitRefused;
  }
  BELAY_TRY(update_project_record(policy.places, [&](policy::ProjectRecord& record) {
    record_trust(policy, record);
    return Status();
  }));
  const std::string where = " in " + printable(policy.places.top) + ".\n";
  print(lines.empty() ? "Nothing awaits trust" + where : "Trusted " + count_text(lines.size() - 1, "value") + where);
  return 0;
}

}  // namespace belay
