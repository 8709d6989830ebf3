#include "policy/settings/load.h"

#include <algorithm>

#include "policy/settings/consequences.h"
#include "policy/settings/keys.h"
#include "policy/settings/locks.h"
#include "policy/settings/merger.h"
#include "policy/settings/project_record.h"
#include "policy/settings/reader.h"
#include "policy/settings/sources.h"

namespace belay::policy {
namespace {

// A record only loosens, so going on without a damaged one is safe.
ProjectRecord record_or_warning(Policy& policy, const FileSystem& files) {
  Result<ProjectRecord> record = read_project_record(policy.places, files);
  if (record) return std::move(*record);
  policy.warnings.push_back(record.error().message + "; the project counts as untrusted until `belay trust`");
  return {};
}

size_t count_values(const Value& value) {
  size_t count = 1;
  for (const Value& item : value.items) count += count_values(item);
  return count;
}

// In rising precedence, with added directories as the user's and flags above --settings.
Result<Reading> read_everything(const std::vector<Source>& sources, const SettingsRequest& request,
                                const ProjectRecord& record, const Places& places, const FileSystem& files) {
  Reading reading;
  size_t values = request.flags.size();
  for (const Source& source : sources) values += count_values(source.document);
  reading.entries.reserve(2 * values);  // Each may imply another.
  const auto managed = std::ranges::find(sources, Scope::Managed, &Source::scope);
  const auto read_flags = [&](bool mode) -> Status {
    for (const FlagSetting& flag : request.flags) {
      if ((flag.key == key::kDefaultMode) == mode)
        BELAY_TRY(read_flag(flag, Scope::CommandLine, places, files, reading));
    }
    return {};
  };
  for (const std::string& directory : record.added_directories) {
    BELAY_TRY(
        read_flag({"belay add-dir", key::kAdditionalDirectories, directory}, Scope::User, places, files, reading));
  }
  for (const Source& source : std::span(sources.begin(), managed)) BELAY_TRY(read_source(source, files, reading));
  BELAY_TRY(read_flags(false));
  for (const Source& source : std::span(managed, sources.end())) BELAY_TRY(read_source(source, files, reading));
  // Even a managed defaultMode is only a default.
  BELAY_TRY(read_flags(true));
  return reading;
}

}  // namespace

Result<Policy> load_policy(const SettingsRequest& request, const Environment& environment, const FileSystem& files) {
  Policy policy{.places = find_places(request, environment, files)};
  BELAY_LET(sources, find_sources(request, policy.places, environment, files));
  policy.settings_files = std::move(sources.files);
  policy.warnings = std::move(sources.warnings);
  const ProjectRecord record = request.discover ? record_or_warning(policy, files) : ProjectRecord();
  BELAY_LET(reading, read_everything(sources.found, request, record, policy.places, files));
  sources.found.clear();  // The merge reuses the documents' pages.

  const Locks locks(reading.entries, files);
  BELAY_TRY(locks.permit_audit());
  for (const std::string& problem : reading.passed_over) {
    if (locks.strict()) return fail(problem + "; strict mode ignores nothing, so mend or remove it");
    policy.warnings.push_back(problem + " (ignored)");
  }
  std::ranges::move(reading.warnings, std::back_inserter(policy.warnings));
  policy.remarks = std::move(reading.remarks);

  Merger merger(policy, locks, record, files);
  policy.written.reserve(reading.entries.size());
  for (Entry& entry : reading.entries) merger.offer(std::move(entry));
  draw_consequences(policy, merger, environment, files);
  return policy;
}

}  // namespace belay::policy
