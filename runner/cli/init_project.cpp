#include "runner/cli/init_project.h"

#include <algorithm>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "policy/settings/encoding.h"
#include "policy/settings/keys.h"
#include "runner/cli/describe_change.h"
#include "runner/cli/find_registries.h"
#include "runner/cli/settings_edit.h"
#include "runner/cli/starter_settings.h"
#include "runner/context/context.h"
#include "runner/context/project_grants.h"
#include "runner/terminal/console.h"
#include "runner/terminal/prompt.h"

namespace belay {
namespace {

using journal::Grant;

bool can_ask_about_set_up(const Options& options) { return !options.yes && !options.dry_run && prompt::has_terminal(); }

bool lists_value(const policy::TextList& list, std::string_view value) {
  return std::ranges::count(list, value, &policy::Setting<std::string>::value) > 0;
}

// In a script, calling `belay init` is consent to the user's own registries. Those of the checkout need --yes.
std::vector<Grant> agreed_registries(std::vector<Registry> registries, const policy::Policy& policy,
                                     const Options& options) {
  std::erase_if(registries, [&](const Registry& registry) {
    return lists_value(policy.network.allowed_domains, registry.host) ||
           lists_value(policy.network.denied_domains, registry.host);
  });
  if (registries.empty()) return {};
  std::vector<std::string> lines{"The project's toolchains fetch packages from:"};
  for (const auto& [host, source, from_project] : registries) {
    lines.push_back("  " + host + "  (" + (from_project ? "the project's " : "") + source + ")");
  }
  if (can_ask_about_set_up(options)) {
    if (prompt::ask({std::move(lines), "Let commands reach these?"}) != prompt::Answer::Yes) return {};
  } else {
    print_lines(lines);
    if (!options.yes && std::erase_if(registries, [](const Registry& registry) { return registry.from_project; }) > 0)
      say("hosts that only the project's own files name are left out; `belay init --yes` allows them");
  }
  std::vector<Grant> grants;
  grants.reserve(registries.size());
  for (const Registry& registry : registries)
    grants.push_back({std::string(policy::key::kAllowedDomains), registry.host});
  return grants;
}

// Whoever has chosen some guards has chosen against the others.
std::vector<Grant> missing_guards(const policy::Policy& policy) {
  std::vector<Grant> guards;
  if (!policy.guards.empty()) return guards;
  for (const std::string_view name : policy::choices_of(*policy::find_key(policy::key::kGuards)))
    guards.push_back({std::string(policy::key::kGuards), std::string(name)});
  return guards;
}

// A project that has settings keeps them as they are, and the additions go to the local file. Returns the file.
Result<std::string> write_settings(const std::string& project, const Toolchains& toolchains,
                                   const std::vector<Grant>& values, const Options& options) {
  const auto exists = [&](const char* name) { return status_of(join_path(project, name)).has_value(); };
  const bool is_new = !exists(".belay.yaml") && !exists(".belay.yml") && !exists(".belay.json");
  std::string path = join_path(project, is_new ? ".belay.yaml" : ".belay.local.yaml");
  if (!is_new && values.empty()) return path;
  const auto status = status_of(path);
  if (status && !S_ISREG(status->st_mode)) return fail(path + " is not a regular file; remove it, and try again");
  BELAY_LET(bytes, status ? read_file(path) : Result<std::string>(""));
  BELAY_LET(before, policy::decode_text(bytes, path));
  BELAY_LET(after, is_new ? starter_settings(toolchains.names, values) : with_values_added(before, path, values));
  if (after == before) return path;
  print(printable(path) + "\n" + describe_change(before, after));
  if (!options.dry_run) BELAY_TRY(replace_file(path, after));
  return path;
}

// --yes answers for what `init` offers, and not for what the checkout asks.
bool trusts_the_rest(const std::vector<policy::Loosening>& rest, const Options& options) {
  if (rest.empty()) return false;
  std::vector<std::string> lines = loosening_lines(rest);
  if (can_ask_about_set_up(options))
    return prompt::ask({std::move(lines), "Trust these values?"}) == prompt::Answer::Yes;
  print_lines(lines);
  say("these came with the project, and count only once you run `belay trust`");
  return false;
}

Status record_set_up(const policy::Policy& policy, const std::string& file, const std::vector<Grant>& written,
                     const Options& options) {
  const auto is_ours = [&](const policy::Origin& origin, const std::string& value) {
    return origin.file.text() == file && std::ranges::any_of(written, [&](const Grant& grant) {
             return grant.key == origin.key && grant.value == value;
           });
  };
  for (const policy::Remark& remark : policy.remarks) {
    if (!remark.needs_trust && is_ours(remark.origin, remark.value)) say(remark.value + " is " + remark.reason);
  }
  std::vector<policy::Loosening> trusted;
  std::vector<policy::Loosening> rest;
  for (const policy::Loosening& loosening : policy.loosenings) {
    if (!loosening.trusted) (is_ours(loosening.origin, loosening.value) ? trusted : rest).push_back(loosening);
  }
  if (trusts_the_rest(rest, options)) trusted.insert(trusted.end(), rest.begin(), rest.end());
  return update_project_record(policy.places, [&](policy::ProjectRecord& record) {
    for (const policy::Loosening& loosening : trusted) record.trusted.insert(policy::TrustedValue::of(loosening));
    if (policy.places.project == policy.places.top && !policy.places.repository.empty() &&
        !is_within(policy.places.home, policy.places.top)) {
      record.top_is_project = true;
    }
    return Status();
  });
}

}  // namespace

std::string folder_to_set_up(const policy::Places& places) {
  return places.project_named || is_within(places.home, places.top) ? places.project : places.top;
}

Status init_project(const Options& options, const policy::Places& places) {
  if (!options.dry_run) BELAY_TRY(refuse_inside_sandbox("init"));
  Options at_top = options;
  at_top.project = folder_to_set_up(places);
  BELAY_LET(before, load_context(at_top));
  const Toolchains toolchains = find_toolchains(at_top.project, places.home, before.environment);
  if (!toolchains.names.empty()) print("Toolchains: " + join(toolchains.names, ", ") + "\n");
  std::vector<Grant> values = missing_guards(before.policy);
  std::ranges::move(agreed_registries(toolchains.registries, before.policy, options), std::back_inserter(values));
  for (const std::string_view name : toolchains.without_registry) {
    say("no settings name a registry for " + std::string(name) +
        "; when its first download is blocked, run `belay allow`");
  }
  BELAY_LET(file, write_settings(at_top.project, toolchains, values, options));
  if (options.dry_run) return {};
  BELAY_LET(after, load_context(at_top));
  BELAY_TRY(record_set_up(after.policy, file, values, options));
  print(printable(at_top.project) + " is set up.\n");
  return {};
}

}  // namespace belay
