#include "runner/agents/json_edit.h"

#include <algorithm>
#include <vector>

#include "base/json/writer.h"
#include "base/text.h"

namespace belay {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

// The next place that is neither space nor comment.
size_t skip_filler(std::string_view text, size_t at) {
  while ((at = text.find_first_not_of(kJsonSpace, at)) != std::string_view::npos && text[at] == '/') {
    const std::string_view closing = text.substr(at).starts_with("/*") ? "*/" : "\n";
    at = std::min(text.find(closing, at + 2), text.size()) + closing.size();
  }
  return std::min(at, text.size());
}

// The comma that follows an item, if there is one.
std::optional<size_t> comma_after(std::string_view text, const policy::Value& item) {
  const size_t next = skip_filler(text, item.end);
  return text.substr(next).starts_with(',') ? std::optional(next) : std::nullopt;
}

// Where an item starts, with its key.
size_t start_of_item(std::string_view text, const policy::Value& container, size_t index) {
  return skip_filler(text, (index == 0 ? container.begin : *comma_after(text, container.items[index - 1])) + 1);
}

size_t start_of_space_before(std::string_view text, size_t at) { return text.find_last_not_of(kJsonSpace, at - 1) + 1; }

std::string indentation_at(std::string_view text, size_t at) {
  const std::string_view line = text.substr(text.substr(0, at).rfind('\n') + 1);
  return std::string(line.substr(0, line.find_first_not_of(" \t")));
}

}  // namespace

std::string with_item_added(std::string_view text, const policy::Value& container, const policy::Value& item) {
  const std::string newline = text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  const std::string outer = indentation_at(text, container.begin);
  std::string inner = container.items.empty() ? outer : indentation_at(text, start_of_item(text, container, 0));
  if (inner.size() <= outer.size()) inner = outer + "  ";

  const std::string key = container.is(policy::Value::Kind::Object) ? json_quote(item.key) + ": " : "";
  const std::string json = to_json(item, 2);
  std::string addition = newline + inner + key + join(split(trim(json), '\n'), newline + inner);
  const size_t closing = container.end - 1;
  const size_t place = start_of_space_before(text, closing);
  const bool closes_on_own_line = text.substr(place, closing - place).find('\n') != std::string_view::npos;
  if (container.items.empty() && !closes_on_own_line) addition += newline + outer;

  const bool has_trailing_comma = !container.items.empty() && comma_after(text, container.items.back());
  std::string edited(text);
  edited.insert(place, has_trailing_comma ? addition + "," : addition);
  if (!container.items.empty() && !has_trailing_comma) edited.insert(container.items.back().end, ",");
  return edited;
}

std::string with_item_removed(std::string_view text, const policy::Value& container, size_t index) {
  std::string edited(text);
  const policy::Value& item = container.items[index];
  const std::optional<size_t> own_comma = comma_after(text, item);
  if (own_comma) edited.erase(*own_comma, 1);

  // The line break before the item goes too, unless it ends a comment and no other takes its place.
  const size_t start = start_of_item(text, container, index);
  const size_t next = edited.find_first_not_of(" \t", item.end);
  const bool ends_line = edited[next] == '\n' || edited[next] == '\r';
  const bool may_follow_comment = text.substr(container.begin, start - container.begin).find("//") != text.npos;
  const size_t from = ends_line || !may_follow_comment ? start_of_space_before(text, start) : start;
  size_t to = item.end;
  if (container.items.size() == 1 && from == container.begin + 1) to = edited.find_first_not_of(kJsonSpace, to);
  edited.erase(from, to - from);
  if (!own_comma && index > 0) edited.erase(*comma_after(text, container.items[index - 1]), 1);
  return edited;
}

}  // namespace belay
