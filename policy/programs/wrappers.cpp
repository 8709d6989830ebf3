// What each wrapper starts.
#include <numeric>

#include "base/text.h"
#include "policy/programs/handlers.h"

namespace belay::policy::programs {
namespace {

using shell::Launch;

Behaviour starts(Launch launch) {
  Behaviour behaviour;
  behaviour.launches.push_back(std::move(launch));
  return behaviour;
}

// The command in `words`, after any NAME=value.
Launch launch_of(const Call& call, std::span<const Value> words) {
  Launch launch;
  for (; !words.empty(); words = words.subspan(1)) {
    const Value& word = words[0];
    const size_t name = shell::name_length(word.text);
    if (name == 0 || word.text[name] != '=') break;
    launch.variables.push_back({word.text.substr(0, name), {word.text.substr(name + 1), word.facts, word.written}});
  }
  if (const Value* directory = call.arguments.value_of(call.program.directory)) launch.directory = *directory;
  if (const Value* script = call.arguments.value_of(call.program.script)) {
    launch.script = *script;
    launch.is_dash_c = true;
  } else {
    launch.words.assign(words.begin(), words.end());
  }
  return launch;
}

bool has_subcommand(const Call& call) {
  const Values& own = call.arguments.operands();
  return call.program.subcommands.empty() || (!own.empty() && is_one_of(own[0].text, call.program.subcommands));
}

// A script that only comes from a file or a terminal is none of the command's text.
void read_script_from(Value text, Launch& launch) {
  if (text.text == shell::kUnknown) {
    launch.words.clear();
    return;
  }
  launch.script = std::move(text);
  launch.keeps_input = false;
}

void note_shell_options(const Arguments& arguments, Launch& launch) {
  for (const Arguments::Option& option : arguments.options()) {
    launch.exits_on_error |= option.name == "e" || option.value.text == "errexit";
    launch.exits_on_unset |= option.name == "u" || option.value.text == "nounset";
    launch.extended_patterns |= option.value.text == "extglob";
  }
}

Values xargs_items(const Arguments& arguments, Surroundings& surroundings) {
  const Value* file = arguments.value_of("a arg-file");
  const Value input = file != nullptr ? surroundings.file(*file) : surroundings.input();
  const Value* delimiter = arguments.value_of("d delimiter");
  if (delimiter != nullptr && delimiter->text.size() == 1) return shell::fields_of(input, delimiter->text + "\n");
  return shell::fields_of(input, arguments.has("0 d I J i null delimiter replace") ? "\n" : " \t\n");
}

}  // namespace

bool is_too_much(const Call& call, const Values& items, size_t times) {
  constexpr size_t kMaxBytes = size_t{32} << 20;
  const auto bytes_of = [](const Values& values) {
    return std::transform_reduce(values.begin(), values.end(), size_t{1}, std::plus(),
                                 [](const Value& value) { return value.text.size() + 1; });
  };
  const size_t copies = call.command.words.size() * sizeof(Value) * items.size();
  return copies + bytes_of(call.command.words) * bytes_of(items) > kMaxBytes / times;
}

Value filled_in(const Value& word, std::string_view placeholder, const Value& item) {
  Value filled{"", word.facts, word.written};
  std::string_view rest = word.text;
  for (size_t at = rest.find(placeholder); at != std::string_view::npos; at = rest.find(placeholder)) {
    filled.text.append(rest.substr(0, at)).append(item.text);
    filled.facts |= item.facts;
    rest.remove_prefix(at + placeholder.size());
  }
  filled.text += rest;
  return filled;
}

Behaviour runs_rest(const Call& call, Surroundings&) {
  if (!has_subcommand(call)) return guess_for_guards(call.command.arguments(), call.context);
  Launch launch = launch_of(call, call.arguments.rest());
  return launch.script || !launch.words.empty() ? starts(std::move(launch)) : Behaviour();
}

// As in `nix develop .#tools -c make -j4`.
Behaviour runs_after_option(const Call& call, Surroundings&) {
  const std::span<const Value> words = call.command.arguments();
  const auto option =
      std::ranges::find_if(words, [&](const Value& word) { return is_one_of(word.text, call.program.subcommands); });
  if (option != words.end()) return starts(launch_of(call, {option + 1, words.end()}));
  return call.arguments.has(call.program.script) ? starts(launch_of(call, {}))
                                                 : runs_like_unknown(call.command, call.context);
}

// For a subcommand that may be left out, as in `rtk git push` and `rtk proxy git push`.
Behaviour runs_past_subcommand(const Call& call, Surroundings&) {
  std::span<const Value> rest = call.arguments.rest();
  if (!rest.empty() && is_one_of(rest[0].text, call.program.subcommands))
    rest = Arguments(rest.subspan(1), call.program.syntax).rest();
  const bool is_script = rest.size() == 1 && contains(rest[0].text, ' ');
  return starts(is_script ? Launch{.script = rest[0]} : launch_of(call, rest));
}

Behaviour runs_rest_as_script(const Call& call, Surroundings& surroundings) {
  if (!has_subcommand(call)) return {};
  if (call.arguments.has("x exec")) return runs_rest(call, surroundings);
  return starts({.script = shell::joined(call.arguments.rest())});
}

Behaviour runs_as_other_user(const Call& call, Surroundings& surroundings) {
  Launch launch = launch_of(call, call.arguments.rest());
  launch.clears_environment = !call.arguments.has("E preserve-env");
  if (call.arguments.has("i login")) launch.directory = surroundings.variable("HOME");
  if (launch.words.empty() && call.arguments.has("s i shell login")) read_script_from(surroundings.input(), launch);
  return starts(std::move(launch));
}

Behaviour runs_like_su(const Call& call, Surroundings& surroundings) {
  const Values& operands = call.arguments.operands();
  Launch launch = launch_of(call, call.arguments.has("u user") ? operands : Values());
  launch.clears_environment = call.arguments.has("l login") || (!operands.empty() && operands[0].text == "-");
  if (launch.clears_environment) launch.directory = surroundings.variable("HOME");
  if (!launch.script && launch.words.empty()) read_script_from(surroundings.input(), launch);
  return starts(std::move(launch));
}

Behaviour runs_like_env(const Call& call, Surroundings&) {
  std::span<const Value> rest = call.arguments.rest();
  const bool has_dash = !rest.empty() && rest[0].text == "-";
  const Value* split_string = call.arguments.value_of("S split-string");
  Values words = split_string == nullptr ? Values() : shell::fields_of(*split_string, " \t");
  words.insert(words.end(), rest.begin() + (has_dash ? 1 : 0), rest.end());
  Launch launch = launch_of(call, words);
  launch.clears_environment = has_dash || call.arguments.has("i ignore-environment");
  for (const Value& name : call.arguments.values_of("u unset")) launch.unset_variables.push_back(name.text);
  return launch.words.empty() ? Behaviour() : starts(std::move(launch));
}

Behaviour runs_shell(const Call& call, Surroundings& surroundings) {
  std::span<const Value> rest = call.arguments.rest();
  // Options that turn something off, such as +x or +o history, may come before the -c.
  while (!rest.empty() && rest[0].text.starts_with('+'))
    rest = rest.subspan(rest.size() > 1 && is_one_of(rest[0].text, "+o +O") ? 2 : 1);
  const Arguments later(rest, call.program.syntax);
  rest = later.rest();
  Launch launch{.words = {rest.begin(), rest.end()}, .is_dash_c = call.arguments.has("c") || later.has("c")};
  note_shell_options(call.arguments, launch);
  note_shell_options(later, launch);
  if (launch.is_dash_c && !rest.empty()) {
    launch.script = rest[0];
    launch.words.erase(launch.words.begin());
  } else if (rest.empty() || call.arguments.has("s")) {
    launch.words.insert(launch.words.begin(), {"bash"});
    read_script_from(surroundings.input(), launch);
  } else {
    read_script_from(surroundings.file(rest[0]), launch);
  }
  return launch.script ? starts(std::move(launch)) : Behaviour();
}

Behaviour runs_input(const Call&, Surroundings& surroundings) {
  Launch launch;
  read_script_from(surroundings.input(), launch);
  return starts(std::move(launch));
}

Behaviour runs_like_xargs(const Call& call, Surroundings& surroundings) {
  const Arguments& arguments = call.arguments;
  Launch launch{.words = {arguments.rest().begin(), arguments.rest().end()}, .keeps_input = false};
  if (launch.words.empty()) launch.words.push_back({"echo"});
  const Values items = xargs_items(arguments, surroundings);
  const Value* named = arguments.value_of("I J i replace");
  const Value* count = arguments.value_of("n L max-args");
  if (named == nullptr && (count == nullptr || count->text != "1")) {
    launch.words.insert(launch.words.end(), items.begin(), items.end());
    return starts(std::move(launch));
  }
  if (is_too_much(call, items)) return {.is_too_large = true};
  Behaviour behaviour;
  for (const Value& item : items) {
    Values& words = behaviour.launches.emplace_back(launch).words;
    if (named == nullptr) words.push_back(item);
    for (size_t i = 0; named != nullptr && i < words.size(); ++i)
      words[i] = filled_in(words[i], named->text.empty() ? "{}" : named->text, item);
  }
  return behaviour;
}

Behaviour runs_like_parallel(const Call& call, Surroundings& surroundings) {
  const std::span<const Value> rest = call.arguments.rest();
  const auto separator = std::ranges::find(rest, ":::", &Value::text);
  Value script = shell::joined({rest.begin(), separator});
  const bool runs_items = script.text.empty();
  if (!contains(script.text, "{}")) script.text += " {}";
  Values items =
      separator == rest.end() ? shell::fields_of(surroundings.input(), "\n") : Values(separator + 1, rest.end());
  if (is_too_much(call, items)) return {.is_too_large = true};
  Behaviour behaviour;
  for (Value& item : items) {
    if (!runs_items) item.text = shell_quote(item.text);
    behaviour.launches.push_back({.script = filled_in(script, "{}", item), .keeps_input = false});
  }
  return behaviour;
}

// belay [run] [OPTIONS] -c TEXT, or -- PROGRAM. Its other subcommands run nothing.
Behaviour runs_under_belay(const Call& call, Surroundings&) {
  const std::span<const Value> words = call.command.arguments();
  if (words.empty() || (words[0].text != "run" && !words[0].text.starts_with('-'))) return {};
  const auto dashes = std::ranges::find(words, "--", &Value::text);
  const Arguments own({words.begin(), dashes}, {"c command", SIZE_MAX, Style::Exact});
  if (words[0].text != "run" && std::ranges::count(own.operands(), "check", &Value::text) > 0) return {};
  if (const Value* script = own.value_of("c command")) return starts({.script = *script});
  return words.end() - dashes < 2 ? Behaviour() : starts({.words = {dashes + 1, words.end()}});
}

}  // namespace belay::policy::programs
