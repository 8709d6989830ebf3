// What earlier undos of a run have done, as far as the files themselves cannot show it.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>

#include "runner/journal/store/frames.h"
#include "runner/journal/store/id_table.h"
#include "runner/journal/store/layout.h"

namespace belay::journal {

struct Identity {
  uint64_t inode = 0;
  int64_t birth = 0;

  bool operator==(const Identity&) const = default;
};

struct Progress {
  bool unfinished = false;                   // The last undo left something to do.
  bool interrupted = false;                  // An undo was killed, and none has finished since.
  std::set<ItemId> half_written;             // Items.
  std::map<ItemId, Identity> moved;          // Items that an undo has set about moving.
  std::multimap<uint64_t, uint64_t> remade;  // The inode that a removed file had, and the one that it came back with.
  uint64_t sound_size = 0;
};

Progress decode_progress(std::string_view file);
Progress read_progress(const RunFolder& folder);

// `remade`, for all the runs that have been undone since this one began.
std::multimap<uint64_t, uint64_t> files_remade_since(const RunFolder& folder, int64_t started);

// Each note is written before the step that it tells of. On a full disk undo goes on without them.
class ProgressWriter {
 public:
  ProgressWriter(const RunFolder& folder, const Progress& so_far);

  void moving(ItemId item, const Identity& identity);
  void writing(ItemId item);
  void written(ItemId item);
  void remade(uint64_t old_inode, uint64_t new_inode);
  void end(bool whole);

 private:
  void note(const Encoder& record);

  Fd file_;
  FrameWriter writer_;
};

}  // namespace belay::journal
