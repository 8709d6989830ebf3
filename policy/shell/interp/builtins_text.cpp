// Printing and reading. A NUL that separates names is kept as a newline.
#include "base/text.h"
#include "policy/shell/interp/builtins.h"

namespace belay::policy::shell {
namespace {

bool is_echo_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && word.find_first_not_of("neE", 1) == std::string_view::npos;
}

std::string convert(std::string_view specification, const std::string& argument) {
  if (specification == "%s" || (specification == "%d" && is_number(argument))) return argument;
  if (specification == "%b") return decode_escapes(argument, "\n");
  if (specification == "%q") return shell_quote(argument);
  return std::string(kUnknownName);
}

// One pass over the format, which uses up some of `arguments`.
void format_once(std::string_view format, std::span<const Value>& arguments, Value& output, Budget& budget) {
  while (!format.empty() && !budget.is_spent()) {
    const size_t percent = std::min(format.find('%'), format.size());
    budget.spend_bytes(percent);
    output.text += decode_escapes(format.substr(0, percent), "\n");
    format.remove_prefix(percent);
    const size_t last = format.find_first_not_of("0123456789.-+ #", 1);
    if (last == std::string_view::npos) return;
    if (format[last] == '%') {
      output.text += '%';
    } else if (!arguments.empty()) {
      output.text += convert(format.substr(0, last + 1), arguments[0].text);
      output.facts |= arguments[0].facts;
      arguments = arguments.subspan(1);
    }
    format.remove_prefix(last + 1);
  }
}

// Each name takes a field, and the last one takes the rest of the line.
void assign_fields(std::span<const Value> names, const Value& line, World& world) {
  const Values separators = world.read("IFS").items;
  const Values fields = fields_of(line, separators.empty() ? " \t" : separators[0].text);
  for (size_t i = 0; i < names.size(); ++i) {
    Value value{"", line.facts};
    if (i < fields.size()) value = i + 1 < names.size() ? fields[i] : joined(std::span(fields).subspan(i));
    if (line.text == kUnknown) value = line;
    world.assign(names[i].text, {std::move(value)});
  }
}

}  // namespace

Outcome builtin_echo(const Command& command, World& world) {
  if (!world.is_output_read()) return world.succeed();
  std::span<const Value> words = command.arguments();
  std::string letters;
  for (; !words.empty() && is_echo_option(words[0].text); words = words.subspan(1)) letters += words[0].text;
  Value output = joined(words);
  output.facts |= command.vanished;
  if (contains(letters, 'e')) output.text = decode_escapes(output.text, "\n");
  if (!contains(letters, 'n')) output.text += '\n';
  return {world.evaluator().print(world.state(), output), {}};
}

Outcome builtin_printf(const Command& command, World& world) {
  std::string letters;
  std::span<const Value> words = skip_options(command, letters, "v");
  const bool assigns = contains(letters, 'v') && command.words.size() > 2;
  if (words.empty() || (!assigns && !world.is_output_read())) return world.succeed();
  const Value& format = words[0];
  Value output{"", format.facts};
  words = words.subspan(1);
  for (size_t left = words.size() + 1; left > words.size() && (!words.empty() || output.text.empty());) {
    left = words.size();
    format_once(format.text, words, output, world.budget());
  }
  if (!assigns) return {world.evaluator().print(world.state(), output), {}};
  const std::string& option = command.words[1].text;
  world.assign(option == "-v" ? command.words[2].text : option.substr(2), {std::move(output)});
  return world.succeed();
}

// Takes any line of its input, since it is nearly always in a loop over all of them.
Outcome builtin_read(const Command& command, World& world) {
  std::string letters;
  const Values reply = {{"REPLY"}};
  std::span<const Value> names = skip_options(command, letters, "dinNptu");
  if (names.empty()) names = reply;
  Values lines = fields_of(contains(letters, 'u') ? Value{std::string(kUnknown)} : world.input(), "\n");
  const bool is_unknown = std::ranges::any_of(lines, [](const Value& line) { return line.text == kUnknown; });
  if (is_unknown || lines.empty()) lines.push_back({"", kAfterFailure});
  world.budget().spend(lines.size() / kMaxValues);
  if (lines.size() > kMaxValues) {
    std::ranges::partial_sort(lines, lines.begin() + kMaxValues, {}, rank_of);
    lines.resize(kMaxValues);
    lines.back().text = kUnknown;
  }
  const Value& line = lines[world.choose(lines.size())];
  if (contains(letters, 'a')) {
    world.assign(names[0].text, fields_of(line, world.variable("IFS").text));
  } else {
    assign_fields(names, line, world);
  }
  return world.succeed_or_fail();
}

Outcome builtin_mapfile(const Command& command, World& world) {
  std::string letters;
  const std::span<const Value> names = skip_options(command, letters, "dnOsuCc");
  world.assign(names.empty() ? "MAPFILE" : names[0].text, fields_of(world.input(), "\n"));
  return world.succeed();
}

}  // namespace belay::policy::shell
