// The two ways in which a prompt is answered without the terminal.
#pragma once

#include <optional>
#include <string>

#include "policy/rules/verdict.h"
#include "runner/run/job.h"

namespace belay {

// For a verdict that asks or is `unanswered`: the approval that the user gave in an agent's own prompt (--approval),
// else the decision of a PermissionRequest hook. Empty: go on to the terminal, or to the denial.
std::optional<Approval> answer_from_agent(const Options& options, const Context& context, const std::string& command,
                                          const policy::Verdict& verdict);

}  // namespace belay
