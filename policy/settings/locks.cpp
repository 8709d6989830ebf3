#include "policy/settings/locks.h"

#include <algorithm>

#include "base/fs/glob.h"
#include "base/fs/path.h"
#include "policy/settings/keys.h"

namespace belay::policy {
namespace {

// The directory above a pattern's first wildcard.
std::string_view fixed_part(const PathSetting& setting) {
  const std::string_view path = setting.path;
  if (setting.kind != PathKind::Glob) return path;
  return parent_path(path.substr(0, path.find_first_of("*?[\\")));
}

// Whether `grant` names something at or under `denied`. Two globs are taken to meet where their fixed parts do.
bool reaches_into(const PathSetting& grant, const PathSetting& denied) {
  if (grant.kind == PathKind::Literal) return denied.covers(grant.path);
  if (denied.kind == PathKind::Literal) {
    const Glob::Comparison comparison = Glob(grant.path).compare(denied.path);
    return comparison.exact || comparison.may_match_below;
  }
  return is_within(fixed_part(grant), fixed_part(denied)) || is_within(fixed_part(denied), fixed_part(grant));
}

bool is_proxy_port(std::string_view name) { return name == key::kHttpProxyPort || name == key::kSocksProxyPort; }

// Each of these lets a command past the domain lists.
bool opens_network(const Entry& entry) {
  return is_proxy_port(entry.key->name) ||
         (entry.key->name == key::kNetwork && entry.number > static_cast<uint64_t>(NetworkMode::Proxy));
}

bool starts_audit(const Entry& entry) { return entry.key->name == key::kNetwork && entry.text == "audit"; }

bool restricts_network(const Entry& entry) {
  const std::string_view name = entry.key->name;
  if (name == key::kStrictAllowlist || name == key::kManagedDomainsOnly) return entry.number != 0;
  return name == key::kNetwork ? !opens_network(entry) : name == key::kDeniedDomains || is_proxy_port(name);
}

}  // namespace

Locks::Locks(std::span<const Entry> entries, const FileSystem& files) : files_(files) {
  for (const Entry& entry : entries) note(entry);
}

void Locks::note(const Entry& entry) {
  const std::string_view name = entry.key->name;
  const Scope scope = entry.origin.scope;
  const bool on = entry.number != 0;
  if (name == key::kStrict) strict_ = strict_ || on;
  if (name == key::kBlockOutsideReads) outside_reads_blocked_ = outside_reads_blocked_ || on;
  if (entry.origin.is_from_project()) return;

  if (name == key::kStrictAllowlist) strict_allowlist_ = strict_allowlist_ || on;
  if (starts_audit(entry)) audit_ = entry.origin;
  if (name == key::kNetwork && !starts_audit(entry) && scope != Scope::Managed) audit_.reset();
  if (name == key::kDenyRead || name == key::kCredentialFiles) {
    (scope == Scope::User ? denied_by_user_ : denied_by_administrator_).push_back(std::get<PathSetting>(entry.detail));
  }
  if (scope == Scope::User) return;

  if (name == key::kAllowUnsandboxed) unsandboxed_forbidden_ = !on;
  if (name == key::kDeniedDomains) domains_denied_ = true;
  if (scope != Scope::Managed) return;

  if (name == key::kManagedDomainsOnly) managed_domains_only_ = on;
  if (name == key::kManagedReadsOnly) managed_reads_only_ = on;
  if (name == key::kManagedRulesOnly) managed_rules_only_ = on;
  if (name == key::kManagedHooksOnly) managed_hooks_only_ = on;
  if (name.starts_with("sandbox.filesystem.") || name == key::kCredentialFiles) managed_filesystem_ = true;
  if (restricts_network(entry)) managed_network_ = true;
}

Status Locks::permit_audit() const {
  if (!audit_ || (!strict_ && (!managed_network_ || audit_->scope == Scope::Managed))) return {};
  return fail("the network mode audit (" + describe(*audit_) + ") is refused " +
              (strict_ ? "in strict mode; audit once without it, and allow the hosts that it lists"
                       : "because managed settings restrict the network; allow each host by name"));
}

std::string_view Locks::against(const Entry& entry, bool loosens) const {
  if (strict_ && entry.key->name == key::kExcludedCommands) return "strict mode excludes no command";
  if (entry.origin.scope == Scope::Managed) return {};
  if (const std::string_view reason = against_unmanaged(entry, loosens); !reason.empty()) return reason;
  return loosens && entry.origin.is_from_project() ? against_project(entry) : std::string_view();
}

std::string_view Locks::against_unmanaged(const Entry& entry, bool loosens) const {
  const std::string_view name = entry.key->name;
  if (entry.key->reach == Reach::Managed) return "it counts in managed settings only";
  if (managed_rules_only_ && entry.key->type == KeyType::Rules) return "managed settings allow only their own rules";
  if (managed_hooks_only_ && entry.key->type == KeyType::Hooks) return "managed settings allow only their own hooks";
  if (managed_reads_only_ && name == key::kAllowRead) return "managed settings allow only their own allowRead paths";
  if (managed_domains_only_ && (name == key::kAllowedDomains || opens_network(entry))) {
    return "managed settings allow only their own domains";
  }
  if (managed_filesystem_ && name == key::kFilesystemDisabled && loosens) return "managed settings hold file rules";
  return {};
}

std::string_view Locks::against_project(const Entry& entry) const {
  const std::string_view name = entry.key->name;
  const bool sandbox_required = unsandboxed_forbidden_ || managed_domains_only_;
  if (strict_) return "in strict mode a project's files only tighten";
  if (sandbox_required && entry.key->reach == Reach::Sandbox)
    return "managed settings or --settings require the sandbox";
  if (strict_allowlist_ && (name == key::kAllowedDomains || opens_network(entry))) return "strictAllowlist is on";
  if (managed_network_ && starts_audit(entry)) return "managed settings restrict the network";
  if (domains_denied_ && opens_network(entry)) return "managed settings or flags deny some domains";
  if (name != key::kAllowRead && name != key::kAllowWrite && name != key::kAdditionalDirectories) return {};
  if (outside_reads_blocked_ && !entry.implied && name != key::kAdditionalDirectories) {
    return "blockReadsOutsideWorkingDirectories is on";
  }
  if (reopens(entry, denied_by_administrator_) ||
      (sandbox_required && name == key::kAllowRead && reopens(entry, denied_by_user_))) {
    return "a higher scope denies reading there";
  }
  return {};
}

bool Locks::reopens(const Entry& entry, const PathList& denied) const {
  if (denied.empty()) return false;
  const auto& grant = std::get<PathSetting>(entry.detail);
  const PathSetting target{resolve_symlinks(files_, grant.path), grant.kind};
  return std::ranges::any_of(denied, [&](const PathSetting& path) {
    return reaches_into(grant, path) || reaches_into(target, {resolve_symlinks(files_, path.path), path.kind});
  });
}

}  // namespace belay::policy
