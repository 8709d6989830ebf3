#pragma once

#include <string_view>

#include "base/result.h"

namespace belay {

enum class Agent { Claude, Codex, Gemini, Cursor, Copilot, Opencode };
inline constexpr std::string_view kAgentNames = "claude codex gemini cursor copilot opencode";  // In that order.

Result<Agent> parse_agent(std::string_view name);
std::string_view agent_name(Agent agent);
// As its makers call it.
std::string agent_title(Agent agent);

}  // namespace belay
