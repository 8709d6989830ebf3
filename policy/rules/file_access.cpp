#include "policy/rules/file_access.h"

#include <algorithm>

#include "base/fs/path.h"
#include "policy/programs/program.h"
#include "policy/programs/sed.h"

namespace belay::policy {
namespace {

using AccessKind = FileAccess::Kind;
using programs::Files;

bool is_no_file(std::string_view path) {
  return is_one_of(path, "/dev/null /dev/stdin /dev/stdout /dev/stderr") || path.starts_with("/dev/fd/");
}

// The destination, and what each source is called if the destination turns out to be a directory.
shell::Values take_destinations(const programs::Arguments& arguments, shell::Values& operands) {
  shell::Values destinations = arguments.values_of("t target-directory");
  if (destinations.empty()) {
    if (operands.size() < 2) return {};
    destinations.push_back(operands.back());
    operands.pop_back();
  }
  for (const shell::Value& source : operands) {
    const std::string name(base_name(normalize_path(source.text)));
    if (name == "." || name == "..") continue;
    shell::Value inside = destinations.front();
    inside.text = join_path(inside.text, name);
    destinations.push_back(std::move(inside));
  }
  return destinations;
}

}  // namespace

std::string FileAccess::resolved_path(const FileSystem& files) const {
  const std::string whole = word.text.starts_with('/') ? word.text : join_path(directory, word.text);
  if (word.text.starts_with(shell::kUnknown) || !whole.starts_with('/')) return path();
  // Only the part before any wildcard can be looked up, and a removal does not follow the last name.
  size_t end = whole.find('\0');
  if (end != std::string::npos || kind == Kind::Remove) end = whole.rfind('/', end);
  if (end == std::string::npos) return resolve_symlinks(files, whole);
  return normalize_path(resolve_symlinks(files, whole.substr(0, end + 1)) + whole.substr(end));
}

std::vector<FileAccess> operand_accesses(std::span<const shell::Value> words, const std::string& directory) {
  std::vector<FileAccess> accesses;
  if (words.empty()) return accesses;
  const std::string_view name = base_name(words.front().text);
  const auto add = [&](AccessKind kind, const std::vector<shell::Value>& paths) {
    for (const shell::Value& word : paths) {
      const bool is_stream =
          kind == AccessKind::Read ? word.text == "-" || is_no_file(word.text) : name == "tee" && is_no_file(word.text);
      if (!is_stream && !word.text.empty()) accesses.push_back({kind, word, directory, name == "tee"});
    }
  };
  if (name == "sed") {
    const programs::SedCall call = programs::read_sed_call(words.subspan(1));
    add(call.in_place ? AccessKind::Write : AccessKind::Read, call.files);
    return accesses;
  }
  const programs::Program* program = programs::find_program(name);
  const Files files = program == nullptr ? Files::Unknown : program->files;
  if (files == Files::Unknown) return accesses;

  const programs::Arguments arguments(words.subspan(1), program->syntax);
  shell::Values operands = arguments.operands();
  if (files == Files::Searches && !arguments.has("e f regexp file") && !operands.empty())
    operands.erase(operands.begin());
  if (files == Files::Copies || files == Files::Moves) add(AccessKind::Write, take_destinations(arguments, operands));
  const bool removes = files == Files::Removes || files == Files::Moves;
  add(removes ? AccessKind::Remove : files == Files::Writes ? AccessKind::Write : AccessKind::Read, operands);
  return accesses;
}

std::vector<FileAccess> file_accesses(const shell::Command& command) {
  std::vector<FileAccess> accesses = operand_accesses(command.words, command.directory.text);
  for (const shell::Command::Redirect& redirect : command.redirects) {
    if ((!redirect.writes() && redirect.kind != shell::Redirection::Kind::Read) || is_no_file(redirect.target.text))
      continue;
    const AccessKind kind = redirect.writes() ? AccessKind::Write : AccessKind::Read;
    accesses.push_back({kind, redirect.target, command.directory.text, true});
  }
  return accesses;
}

}  // namespace belay::policy
