// What the history knows of one run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/writer.h"
#include "base/nanoseconds.h"
#include "policy/rules/verdict.h"
#include "runner/journal/store/anchor.h"

namespace belay::policy {
struct Places;
}

namespace belay::journal {

inline constexpr int64_t kSecondsPerDay = 86'400;

// Net changes, directories included. A file that was renamed and edited counts as both.
struct ChangeCounts {
  uint64_t created = 0;
  uint64_t modified = 0;
  uint64_t removed = 0;
  uint64_t renamed = 0;

  bool any() const { return created + modified + removed + renamed > 0; }
  bool operator==(const ChangeCounts&) const = default;
};

// A setting that would have lifted a block.
struct Grant {
  std::string key;    // Such as "sandbox.filesystem.allowWrite".
  std::string value;  // The item to add to that list, or "true" for a switch.
};

struct Blocked {
  std::string operation;
  std::string target;
  std::string rule;
  std::string hint;
  std::vector<Grant> grants;
};

// Present where the run is an undo.
struct Undoing {
  std::string run;
  bool automatic = false;  // A rollback at the end of that run.
  bool whole = false;      // Nothing of that run is left to undo.
};

// What the store has given up of a run, for its age or for room.
enum class Dropped : uint8_t { No, Rebuildable, All };

struct Run {
  std::string id;
  int64_t started = 0;  // Nanoseconds since the epoch.
  int64_t ended = 0;    // 0 while it runs, and for ever if belay was killed.
  std::string command;  // The -c text, or the arguments quoted for a shell.
  std::string directory;
  std::string project;
  std::string session;
  std::optional<policy::Verdict> verdict;  // Only the public fields are stored.
  std::string backend;                     // Empty where nothing ran.
  std::string outcome;                     // exited, signalled, timeout, refused or failed. Empty until it ends.
  std::optional<int> exit;
  std::vector<Blocked> blocked;
  ChangeCounts changes;
  bool derived_only = false;  // Every change is one that a tool makes by the way, and would make again.
  bool dry_run = false;
  bool undo_complete = true;
  uint64_t kept_bytes = 0;
  std::optional<Undoing> undoes;
  Anchor top;  // The repository, or else the project, as it was then.
  // These are worked out when the history is read.
  Dropped dropped = Dropped::No;
  std::string moved_to;  // Where `top` is now, if it has been renamed.
};

Anchor top_of(const policy::Places& places);

// A run that starts now, with a fresh id.
Run new_run(const policy::Places& places, std::string command, std::string session);

bool is_run_id(std::string_view text);

bool is_undo_or_rewind(const Run& run);

// Nanoseconds since the epoch.
int64_t current_time();

// As JSON values, for the history and for --report.
void write_counts(JsonWriter& json, const ChangeCounts& counts);
void write_blocked(JsonWriter& json, const std::vector<Blocked>& blocked);

// One line of the history, without its newline.
std::string run_json(const Run& run);
std::optional<Run> parse_run(std::string_view line);

}  // namespace belay::journal
