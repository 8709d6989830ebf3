#pragma once

#include "policy/removal/analysis.h"
#include "policy/rules/decide.h"
#include "policy/settings/policy.h"

namespace belay::policy {

using shell::excerpt;

// A command under decision, with everything that the steps of the decision look at.
struct Subject {
  const Request& request;
  const Policy& policy;
  const Environment& environment;
  const FileSystem& files;
  const removal::Analysis& analysis;
  PermissionMode mode;
};

// Why a command is allowed, asked about or denied.
struct Grounds {
  std::string code;
  std::string reason;
  std::string hint;
};

}  // namespace belay::policy
