// The operands that log, diff and undo share: [RUN] [-- PATH...].
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "policy/settings/policy.h"
#include "runner/context/options.h"
#include "runner/history/select_run.h"

namespace belay {

journal::Session this_session();

// RUN's changes, or else those of the last run that changed the PATHs. Says what must be known of a journal that is
// damaged or was never closed.
Result<std::unique_ptr<journal::Recording>> open_named_run(const Options& options, const policy::Places& places,
                                                           journal::Purpose purpose);

// Absolute, and as the journal has them: with no symlink above the last name.
std::vector<std::string> named_paths(const Options& options, const policy::Places& places);

}  // namespace belay
