#include "sandbox/kernel/processes.h"

#include <fcntl.h>

#include <map>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"

namespace belay::sandbox {

std::string proc_path(pid_t pid, std::string_view name) {
  return "/proc/" + std::to_string(pid) + "/" + std::string(name);
}

std::optional<Process> read_process(pid_t pid) { return read_process("/proc/" + std::to_string(pid)); }

std::optional<Process> read_process(const std::string& folder) {
  const auto text = read_file(folder + "/stat");
  // The name, in parentheses, may hold anything.
  const size_t name_end = text ? text->rfind(") ") : std::string::npos;
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string_view> fields = split(std::string_view(*text).substr(name_end + 2), ' ');
  if (fields.size() < 20) return std::nullopt;
  const auto number = [&](size_t index) { return parse_number<int>(fields[index]).value_or(0); };
  const auto ticks = [&](size_t index) { return parse_number<uint64_t>(fields[index]).value_or(0); };
  return Process{.pid = parse_number<pid_t>(base_name(folder)).value_or(0),
                 .parent = number(1),
                 .group = number(2),
                 .terminal = static_cast<dev_t>(number(4)),
                 .threads = number(17),
                 // A leader that has exited shows as a zombie while its other threads run on.
                 .zombie = fields[0] == "Z" && number(17) <= 1,
                 .busy = fields[0] == "R" || fields[0] == "D",
                 .user_ticks = ticks(11),
                 .started = ticks(19)};
}

std::vector<Process> descendants_of(pid_t ancestor) {
  std::multimap<pid_t, Process> by_parent;
  for (const std::string& name : list_directory("/proc").value_or(std::vector<std::string>())) {
    const auto pid = parse_number<pid_t>(name);
    const auto process = pid ? read_process(*pid) : std::nullopt;
    if (process) by_parent.emplace(process->parent, *process);
  }
  std::vector<Process> found = {{.pid = ancestor}};
  for (size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = by_parent.equal_range(found[next].pid);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
    by_parent.erase(first, last);
  }
  std::erase_if(found, [&](const Process& process) { return process.zombie || process.pid == ancestor; });
  return found;
}

bool is_descendant(pid_t pid, pid_t ancestor) {
  constexpr int kAttempts = 4;  // A parent that exits during the walk hands its children to another.
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    auto process = read_process(pid);
    if (!process) return false;
    while (process && process->parent != ancestor && process->parent != 0) process = read_process(process->parent);
    if (process) return process->parent == ancestor;
  }
  return false;
}

std::string_view proc_field(std::string_view text, std::string_view name) {
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::string_view rest = text.substr(at + name.size());
    if ((at == 0 || text[at - 1] == '\n') && rest.starts_with(':')) return trim(rest.substr(1, rest.find('\n') - 1));
  }
  return {};
}

std::vector<OpenFile> files_open_below(pid_t ancestor) {
  std::vector<OpenFile> files;
  for (const Process& process : descendants_of(ancestor)) {
    const std::string folder = proc_path(process.pid, "fd/");
    for (const std::string& number : list_directory(folder).value_or(std::vector<std::string>())) {
      if (auto target = read_link(AT_FDCWD, folder + number))
        files.push_back({process.pid, number, std::move(*target)});
    }
  }
  return files;
}

}  // namespace belay::sandbox
