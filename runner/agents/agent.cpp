#include "runner/agents/agent.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace belay {
namespace {

constexpr std::array kAgentTitles = {"Claude Code", "Codex", "Gemini CLI", "Cursor", "Copilot CLI", "opencode"};

}  // namespace

Result<Agent> parse_agent(std::string_view name) {
  const std::vector<std::string_view> names = split(kAgentNames, ' ');
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    return fail("unknown agent \"" + std::string(name) + "\": use one of " + join(names, ", "));
  }
  return static_cast<Agent>(found - names.begin());
}

std::string_view agent_name(Agent agent) { return split(kAgentNames, ' ')[static_cast<size_t>(agent)]; }

std::string agent_title(Agent agent) { return kAgentTitles[static_cast<size_t>(agent)]; }

}  // namespace belay
