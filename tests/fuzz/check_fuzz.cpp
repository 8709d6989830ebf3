// Any bytes as a command: the parser, the evaluator and the judge must end, and say what they promise. Runs nothing.
#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "policy/programs/statements.h"
#include "policy/removal/analysis.h"
#include "tests/support/memory_file_system.h"

namespace {

using namespace belay;

void require(bool holds) {
  if (!holds) std::abort();
}

void check_promises(const policy::removal::Analysis& analysis) {
  require(analysis.parsed || !analysis.findings.empty());
  for (const auto& finding : analysis.findings) {
    require(!finding.reason.empty() && !finding.hint.empty());
    require(policy::shell::is_literal(finding.reason + finding.hint + finding.path));
  }
  for (const auto& target : analysis.targets) require(policy::shell::is_literal(target.path + target.resolved));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Environment environment;
  environment.set("HOME", "/home/dev");
  policy::MemoryFileSystem files;
  files.add_symlink("/home/dev/proj/link", "..");
  files.add_mount({.root = "/", .point = "/srv/share", .type = "nfs"});
  const policy::removal::Context context{"/home/dev/proj", "/home/dev/proj", {"/srv/lib"}, environment, files, true};

  const std::string_view text(reinterpret_cast<const char*>(data), size);
  check_promises(policy::removal::analyze_script(text, context));
  const std::vector<std::string_view> words = split(text.substr(0, text.find('\0')), ' ');
  check_promises(policy::removal::analyze_arguments(std::vector<std::string>(words.begin(), words.end()), context));
  using enum policy::programs::Language;
  for (const auto language : {Sql, MySql, Mongo, Redis})
    require(policy::shell::is_literal(find_destructive_statement(text, language)));
  return 0;
}
