#include "runner/journal/record/run_activity.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "runner/journal/store/path_fd.h"
#include "sandbox/kernel/processes.h"

namespace belay::journal {
namespace {

bool is_settled(const std::string& thread, ThreadTimes& times) {
  const auto status = sandbox::read_process(thread);
  return !status || !status->busy ||
         status->user_ticks > times.try_emplace(thread, status->user_ticks).first->second + 1;
}

bool add_open_files(const std::string& process, RunActivity& activity) {
  const pid_t pid = parse_number<pid_t>(base_name(process)).value_or(::getpid());
  const Result<std::vector<std::string>> descriptors = list_directory(process + "/fd");
  if (!descriptors) return descriptors.error().code == ENOENT || descriptors.error().code == ESRCH;
  for (const std::string& descriptor : *descriptors) {
    const std::string path = process + "/fd/" + descriptor;
    // The link's own mode shows how the file was opened.
    const auto link = status_of(path);
    if (!link || (link->st_mode & S_IWUSR) == 0) continue;
    struct statx file;
    if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_INO, &file) == 0) {
      activity.writing.insert({file.stx_ino, {pid, parse_number<int>(descriptor).value_or(-1)}});
    } else if (errno != ENOENT) {
      return false;
    }
  }
  const std::string maps = read_file(process + "/maps").value_or("");
  for (const std::string_view line : split(maps, '\n')) {
    if (line.find("s ") > line.find(' ') + 4) continue;
    if (const auto words = words_of(line); words.size() > 4)
      activity.writing.insert({parse_number<uint64_t>(words[4]).value_or(0), {pid, -1}});
  }
  return true;
}

// belay's own helpers shut others out, and write no file of the command's. Nor does a process that has ended.
bool writes_nothing(const std::string& process) {
  const std::string status = read_file(process + "/stat").value_or(") Z");
  const std::string name = read_file(process + "/comm").value_or("");
  return status.find(") Z") != std::string::npos || name == "sandbox-init\n" ||
         name == read_file("/proc/self/comm").value_or("?");
}

}  // namespace

size_t RunActivity::opens_of(uint64_t inode) const {
  std::vector<std::pair<pid_t, int>> distinct;
  for (auto [at, end] = writing.equal_range(inode); at != end; ++at) {
    const auto is_same = [one = at->second](std::pair<pid_t, int> other) {
      return ::syscall(SYS_kcmp, one.first, other.first, KCMP_FILE, one.second, other.second) == 0;
    };
    if (std::ranges::none_of(distinct, is_same)) distinct.push_back(at->second);
  }
  return distinct.size();
}

std::optional<RunActivity> look_at_run(bool only_if_settled, ThreadTimes& times) {
  const std::string own_thread = "/proc/self/task/" + std::to_string(::gettid());
  if (!status_of(own_thread + "/children")) return std::nullopt;
  RunActivity activity;
  // The order matters. The supervisor is seen before those whom it answers, a thread's state before the files that it
  // has opened by then, and those before the children that it may have handed them to.
  for (std::vector<std::string> waiting{"/proc/self"}; !waiting.empty();) {
    const std::string process = std::move(waiting.back());
    waiting.pop_back();
    std::vector<std::string> threads = entries_of(process + "/task");
    for (std::string& thread : threads) {
      thread.insert(0, process + "/task/");
      activity.settled &= thread == own_thread || is_settled(thread, times);
    }
    if (only_if_settled && !activity.settled) return std::nullopt;
    if (!add_open_files(process, activity) && !writes_nothing(process)) return std::nullopt;
    for (const std::string& thread : threads) {
      const std::string children = read_file(thread + "/children").value_or("");
      for (const std::string_view child : words_of(children)) waiting.push_back("/proc/" + std::string(child));
    }
  }
  return activity;
}

}  // namespace belay::journal
