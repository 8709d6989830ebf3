#include "runner/agents/hook/agent_process.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "base/word_list.h"
#include "sandbox/kernel/processes.h"

namespace belay {
namespace {

bool names_flag(std::string_view word, std::string_view flag) { return word.substr(0, word.find('=')) == flag; }

}  // namespace

std::optional<AgentProcess> AgentProcess::find(Agent agent) {
  for (pid_t pid = ::getppid(); pid != 0;) {
    const std::string folder = "/proc/" + std::to_string(pid);
    const std::string line = read_file(folder + "/cmdline").value_or("");
    const std::vector<std::string_view> words = split(line, '\0');
    auto program = words.begin();
    if (program == words.end()) break;
    if (is_one_of(base_name(*program), "sh bash dash zsh fish")) {
      pid = sandbox::read_process(pid).value_or(sandbox::Process()).parent;
      continue;
    }
    if (is_one_of(base_name(*program), "node nodejs bun")) {
      program = std::find_if(program + 1, words.end(), [](std::string_view word) { return !word.starts_with('-'); });
    }
    if (program == words.end() || program->find(agent_name(agent)) == std::string_view::npos) break;
    return AgentProcess{folder, {program + 1, std::find(program + 1, words.end(), "--")}};
  }
  return std::nullopt;
}

std::vector<std::string> AgentProcess::values_of(std::string_view flag, bool takes_many) const {
  std::vector<std::string> values;
  bool is_taking = false;
  for (const std::string& word : arguments) {
    if (word.starts_with('-')) {
      is_taking = word == flag;
      if (!is_taking && names_flag(word, flag)) values.push_back(word.substr(flag.size() + 1));
    } else if (is_taking && !word.empty()) {
      values.push_back(word);
      is_taking = takes_many;
    }
  }
  return values;
}

bool AgentProcess::has(std::string_view flag) const {
  return std::ranges::any_of(arguments, [&](const std::string& word) { return names_flag(word, flag); });
}

bool AgentProcess::has_terminal() const {
  return std::ranges::all_of(std::initializer_list<const char*>{"/fd/0", "/fd/1"}, [&](const char* stream) {
    const std::string file = read_link(AT_FDCWD, folder + stream).value_or("");
    return file.starts_with("/dev/pts/") || file.starts_with("/dev/tty") || file == "/dev/console";
  });
}

}  // namespace belay
