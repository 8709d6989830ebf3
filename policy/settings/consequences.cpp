#include "policy/settings/consequences.h"

#include <algorithm>
#include <array>

#include "base/fs/path.h"
#include "policy/settings/keys.h"
#include "policy/settings/presets.h"
#include "policy/settings/protected_paths.h"

namespace belay::policy {
namespace {

constexpr std::string_view kScrubSwitch = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB";
constexpr std::array kProviderCredentials = {
    "ANTHROPIC_API_KEY",     "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN",
    "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",    "AWS_BEARER_TOKEN_BEDROCK",  "GOOGLE_APPLICATION_CREDENTIALS"};

void close_every_way_out(const Policy& policy, Merger& merger, const Origin& strict) {
  merger.force(key::kEnabled, "true", strict);
  merger.force(key::kFailIfUnavailable, "true", strict);
  merger.force(key::kAllowUnsandboxed, "false", strict);
  merger.force(key::kFilesystemDisabled, "false", strict);
  merger.force(key::kStrictAllowlist, "true", strict);
  merger.force(key::kOwnCaches, "false", strict);
  if (policy.undo.enabled.value) merger.force(key::kUndoRequired, "true", strict);
}

void scrub(Merger& merger) {
  const Origin origin{Scope::CommandLine, std::string(kScrubSwitch)};
  for (const std::string_view name : {key::kAutoAllow, key::kFilesystemDisabled, key::kNestedNamespaces}) {
    merger.force(name, "false", origin);
  }
  for (const char* name : kProviderCredentials) merger.force(key::kCredentialVariables, name, origin);
}

void expand_presets(Policy& policy, Merger& merger, const Environment& environment) {
  for (const auto& [name, origin] : policy.grants.presets) {
    const Preset& preset = *find_preset(name);
    for (std::string& directory : preset_directories(preset, environment, policy.places.home)) {
      policy.files.caches.push_back({.path = std::move(directory), .origin = origin});
    }
    for (std::string& host : preset_hosts(preset, environment))
      merger.imply(key::kAllowedDomains, std::move(host), origin);
    if (preset.kind == PresetKind::Backup && preset.directories.empty() && policy.files.append_only.empty()) {
      policy.warnings.push_back("the preset " + name + " (" + describe(origin) +
                                ") has no effect without an append-only place");
    }
  }
}

std::vector<std::string> writable_places(const Policy& policy) {
  std::vector<std::string> places;
  if (policy.places.project != "/" || policy.places.project_named) places.push_back(policy.places.project);
  if (policy.grants.share_tmp.value) places.emplace_back("/tmp");
  for (const PathList* list : {&policy.files.allow_write, &policy.files.caches}) {
    for (const PathSetting& setting : *list) places.push_back(setting.path);
  }
  return places;
}

// appendOnly both grants and protects. Over what is writable anyway it only protects, and so needs no trust.
void keep_append_only_protection(Policy& policy, const PathSetting& withheld, const FileSystem& files) {
  const std::string target = resolve_symlinks(files, withheld.path);
  for (const std::string& place : writable_places(policy)) {
    const std::string writable = resolve_symlinks(files, place);
    if (is_within(target, writable)) {
      policy.files.append_only.push_back(withheld);
      policy.written.push_back({withheld.path, withheld.origin});
      std::erase_if(policy.remarks, [&](const Remark& remark) {
        return remark.origin.key == key::kAppendOnly && remark.value == withheld.path;
      });
      return;
    }
    if (is_within(writable, target)) policy.files.append_only.push_back({.path = writable, .origin = withheld.origin});
  }
}

std::vector<std::string> needed_for_work(const Policy& policy) {
  const Places& places = policy.places;
  std::vector<std::string> needed = writable_places(policy);
  for (const PathSetting& setting : policy.files.append_only) needed.push_back(setting.path);
  for (const std::string* checkout : {&places.repository, &places.main_checkout}) {
    if (!checkout->empty()) needed.push_back(join_path(*checkout, ".git"));
  }
  if (places.home.empty()) return needed;
  needed.push_back(join_path(places.home, ".gitconfig"));
  needed.push_back(join_path(parent_path(places.config), "git"));
  needed.push_back(join_path(places.claude_config, "shell-snapshots"));
  return needed;
}

// Such a path must not be reopened, least of all through a link that a checkout brought along.
bool is_denied_in_writing(const Policy& policy, const std::string& path, const FileSystem& files) {
  const std::string target = resolve_symlinks(files, path);
  return std::ranges::any_of(policy.files.deny_read, [&](const PathSetting& denied) {
    if (denied.covers(path) || denied.covers(target)) return true;
    return denied.kind == PathKind::Literal && is_within(target, resolve_symlinks(files, denied.path));
  });
}

void block_outside_reads(Policy& policy, const FileSystem& files) {
  const Origin& origin = policy.permissions.block_outside_reads.origin;
  std::vector<std::string> needed = needed_for_work(policy);
  std::erase_if(needed, [&](const std::string& path) { return is_denied_in_writing(policy, path, files); });
  for (const std::string_view area : std::initializer_list<std::string_view>{
           policy.places.home, "/Users", "/home", "/root", "/Volumes", "/mnt", "/media", "/run/media", "/srv"}) {
    const auto holds_area = [&](const std::string& path) { return is_within(area, path); };
    if (area.size() <= 1 || std::ranges::any_of(needed, holds_area)) continue;
    policy.files.deny_read.push_back({.path = std::string(area), .origin = origin});
  }
  for (std::string& path : needed) policy.files.allow_read.push_back({.path = std::move(path), .origin = origin});
}

// Why `path` cannot be written whatever grants it. Empty where no rule says so.
std::string write_denial(const Policy& policy, const std::string& path) {
  const auto denied =
      std::ranges::find_if(policy.files.deny_write, [&](const auto& rule) { return rule.covers(path); });
  return denied == policy.files.deny_write.end() ? "" : describe(denied->origin) + " denies it";
}

void question_unprotect(Policy& policy) {
  for (const PathSetting& lifted : policy.files.unprotect) {
    const auto covers = [&](const auto& place) { return is_within(lifted.path, place.path); };
    std::string reason = write_denial(policy, lifted.path);
    const bool for_one_run = lifted.origin.is_flag() && is_shared_agent_settings(policy, lifted.path);
    if ((!for_one_run && std::ranges::any_of(policy.settings_files, covers)) ||
        is_within(lifted.path, policy.places.state) || is_within(lifted.path, policy.places.config)) {
      reason = "belay's own files are changed only from outside";
    }
    if (reason.empty()) continue;
    policy.remarks.push_back({lifted.origin, lifted.path, "ignored: " + reason});
    policy.warnings.push_back(lifted.path + " (" + describe(lifted.origin) + ") stays protected: " + reason);
  }
}

// A file's grant may be meant for other projects too, so only a flag's gets a warning.
void question_grants(Policy& policy) {
  for (const PathSetting& grant : policy.files.allow_write) {
    const std::string reason = write_denial(policy, grant.path);
    if (reason.empty()) continue;
    policy.remarks.push_back({grant.origin, grant.path, "no effect: " + reason});
    if (grant.origin.is_flag()) policy.warnings.push_back(grant.path + " stays read-only: " + reason);
  }
  const NetworkRules& network = policy.network;
  if (network.mode.value == NetworkMode::Host && !network.denied_domains.empty()) {
    policy.warnings.push_back(describe(network.denied_domains.front().origin) +
                              " has no effect on the host's network (" + describe(network.mode.origin) + ")");
  }
}

void disable_hooks(Policy& policy, const Origin& by) {
  const auto is_disabled = [&](const Origin& origin) {
    return origin.scope != Scope::Managed || by.scope == Scope::Managed;
  };
  std::erase_if(policy.permissions.hooks, [&](const PermissionHook& hook) { return is_disabled(hook.origin); });
  std::erase_if(policy.written,
                [&](const auto& value) { return value.origin.key == "hooks" && is_disabled(value.origin); });
}

void note_disabled_mode(Policy& policy) {
  const auto& [mode, origin] = policy.permissions.mode;
  if (!mode || effective_mode(policy, mode, true) == mode) return;
  const Switch& lock =
      mode == PermissionMode::Auto ? policy.permissions.auto_disabled : policy.permissions.bypass_disabled;
  const std::string name(mode_name(*mode));
  const std::string reason = "disabled by " + describe(lock.origin) + "; the default mode is used";
  policy.remarks.push_back({origin, name, reason});
  if (origin.scope == Scope::CommandLine) policy.warnings.push_back("the mode " + name + " is " + reason);
}

}  // namespace

void draw_consequences(Policy& policy, Merger& merger, const Environment& environment, const FileSystem& files) {
  if (const auto managed = merger.switched_on(key::kManagedDomainsOnly))
    merger.force(key::kStrictAllowlist, "true", *managed);
  if (const auto strict = merger.switched_on(key::kStrict)) close_every_way_out(policy, merger, *strict);
  if (environment.is_on(kScrubSwitch)) scrub(merger);
  if (const auto disabler = merger.switched_on(key::kDisableHooks)) disable_hooks(policy, *disabler);
  expand_presets(policy, merger, environment);
  for (const PathSetting& withheld : merger.withheld_append_only())
    keep_append_only_protection(policy, withheld, files);
  if (policy.permissions.block_outside_reads.value) block_outside_reads(policy, files);
  question_unprotect(policy);
  constexpr size_t kMostPairs = 100'000;
  if (policy.files.allow_write.size() * policy.files.deny_write.size() <= kMostPairs) question_grants(policy);
  note_disabled_mode(policy);
}

}  // namespace belay::policy
