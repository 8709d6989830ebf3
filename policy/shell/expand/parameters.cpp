// $x and ${x...}
#include "base/text.h"
#include "policy/shell/expand/patterns.h"
#include "policy/shell/expand/words.h"
#include "policy/shell/syntax/characters.h"

namespace belay::policy::shell {
namespace {

// '@' or '*' if the parameter stands for all of its items, else 0.
char all_items_sign(const WordPart& part) {
  const std::string_view name = part.expansion->index ? part.expansion->index->source : part.text;
  return name == "@" || name == "*" ? name[0] : '\0';
}

Values item_at(Values items, std::optional<int> index, Shell& shell) {
  const auto count = static_cast<int>(items.size());
  const bool is_unordered = std::ranges::any_of(items, [](const Value& item) { return item.has(kUnordered); });
  if (count > 0 && (!index || is_unordered)) return {std::move(items[shell.choose(items.size())])};
  if (!index || *index >= count || *index < -count) return {};
  return {std::move(items[*index < 0 ? *index + count : *index])};
}

std::string text_of_variable(std::string_view name, Shell& shell) {
  Values items = shell.parameter(name);
  return items.empty() ? "" : std::move(items[0].text);
}

std::optional<int> number_in(const Word& word, Shell& shell) {
  const Value value = expand_text(word, shell);
  const std::string_view text = trim(value.text);
  return parse_number<int>(is_name(text) ? text_of_variable(text, shell) : text);
}

// The range of ${x:offset:length} among `size` things.
std::pair<size_t, size_t> slice(size_t size, int64_t offset, int64_t length) {
  const auto count = static_cast<int64_t>(size);
  const int64_t begin = offset < 0 ? offset + count : offset;
  if (begin < 0 || begin > count) return {0, 0};
  return {begin, std::clamp(length < 0 ? count + length : begin + length, begin, count)};
}

void apply_slice(const WordPart& part, Values& items, Shell& shell) {
  const std::vector<Word>& operands = part.expansion->operands;
  const auto offset = operands[0].source.empty() ? 0 : number_in(operands[0], shell);
  const auto length = operands.size() > 1 ? number_in(operands[1], shell) : INT32_MAX;
  if (all_items_sign(part) != 0) {
    if (!offset || !length) return;
    if (!part.expansion->index) items.insert(items.begin(), {"bash"});
    const auto [begin, end] = slice(items.size(), *offset, *length);
    items = Values(items.begin() + static_cast<ptrdiff_t>(begin), items.begin() + static_cast<ptrdiff_t>(end));
  } else if (!items.empty() && !items[0].text.empty()) {
    std::string& text = items[0].text;
    const auto [begin, end] = slice(text.size(), offset.value_or(0), length.value_or(0));
    text = offset && length && is_literal(text) ? text.substr(begin, end - begin) : std::string(kUnknown);
  }
}

std::string length_of(const Values& items, bool counts_items) {
  const bool is_known = std::ranges::all_of(items, [](const Value& item) { return is_literal(item.text); });
  if (!is_known) return std::string(kUnknownName);
  return std::to_string(counts_items || items.empty() ? items.size() : items[0].text.size());
}

}  // namespace

void Expander::add_parameter(const WordPart& part) {
  const Expansion& expansion = *part.expansion;
  Values items = read_parameter(part, part.text);
  std::string name = part.text;
  if (expansion.prefix == '#') return add_value({length_of(items, all_items_sign(part) != 0), kFromVariable}, true);
  if (expansion.prefix == '!' && !items.empty()) {
    name = items[0].text;
    const bool is_reference = all_items_sign(part) == 0 && (is_name(name) || is_number(name));
    items = is_reference ? read_parameter(part, name) : Values{{std::string(kUnknownName)}};
  }
  const std::string_view operation = expansion.operation;
  if (!operation.empty() && contains("-=?+", operation.back())) {
    if (apply_default(part, name, items)) return;
  } else {
    // Under `set -u` the shell stops here, so nothing runs with the empty value.
    if (items.empty() && all_items_sign(part) == 0 && shell_.exits_on_unset()) items = {{std::string(kUnknown)}};
    apply_edit(part, items);
  }
  add_items(part, std::move(items));
}

Values Expander::read_parameter(const WordPart& part, std::string_view name) {
  if (is_name(name)) {
    Values items = shell_.parameter(name);
    if (all_items_sign(part) != 0) return items;
    const std::optional<Word>& index = part.expansion->index;
    return item_at(std::move(items), index ? number_in(*index, shell_) : 0, shell_);
  }
  if (name == "0" || name == "?") return shell_.parameter(name);
  if (!is_number(name) && !is_one_of(name, "@ * #")) return {{std::string(kUnknownName)}};
  Values items = shell_.parameter("@");
  if (name == "#") return {{length_of(items, true)}};
  if (!is_number(name)) return items;
  return item_at(std::move(items), parse_number<int>(name).value_or(INT32_MAX) - 1, shell_);
}

// Returns whether the operand took the parameter's place.
bool Expander::apply_default(const WordPart& part, std::string_view name, Values& items) {
  const std::string_view operation = part.expansion->operation;
  const Word& operand = part.expansion->operands[0];
  const bool is_missing = items.empty() || (operation[0] == ':' && items.size() == 1 && items[0].text.empty());
  if (is_missing == (operation.back() == '+')) {
    const bool has_code = contains(operand.source, '(') || contains(operand.source, '`');
    if (has_code) shell_.note_unused(operand);
    return false;
  }
  if (operation.back() == '-' || operation.back() == '+') {
    add_value({"", kFromVariable}, part.quoted);
    if (operand.parts.empty()) field_.facts |= kEmptyVariable | (items.empty() ? 0 : items[0].facts);
    add_word(pieces_of(operand), true);
    return true;
  }
  items = {expand_text(operand, shell_)};
  // ${x:?} stops the shell, so whatever runs has some other value.
  if (operation.back() == '?') items = {{std::string(kUnknown)}};
  if (is_name(name)) shell_.set_parameter(name, items);
  if (name == "1" && shell_.parameter("@").empty()) shell_.set_parameter("@", items);
  return false;
}

void Expander::apply_edit(const WordPart& part, Values& items) {
  const Expansion& expansion = *part.expansion;
  if (expansion.operands.empty()) return;
  if (expansion.operation == ":") return apply_slice(part, items, shell_);
  const Value pattern = expand_pattern(expansion.operands[0], shell_);
  const Value replacement = expansion.operands.size() > 1 ? expand_text(expansion.operands[1], shell_) : Value();
  if (expansion.operation.empty()) {
    items = {{std::string(kUnknown)}};
    return;
  }
  for (Value& item : items) {
    if (expansion.operation != "@") {
      item.text = edit_text(item.text, expansion.operation, pattern.text, replacement.text, shell_.budget());
    } else if (pattern.text == "Q") {
      item.text = shell_quote(item.text);
    }
  }
}

void Expander::add_items(const WordPart& part, Values items) {
  const char sign = all_items_sign(part);
  if (items.empty()) return add_value({"", kFromVariable | kEmptyVariable}, part.quoted && sign != '@');
  // bash joins the items of an unquoted list, and then splits them again.
  const std::string between = part.quoted || items.size() == 1 ? "" : field_separators().substr(0, 1);
  for (Value& item : items) {
    if (&item != &items.front()) {
      if (mode_ != Mode::Fields || (part.quoted && sign == '*')) {
        add_value({sign == '*' ? text_of_variable("IFS", shell_).substr(0, 1) : " "}, true);
      } else if (!between.empty()) {
        add_split(between, 0);
        if (fields_.size() == first_field_) ended_at_blank_ = contains(" \t\n", between);
      } else if (has_field_) {
        end_field();
      }
    }
    item.facts |= item.text.empty() ? kFromVariable | kEmptyVariable : kFromVariable;
    if (has_wildcards(item.text)) item.facts |= kListed;
    if (shell_.has_selection() && item.has(kListed)) item.text = narrowed(item.text);
    add_value(item, part.quoted);
  }
}

}  // namespace belay::policy::shell
