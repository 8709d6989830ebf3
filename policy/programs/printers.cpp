// What programs print, where that may become a target. A list of names that only a pattern describes is printed as
// that pattern.
#include "base/fs/path.h"
#include "policy/programs/handlers.h"
#include "policy/programs/statements.h"

namespace belay::policy::programs {
namespace {

using Prints = Behaviour::Prints;

Behaviour prints_line(Value line, Prints when = Prints::Always) {
  line.text += '\n';
  return {.output = std::move(line), .prints = when};
}

std::string_view without_final_slashes(std::string_view path) {
  return path.substr(0, std::max<size_t>(path.find_last_not_of('/') + 1, 1));
}

Value text_of(std::span<const Value> files, Surroundings& surroundings) {
  if (files.empty()) return surroundings.input();
  return files.size() == 1 ? surroundings.file(files[0]) : Value{std::string(shell::kUnknown)};
}

// Unknown text may be no text at all.
Behaviour passes_on(Value text, Prints when) {
  return {.output = text, .prints = contains(text.text, shell::kUnknown) ? Prints::Maybe : when};
}

Behaviour passes_on_a_few(Value text) {
  if (!text.has(shell::kListed)) return {};
  text.text = shell::narrowed(text.text);
  return passes_on(std::move(text), Prints::Maybe);
}

}  // namespace

Behaviour prints_temporary_path(const Call& call, Surroundings& surroundings) {
  const Arguments& arguments = call.arguments;
  const Value* chosen = arguments.value_of("p tmpdir");
  Value path = chosen != nullptr ? *chosen : Value();
  const bool is_in_temporary_directory = arguments.operands().empty() || arguments.has("t p tmpdir");
  if (path.text.empty() && is_in_temporary_directory) path = surroundings.variable("TMPDIR");
  if (path.text.empty() && is_in_temporary_directory) path.text = "/tmp";
  const std::string_view name = arguments.operands().empty() ? "tmp." : std::string_view(arguments.operands()[0].text);
  return prints_line(
      {join_path(path.text, name.substr(0, name.find("XXX"))) + std::string(shell::kUnknownName), shell::kTemporary},
      Prints::UnlessItFails);
}

Behaviour prints_directory_name(const Call& call, Surroundings&) {
  if (call.arguments.operands().size() != 1) return {};
  Value path = call.arguments.operands()[0];
  // What is unknown may hold any number of slashes.
  const std::string_view name = base_name(without_final_slashes(path.text));
  if (!contains(name, shell::kUnknown) && !(path.has(shell::kListed) && shell::has_unknown(name)))
    path.text = std::string(parent_path(without_final_slashes(path.text)));
  return prints_line(std::move(path));
}

Behaviour prints_base_name(const Call& call, Surroundings&) {
  const Values& operands = call.arguments.operands();
  if (operands.empty() || !call.arguments.options().empty()) return {};
  Value name = operands[0];
  name.text = std::string(base_name(without_final_slashes(name.text)));
  if (operands.size() > 1) {
    if (name.text.ends_with(operands[1].text) && name.text != operands[1].text)
      name.text.resize(name.text.size() - operands[1].text.size());
    name.text = shell::narrowed(name.text);
  }
  return prints_line(std::move(name));
}

Behaviour prints_real_path(const Call& call, Surroundings&) {
  const Arguments& arguments = call.arguments;
  if (arguments.operands().size() != 1 || arguments.has("relative-to relative-base")) return {};
  if (call.command.words[0].text.ends_with("readlink") && !arguments.has("f e m canonicalize")) return {};
  if (arguments.operands()[0].text.empty()) return {.output = Value()};
  Value path = shell::enter(arguments.operands()[0], call.command.directory);
  // Only the last name may be missing.
  const bool may_fail = !is_within(call.command.directory.text, parent_path(path.text));
  if (shell::is_literal(path.text) && path.text.size() < kMaxPathBytes)
    path.text = resolve_symlinks(call.context.files, path.text);
  return prints_line(std::move(path), may_fail ? Prints::UnlessItFails : Prints::Always);
}

Behaviour prints_repository_path(const Call& call, Surroundings&) {
  const std::span<const Value> rest = call.arguments.rest();
  if (rest.size() != 2 || rest[0].text != "rev-parse") return {};
  Value top = call.command.directory;
  if (const Value* directory = call.arguments.value_of("C")) top = shell::enter(*directory, top);
  if (is_within(top.text, call.context.project)) top.text = call.context.project;
  if (is_one_of(rest[1].text, "--git-dir --git-common-dir --absolute-git-dir")) {
    top.text = join_path(top.text, ".git");
  } else if (rest[1].text != "--show-toplevel") {
    return {};
  }
  return prints_line(std::move(top), Prints::UnlessItFails);
}

Behaviour prints_program_path(const Call& call, Surroundings&) {
  const Values& names = call.arguments.operands();
  if (names.size() != 1) return {};
  return prints_line({join_path(shell::kUnknown, names[0].text)}, Prints::UnlessItFails);
}

Behaviour prints_user(const Call& call, Surroundings&) {
  const bool is_name = !call.command.words[0].text.ends_with("id") || call.arguments.has("n");
  const std::string home = normalize_path(call.context.environment.get("HOME"));
  const bool is_known = is_name && parent_path(home) == "/home";
  return prints_line({std::string(is_known ? base_name(home) : shell::kUnknownName), shell::kUserName});
}

Behaviour prints_variable(const Call& call, Surroundings& surroundings) {
  const Values& names = call.arguments.operands();
  return names.size() == 1 ? prints_line(surroundings.variable(names[0].text)) : Behaviour();
}

Behaviour prints_listing(const Call& call, Surroundings&) {
  if (call.arguments.has("R")) return {};
  Value names{"", shell::kListed};
  for (const Value& operand : call.arguments.operands()) {
    const bool names_itself =
        call.arguments.has("d directory") || !shell::is_literal(operand.text) || looks_like_file(operand.text);
    names.text += (names_itself ? operand.text : std::string(shell::kStar)) + "\n";
    names.facts |= operand.facts;
  }
  if (names.text.empty()) names.text = std::string(shell::kStar) + "\n";
  return {.output = std::move(names), .prints = Prints::Maybe};
}

Behaviour prints_files(const Call& call, Surroundings& surroundings) {
  return passes_on(text_of(call.arguments.operands(), surroundings), Prints::Always);
}

Behaviour prints_input(const Call&, Surroundings& surroundings) {
  return passes_on(surroundings.input(), Prints::Always);
}

Behaviour prints_some_lines(const Call& call, Surroundings& surroundings) {
  return passes_on_a_few(text_of(call.arguments.operands(), surroundings));
}

Behaviour prints_matching_lines(const Call& call, Surroundings& surroundings) {
  const Arguments& arguments = call.arguments;
  const size_t patterns = arguments.has("e f regexp file") ? 0 : 1;
  if (arguments.operands().size() != patterns || arguments.has("o c l L q r R n")) return {};
  const Value text = surroundings.input();
  return arguments.has("v invert-match") ? passes_on(text, Prints::Maybe) : passes_on_a_few(text);
}

// As in `ls -l | awk '{print $9}'`. Any other script is another language's code.
Behaviour prints_column(const Call& call, Surroundings& surroundings) {
  const Values& operands = call.arguments.operands();
  if (operands.size() != 1 || !call.arguments.options().empty()) return {};
  std::string script = operands[0].text;
  std::erase(script, ' ');
  if (!is_one_of(script, "{print$9} {print$NF}")) return {};
  const Value text = surroundings.input();
  return text.has(shell::kListed) ? passes_on(text, Prints::Maybe) : Behaviour();
}

// As in `kubectl get pvc -o name | xargs kubectl delete`.
Behaviour prints_resource_names(const Call& call, Surroundings&) {
  const Values& operands = call.arguments.operands();
  const Value* format = call.arguments.value_of("o output");
  if (!call.context.has_guards || operands.size() < 2 || operands[0].text != "get" || format == nullptr ||
      format->text != "name")
    return {};
  return prints_line({join_path(operands[1].text, shell::kUnknownName), shell::kListed}, Prints::Maybe);
}

// As in `psql -c "SELECT 'DROP TABLE ' || tablename FROM pg_tables" | psql`.
Behaviour prints_statements(const Call& call, Surroundings&) {
  if (!call.context.has_guards) return {};
  std::string found;
  for (const Value& query : call.arguments.values_of(call.program.statements)) {
    if (found.empty()) found = find_printed_statement(query.text, call.program.language);
  }
  return found.empty() ? Behaviour() : prints_line({found + " " + std::string(shell::kUnknown)}, Prints::Maybe);
}

Behaviour prints_decoded(const Call& call, Surroundings& surroundings) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (!call.arguments.has("d D decode")) return {};
  const Value encoded = text_of(call.arguments.operands(), surroundings);
  if (!shell::is_literal(encoded.text)) return {};
  Value decoded;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char digit : encoded.text) {
    if (!contains(kDigits, digit)) continue;
    bits = bits << 6 | static_cast<unsigned>(kDigits.find(digit));
    count += 6;
    if (count < 8) continue;
    count -= 8;
    decoded.text += static_cast<char>(bits >> count);
  }
  return shell::is_literal(decoded.text) ? Behaviour{.output = std::move(decoded)} : Behaviour();
}

Behaviour prints_translated(const Call& call, Surroundings& surroundings) {
  const bool only_separators = std::ranges::all_of(call.arguments.operands(), [](const Value& set) {
    return set.text == " " || is_one_of(set.text, R"(\n \0 \000 \r)");
  });
  return only_separators ? prints_input(call, surroundings) : Behaviour();
}

}  // namespace belay::policy::programs
