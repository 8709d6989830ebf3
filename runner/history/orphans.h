// Removes what belongs to no run: what a killed belay, a refused file tool or an absent drive left behind.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "runner/journal/store/run.h"

namespace belay::journal {

// A run's folder and all that goes with it. Its folders on drives that are not there are noted for remove_orphans().
// Error::code is as for RunFolder::open.
Status remove_run(const std::string& state, const std::string& id);

// `runs` are all that are known. What may still be wanted goes only if it is older than `cutoff`.
void remove_orphans(const std::string& state, const std::vector<Run>& runs, int64_t cutoff);

}  // namespace belay::journal
