// Changes to a JSON file's text that leave every other byte alone: order, spacing and comments.
#pragma once

#include <string>
#include <string_view>

#include "policy/settings/document.h"

namespace belay {

// `container` was parsed from `text`. For an object, `item` carries its key.
std::string with_item_added(std::string_view text, const policy::Value& container, const policy::Value& item);
std::string with_item_removed(std::string_view text, const policy::Value& container, size_t index);

}  // namespace belay
