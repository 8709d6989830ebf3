// Booleans, choices and amounts, from text and back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "policy/settings/keys.h"

namespace belay::policy {

// Entry::number for a scalar key, a port or a preset. The error says what the key takes.
Result<uint64_t> parse_scalar(const Key& key, std::string_view text);

// The canonical spelling.
std::string scalar_text(const Key& key, uint64_t number);

// "true or false", "a port number", ... For a list, what its items are: "paths".
std::string expected_value(const Key& key);

}  // namespace belay::policy
