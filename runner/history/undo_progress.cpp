#include "runner/history/undo_progress.h"

#include <fcntl.h>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "runner/journal/store/path_fd.h"
#include "runner/journal/store/run.h"

namespace belay::journal {
namespace {

enum NoteType : uint8_t { kBeginNote = 1, kMovingNote, kWritingNote, kWrittenNote, kEndNote, kRemadeNote };

}  // namespace

Progress decode_progress(std::string_view file) {
  Progress progress;
  Result<FrameReader> reader = FrameReader::open(file);
  bool open = false;
  while (std::optional<Decoder> note = reader ? reader->next() : std::nullopt) {
    const uint64_t type = note->number();
    const uint64_t value = note->number();
    const auto item = ItemId(static_cast<uint32_t>(value));
    if (type == kBeginNote) progress.interrupted |= std::exchange(open, true);
    if (type == kMovingNote) progress.moved[item] = {note->number(), static_cast<int64_t>(note->number())};
    if (type == kWritingNote) progress.half_written.insert(item);
    if (type == kWrittenNote) progress.half_written.erase(item);
    if (type == kRemadeNote) progress.remade.emplace(value, note->number());
    progress.unfinished = type != kEndNote || value == 0;
    if (type == kEndNote) open = false;
    if (!progress.unfinished) progress.interrupted = false;
  }
  progress.interrupted |= open;
  progress.sound_size = reader ? reader->sound_size() : 0;
  return progress;
}

Progress read_progress(const RunFolder& folder) { return decode_progress(folder.read(kProgressFile).value_or("")); }

std::multimap<uint64_t, uint64_t> files_remade_since(const RunFolder& folder, int64_t started) {
  std::multimap<uint64_t, uint64_t> remade;
  const std::string runs(parent_path(folder.path()));
  for (const std::string& id : entries_of(runs)) {
    const std::string path = join_path(join_path(runs, id), kProgressFile);
    const auto status = status_of(path);
    if (!status || status->st_mtime + 1 < started / kNanosecondsPerSecond) continue;
    remade.merge(decode_progress(read_file(path).value_or("")).remade);
  }
  return remade;
}

ProgressWriter::ProgressWriter(const RunFolder& folder, const Progress& so_far)
    : file_(open_private_file(folder.directory(), kProgressFile, O_WRONLY)), writer_(so_far.sound_size) {
  if (::ftruncate(file_.get(), static_cast<off_t>(so_far.sound_size)) != 0) file_.reset();
  note(Encoder().number(kBeginNote).number(0));
}

void ProgressWriter::moving(ItemId item, const Identity& identity) {
  note(Encoder().number(kMovingNote).number(item).number(identity.inode).number(static_cast<uint64_t>(identity.birth)));
}

void ProgressWriter::writing(ItemId item) { note(Encoder().number(kWritingNote).number(item)); }

void ProgressWriter::written(ItemId item) { note(Encoder().number(kWrittenNote).number(item)); }

// It goes out with the next note.
void ProgressWriter::remade(uint64_t old_inode, uint64_t new_inode) {
  if (file_) writer_.add(Encoder().number(kRemadeNote).number(old_inode).number(new_inode).bytes());
}

void ProgressWriter::end(bool whole) { note(Encoder().number(kEndNote).number(whole)); }

void ProgressWriter::note(const Encoder& record) {
  if (!file_) return;
  writer_.add(record.bytes());
  writer_.flush(file_.get());
}

}  // namespace belay::journal
