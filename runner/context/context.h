// From the command line and the process's surroundings to a loaded Policy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/result.h"
#include "policy/file_system.h"
#include "policy/rules/verdict.h"
#include "policy/settings/document.h"
#include "policy/settings/policy.h"
#include "runner/context/options.h"

namespace belay {

struct Context {
  Environment environment;  // The launch environment.
  policy::RealFileSystem files;
  policy::Policy policy;  // policy.places has the current, project, home and state directories.
};

// What a batch request or an agent's hook input says in place of this process's own surroundings.
struct Surroundings {
  std::optional<std::string> directory;  // It need not exist.
  std::optional<Environment> environment;
  const policy::Value* settings = nullptr;  // Counts as --settings.
  std::vector<std::string> added_directories;
};

// Prints nothing.
Result<Context> load_context(const Options& options, Surroundings surroundings = {});

// Says each of the policy's warnings, unless --quiet.
void say_warnings(const Options& options, const policy::Policy& policy);

// The directories alone, for subcommands that must work while the settings are broken.
Result<policy::Places> load_places(const Options& options);

// A verdict may quote the command, so it goes through this before it is printed or stored.
policy::Verdict with_secrets_masked(policy::Verdict verdict, const Environment& environment);

// BELAY_SESSION_ID, else CLAUDE_CODE_SESSION_ID, else one made from the terminal's session. Any bytes: not a file name.
std::string session_id(const Environment& environment);

}  // namespace belay
