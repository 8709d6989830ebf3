#include "runner/run/calling_program.h"

#include <algorithm>
#include <vector>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "base/word_list.h"
#include "policy/programs/program.h"
#include "sandbox/kernel/processes.h"

namespace belay {
namespace {

constexpr std::string_view kMoveTheWorkTree =
    "am apply bisect checkout checkout-index cherry-pick clean merge merge-recursive mv pull read-tree rebase reset "
    "restore revert rm sparse-checkout stash switch worktree";
constexpr std::string_view kRoutinePrograms =
    "ar as cargo cc cc1 cc1plus ccache clang clang++ cmake collect2 g++ gcc go javac ld ld.bfd ld.gold ld.lld mold "
    "ninja npm pip pip3 pnpm poetry ranlib rustc strip uv yarn "
    "biome black cargo-fmt clang-format eslint gofmt goimports isort prettier ruff rustfmt shfmt tsc";

}  // namespace

CallingProgram CallingProgram::of(pid_t thread) {
  const std::string line = read_file(sandbox::proc_path(thread, "cmdline")).value_or("");
  const std::vector<std::string_view> fields = split(line, '\0');
  const std::vector<std::string> words(fields.begin(), fields.end());
  // npm writes its whole command line over its name.
  const std::string_view first = fields.front().starts_with('/') ? fields.front() : split(fields.front(), ' ').front();
  CallingProgram program{std::string(base_name(first)), words};
  // A script is the program, and not its interpreter.
  if ((program.name == "node" || program.name.starts_with("python")) && words.size() > 2) {
    const std::string_view script = base_name(words[words[1] == "-m" ? 2 : 1]);
    program.name = script.substr(0, script.find('.'));
    return program;
  }
  if (program.name != "git") return program;
  program.git_subcommand = policy::programs::git_subcommand(words);
  const auto has = [&](std::string_view options) {
    return std::ranges::any_of(words, [&](const std::string& word) { return is_one_of(word, options); });
  };
  const bool forces = is_one_of(program.git_subcommand, "checkout switch") && has("-f --force --discard-changes -- .");
  program.discards_work = forces || is_one_of(program.git_subcommand, "clean reset restore");
  // `git stash` clears the tree with these, once it has saved it.
  if (has("--no-recurse-submodules :/")) program.discards_work = false;
  return program;
}

bool CallingProgram::moves_work_tree() const { return is_one_of(git_subcommand, kMoveTheWorkTree); }

bool CallingProgram::is_routine() const { return name == "git" ? !discards_work : is_one_of(name, kRoutinePrograms); }

}  // namespace belay
