#pragma once

#include <string>
#include <string_view>

namespace belay {

// The lines that differ, marked with - and +.
std::string describe_change(std::string_view before, std::string_view after);

}  // namespace belay
