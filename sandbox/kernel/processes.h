// Processes, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace belay::sandbox {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  dev_t terminal = 0;
  int threads = 0;
  bool zombie = false;
  bool busy = false;  // Running, ready to run, or waiting for a disk or a lock.
  uint64_t user_ticks = 0;
  uint64_t started = 0;  // In ticks since boot.
};

// A thread's id works too.
std::optional<Process> read_process(pid_t pid);
// From its folder in /proc. One below task/ gives the times of that thread alone.
std::optional<Process> read_process(const std::string& folder);

// Parents come before their children. Zombies are left out.
std::vector<Process> descendants_of(pid_t ancestor);
bool is_descendant(pid_t pid, pid_t ancestor);

// The rest of the line that starts with `name` and a colon, in a file such as /proc/PID/status.
std::string_view proc_field(std::string_view text, std::string_view name);

// The descriptors of every descendant, each as /proc/PID/fd/N with what it links to.
struct OpenFile {
  pid_t pid = 0;
  std::string number;
  std::string target;
};
std::vector<OpenFile> files_open_below(pid_t ancestor);

std::string proc_path(pid_t pid, std::string_view name);

}  // namespace belay::sandbox
