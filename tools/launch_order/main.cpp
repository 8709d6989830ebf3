// Usage: launch_order PROGRAM LINK_MAP SCRIPT
// Runs belay on a few harmless samples in a scratch folder, and writes a linker script that puts the code that they
// reached side by side. The kernel then maps a fifth of the program at a launch, and not all of it.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "tools/launch_order/trace.h"

namespace belay {
namespace {

constexpr unsigned kLongestSeconds = 300;
constexpr std::string_view kSettings =
    R"json({"sandbox": {"filesystem": {"denyWrite": ["data"]}}, "permissions": {"deny": ["Bash(git push *)"]}})json";

// The C library has no section for each function, so there the archive's member tells them apart.
std::string pattern_for(std::string_view section, std::string_view file) {
  if (section.find("._Z") != std::string_view::npos) return "*(" + std::string(section) + ")";
  std::string name(base_name(file));  // "crt1.o", or "libc.a(malloc.o)".
  std::ranges::replace(name, '(', ':');
  std::erase(name, ')');
  return "*" + name + "(" + std::string(section) + ")";
}

// Each place where code can be entered, counted from the entry point, with the pattern that names its section. In GNU
// ld's map a section's name is followed by "ADDRESS SIZE FILE", and then by lines of "ADDRESS SYMBOL".
Result<std::map<int64_t, std::string>> read_link_map(std::string_view text) {
  std::map<int64_t, std::string> patterns;
  std::optional<int64_t> entry;
  std::string_view section;
  std::string pattern;
  for (const std::string_view line : split(text.substr(std::min(text.find("\n.text "), text.size())), '\n')) {
    std::vector<std::string_view> words = words_of(line);
    if (line.starts_with('.') && !line.starts_with(".text ")) break;
    if (line.starts_with(" .")) {
      section = words.front();
      words.erase(words.begin());
    }
    const auto address =
        words.size() > 1 && words[0].starts_with("0x") ? parse_number<int64_t>(words[0].substr(2), 16) : std::nullopt;
    if (!address) continue;
    if (words[1] == "_start") entry = address;
    if (words[1].starts_with("0x"))
      pattern = words.size() == 3 && words[1] != "0x0" ? pattern_for(section, words[2]) : "";
    if (!pattern.empty()) patterns[*address] = pattern;
  }
  if (!entry) return fail("the link map is not GNU ld's");
  std::map<int64_t, std::string> from_entry;
  for (auto& [address, name] : patterns) from_entry[address - *entry] = std::move(name);
  return from_entry;
}

// The most frequent come first. The very first run only sets the state folder up.
Result<std::vector<Sample>> prepare_samples(const std::string& program, const std::string& scratch) {
  for (const char* folder : {"/project/.git/hooks", "/project/.claude", "/project/data", "/tmp"})
    BELAY_TRY(make_directories(scratch + folder));
  if (::chdir((scratch + "/project").c_str()) != 0) return fail_errno("enter", scratch);
  BELAY_TRY(replace_file(".git/config", "[core]\n\tbare = false\n"));
  BELAY_TRY(replace_file(".claude/settings.json", kSettings));
  BELAY_TRY(replace_file("../request", R"({"session_id": "1", "hook_event_name": "PreToolUse", "tool_name": "Bash",
                                           "tool_input": {"command": "rm -r build && make 2>&1 | tail"}})"));
  BELAY_TRY(replace_file("../edit", R"({"session_id": "1", "hook_event_name": "PreToolUse", "tool_name": "Edit",
                                        "tool_use_id": "1", "tool_input": {"file_path": ".git/config"}})"));
  ::clearenv();
  ::setenv("PATH", "/usr/bin:/bin", 1);
  ::setenv("HOME", scratch.c_str(), 1);
  ::setenv("TMPDIR", (scratch + "/tmp").c_str(), 1);
  return std::vector<Sample>{{{program, "--", "true"}, "/dev/null"},
                             {{program, "--", "true"}, "/dev/null"},
                             {{program, "--backend", "landlock", "--", "true"}, "/dev/null"},
                             {{program, "hook", "claude"}, "../request"},
                             {{program, "check", "-c", "make"}, "/dev/null"},
                             {{program, "-c", "ls | head -n 3 >listing && rm listing"}, "/dev/null"},
                             {{program, "hook", "claude"}, "../edit"}};
}

Result<std::string> patterns_in_order(const std::string& program, const std::string& map, const std::string& scratch) {
  BELAY_LET(text, read_file(map));
  BELAY_LET(patterns, read_link_map(text));
  std::vector<int64_t> places;
  places.reserve(patterns.size());
  for (const auto& [place, pattern] : patterns) places.push_back(place);
  BELAY_LET(samples, prepare_samples(program, scratch));
  std::set<std::string> seen;
  std::string lines;
  for (const Sample& sample : samples) {
    BELAY_LET(reached, places_reached(sample, places));
    for (const int64_t place : reached) {
      if (&sample != &samples.front() && seen.insert(patterns[place]).second) lines += patterns[place] + "\n";
    }
  }
  return lines;
}

}  // namespace
}  // namespace belay

int main(int count, char** arguments) {
  if (count != 4) return 2;
  ::alarm(belay::kLongestSeconds);
  const std::string script = arguments[3];
  const std::string scratch = script + ".scratch";
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  const auto patterns = belay::patterns_in_order(arguments[1], arguments[2], scratch);
  std::filesystem::remove_all(scratch, ignored);
  if (!patterns)
    std::printf("belay's functions stay unordered, which slows a launch: %s\n", patterns.error().message.c_str());
  return belay::replace_file(script,
                             "SECTIONS { .text.launch : {\n" + patterns.value_or("") + "} } INSERT BEFORE .text;\n")
             ? 0
             : 1;
}
