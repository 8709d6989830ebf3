// How blocks are shown: a few lines on standard error, and annotations under GitHub Actions.
#pragma once

#include <string>
#include <vector>

#include "runner/journal/store/run.h"

namespace belay {

// "blocked write to /mnt/backup/x (denyWrite in .claude/settings.json)"
std::string block_line(const journal::Blocked& blocked);
std::string block_line_with_hint(const journal::Blocked& blocked);

// At most a dozen lines, however many blocks. Those with the same rule and hint stand together. The last block is
// always shown, since a program that stops at all stops at that one. `advice` follows the hints.
std::vector<std::string> fold_blocks(const std::vector<journal::Blocked>& blocks, const std::string& advice = "");

// The first few, each with its hint on one line.
std::vector<std::string> block_annotations(const std::vector<journal::Blocked>& blocks);

}  // namespace belay
