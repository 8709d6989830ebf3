#include "tests/policy/removal/scene.h"

namespace belay::policy::removal {
namespace {

using Analyze = Scene;

std::vector<std::string> commands_of(const Analysis& analysis) {
  std::vector<std::string> commands;
  commands.reserve(analysis.commands.size());
  for (const shell::Command& command : analysis.commands)
    commands.push_back(shell::shown(shell::joined(command.words).text));
  return commands;
}

TEST_F(Analyze, ListsAWrapperAndWhatItRuns) {
  const Analysis analysis = analyze("sudo -n sh -c 'echo a | xargs rm'");
  const std::vector<std::string> expected = {"sudo -n sh -c echo a | xargs rm", "sh -c echo a | xargs rm", "echo a",
                                             "xargs rm", "rm a"};
  ASSERT_EQ(commands_of(analysis), expected);
  EXPECT_TRUE(analysis.commands[1].is_wrapped);
  EXPECT_FALSE(analysis.commands[2].is_wrapped);
  EXPECT_TRUE(analysis.commands[2].within.inline_script);
}

TEST_F(Analyze, ListsCommandsThatNeverRun) {
  const Analysis analysis = analyze("f() { a; }; for x in; do b; done; : ${HOME:-$(echo c)}; exit; d");
  const std::vector<std::string> expected = {"b", "echo c", ": /home/dev", "exit", "d", "a"};
  ASSERT_EQ(commands_of(analysis), expected);
  EXPECT_TRUE(analysis.commands[4].within.dead_code);
  EXPECT_TRUE(analysis.commands[5].within.unused_function);
}

TEST_F(Analyze, ListsHarmlessTargetsToo) {
  files.add_symlink("/home/dev/proj/out", "/var/tmp/out");
  const Analysis analysis = analyze("rm -r out/*.o");
  ASSERT_EQ(analysis.targets.size(), 1U);
  const Target& target = analysis.targets[0];
  EXPECT_EQ(target.path, "/home/dev/proj/out/*.o");
  EXPECT_EQ(target.resolved, "/var/tmp/out/*.o");
  EXPECT_TRUE(target.is_known && target.has_wildcard);
  EXPECT_FALSE(analyze("rm \"$(cat list)\"").targets.at(0).is_known);
}

TEST_F(Analyze, TakesAnArgumentVectorByteForByte) {
  const auto findings = [&](const std::vector<std::string>& arguments) {
    return analyze_arguments(arguments, context()).findings.size();
  };
  EXPECT_EQ(findings({"rm", "-rf", "~", "*", "$HOME"}), 0U);
  EXPECT_EQ(findings({"rm", "-rf", "/home/dev"}), 1U);
  EXPECT_EQ(findings({"env", "sh", "-c", "rm -rf ~"}), 1U);
}

TEST_F(Analyze, GivesTheDocumentedReasons) {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"rm -rf ~/*", "Dangerous rm operation on critical path: /home/dev"},
      {"rm -rf .", "Dangerous rm operation on working directory or its ancestor: /home/dev/proj"},
      {"rm -rf /mnt/c/", "Dangerous rm operation on mounted drive path: /mnt/c"},
      {"rm -rf \"$D\"/*", "Dangerous rm operation on possibly-empty variable path: \"$D\"/*"},
      {"rm -rf a/*/*", "Dangerous rm operation on statically-unresolvable target: /home/dev/proj/a/*/*"},
      {"eval 'rm ('",
       "Dangerous rm operation not ruled out — the shell may read this command differently than it was parsed"},
  };
  for (const auto& [command, reason] : table) EXPECT_EQ(analyze(command).findings.at(0).reason, reason);
}

TEST_F(Analyze, HintsAtTheCause) {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"ls; rm -rf \"$A/${B}\"/*", "`rm -rf \"$A/${B}\"/*`"},
      {"rm -rf \"$A/${B}\"/*", "\"${A:?}/${B:?}\"/*"},
      {"cd out; rm -rf *", "cd DIR || exit"},
      {"cd $OUT && rm -rf *", "\"${DIR:?}\""},
      {"rm -rf ~/$(a)", "prints nothing"},
  };
  for (const auto& [command, part] : table)
    EXPECT_NE(analyze(command).findings.at(0).hint.find(part), std::string::npos) << command;
}

TEST_F(Analyze, KnowsWhenTheRepositoryWouldGo) {
  for (const char* command : {"rm -rf .git", "rm -rf ~", "mv ../proj /tmp/x"})
    EXPECT_TRUE(analyze(command).findings.at(0).removes_repository) << command;
  for (const char* command : {"rm -rf /usr", "chmod -R 000 ."})
    EXPECT_FALSE(analyze(command).findings.at(0).removes_repository) << command;
}

TEST_F(Analyze, ParsedIsAboutTheCommandsOwnText) {
  EXPECT_FALSE(analyze("a (").parsed);
  EXPECT_FALSE(analyze(std::string("a\0b", 3)).parsed);
  EXPECT_TRUE(analyze("bash -c 'rm ('").parsed);
}

}  // namespace
}  // namespace belay::policy::removal
