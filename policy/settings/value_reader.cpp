#include "policy/settings/value_reader.h"

#include <algorithm>

#include "base/json/writer.h"
#include "base/text.h"
#include "policy/network/host_pattern.h"
#include "policy/settings/rule_reader.h"
#include "policy/settings/scalars.h"

namespace belay::policy {
namespace {

using Kind = Value::Kind;

std::optional<PermissionHook> hook_from(const Value& group, const Value& handler) {
  const auto command = handler.find_string("command");
  if (handler.find_string("type") != "command" || !command) return std::nullopt;
  PermissionHook hook{.matcher = std::string(group.find_string("matcher").value_or("")),
                      .condition = std::string(handler.find_string("if").value_or("")),
                      .command = std::string(*command)};
  if (const Value* arguments = handler.find("args"); arguments != nullptr && arguments->is(Kind::Array)) {
    std::ranges::transform(arguments->items, std::back_inserter(hook.arguments.emplace()), &Value::text);
  }
  const Value* timeout = handler.find("timeout");
  if (const double seconds = timeout != nullptr ? timeout->number().value_or(0) : 0; seconds > 0) {
    hook.timeout = std::chrono::milliseconds(static_cast<int64_t>(std::min(seconds, 1e6) * 1000));
  }
  return hook;
}

std::string hook_text(const PermissionHook& hook) {
  std::string text = hook.command;
  for (const std::string& argument : hook.arguments.value_or(std::vector<std::string>())) {
    text += " " + shell_quote(argument);
  }
  return text + " (on PermissionRequest for " + (hook.matcher.empty() ? "*" : hook.matcher) +
         (hook.condition.empty() ? "" : " if " + hook.condition) + ")";
}

class ValueReader {
 public:
  ValueReader(const Key& key, const Source& source, const FileSystem& files, Reading& reading)
      : key_(key), source_(source), files_(files), reading_(reading) {}

  Status read(const Value& value) {
    if (key_.is_scalar()) return read_scalar(value);
    switch (key_.type) {
      case KeyType::Reasons:
      case KeyType::Violations: return read_pairs(value);
      case KeyType::Hooks: read_hooks(value); return {};
      case KeyType::Variables: read_variables(value); return {};
      case KeyType::Unused: remark(value, to_json(value), "not carried out. " + std::string(key_.help)); return {};
      default: return read_list(value);
    }
  }

 private:
  Origin origin_of(const Value& value) const {
    return {source_.scope, source_.label, key_.name, source_.file, value.position.line};
  }

  // What a message about `value` starts with. A flag needs no key beside it.
  std::string subject(const Value& value) const {
    if (value.position.line == 0) return source_.label.text();
    return place_in(source_, value.position) + ": " + std::string(key_.name);
  }

  Failure wrong_kind(const Value& value, const std::string& expected, std::string_view advice = {}) const {
    return fail(subject(value) + " takes " + expected + ", not " + std::string(kind_name(value.kind)) +
                std::string(advice));
  }

  Entry& add(const Value& value, std::string text) {
    return reading_.entries.emplace_back(Entry{&key_, origin_of(value), std::move(text)});
  }

  void remark(const Value& value, std::string text, std::string_view reason) {
    reading_.remarks.push_back({origin_of(value), std::move(text), reason});
  }

  void warn(const Value& value, const std::string& text, std::string_view why) const {
    reading_.warnings.push_back(subject(value) + ": \"" + text + "\" " + std::string(why));
  }

  Result<std::string> text_of(const Value& value) const {
    if (!value.is(Kind::String) && !value.unquoted) {
      // In YAML, `~` is null and `a: b` an object.
      return wrong_kind(value, expected_value(key_), value.is(Kind::Array) ? "" : "; put the value in quotes");
    }
    if (value.text.find('\0') != std::string::npos) return fail(subject(value) + " holds a zero byte");
    if (value.text.starts_with("“") || value.text.starts_with("‘")) {
      return fail(subject(value) + ": " + value.text + " has curly quotes; use straight ones");
    }
    if (value.text.find(kNoBreakSpace) != std::string::npos)
      warn(value, value.text, "has a no-break space, which matches no plain one");
    return value.text;
  }

  Status read_scalar(const Value& value) {
    if (value.is(Kind::Array) || value.is(Kind::Object)) return wrong_kind(value, expected_value(key_));
    if (key_.type == KeyType::Bool && !value.is(Kind::Bool) && !value.unquoted) {
      return wrong_kind(value, expected_value(key_), value.is(Kind::String) ? "; leave out the quotes" : "");
    }
    const Result<uint64_t> number = parse_scalar(key_, value.text);
    if (!number) return fail(subject(value) + " " + number.error().message);
    add(value, scalar_text(key_, *number)).number = *number;
    return {};
  }

  Status read_list(const Value& list) {
    if (!list.is(Kind::Array)) return wrong_kind(list, "a list of " + expected_value(key_), "; put it in [ ]");
    if (key_.type == KeyType::Rules) return read_rules(list);
    for (const Value& item : list.items) BELAY_TRY(read_item(item));
    return {};
  }

  Status read_item(const Value& item) {
    switch (key_.type) {
      case KeyType::Ports:
      case KeyType::Presets: return read_scalar(item);
      case KeyType::Texts: return read_text(item);
      case KeyType::Hosts: return read_host(item);
      case KeyType::CredentialFiles:
      case KeyType::CredentialVariables: return read_credential(item);
      default: return read_path(item);
    }
  }

  Status read_text(const Value& item) {
    BELAY_LET(text, text_of(item));
    if (trim(text).empty()) return fail(subject(item) + " has an empty entry; remove it");
    if (key_.type == KeyType::CredentialVariables && text.find_first_of("*?") != std::string::npos)
      warn(item, text, "has a wildcard, which is not understood here; name each variable");
    add(item, std::string(trim(text)));
    return {};
  }

  // Leaving out an allowed host takes no protection away, so a shared file still loads.
  Status read_host(const Value& item) {
    BELAY_LET(text, text_of(item));
    const Result<HostPattern> pattern = HostPattern::parse(trim(text));
    if (pattern) return read_text(item);
    std::string problem = subject(item) + ": " + pattern.error().message;
    if (key_.name == key::kDeniedDomains || item.position.line == 0) return fail(std::move(problem));
    reading_.warnings.push_back(std::move(problem));
    return {};
  }

  void question_path(const Value& item, const std::string& text, const std::string& path) {
    if (text.starts_with('$')) warn(item, text, "is taken as written; variables are not expanded, but ~ is");
    if (trim(text) != text) warn(item, text, "is taken as written, with the space at its edge");
    const std::string_view misread = text.starts_with('!') ? "makes no exception; only a Read or Edit rule takes a !"
                                                           : misread_wildcard(text, key_.type != KeyType::Paths);
    if (!misread.empty() && files_.info(path).kind == FileKind::Missing) warn(item, text, misread);
  }

  Status read_path(const Value& item) {
    BELAY_LET(text, text_of(item));
    const std::string bytes = item.position.line == 0 ? text : bytes_from_json_string(text);
    auto paths = resolve_listed_path(bytes, key_.type, source_.anchors, files_);
    if (!paths) return fail(subject(item) + ": " + paths.error().message);
    question_path(item, text, paths->front().path);
    for (PathSetting& path : *paths) {
      if (key_.type == KeyType::Paths && path.path.find('*') != std::string::npos) {
        remark(item, path.path, "* is an ordinary character here; name the directory");
      }
      Entry& entry = add(item, spelling_of(path));
      entry.detail = std::move(path);
    }
    if (key_.name == key::kAdditionalDirectories) {
      Entry writable = reading_.entries.back();
      writable.key = find_key(key::kAllowWrite);
      writable.implied = true;
      reading_.entries.push_back(std::move(writable));
    }
    return {};
  }

  Status read_credential(const Value& item) {
    const bool file = key_.type == KeyType::CredentialFiles;
    const Value* target = item.find(file ? "path" : "name");
    const std::string_view mode = item.find_string("mode").value_or("deny");
    if (target == nullptr || (mode != "deny" && mode != "mask")) {
      return fail(subject(item) + " takes entries such as " +
                  (file ? R"({"path": "~/.aws", "mode": "deny"})" : R"({"name": "NPM_TOKEN", "mode": "deny"})"));
    }
    BELAY_TRY(file ? read_path(*target) : read_text(*target));
    if (mode == "mask") {
      remark(item, target->text, "mask is treated as deny: belay injects no credentials");
      reading_.warnings.push_back(subject(item) + ": mask is treated as deny for " + target->text);
    }
    return {};
  }

  Status read_rules(const Value& list) {
    RuleReader rules(key_, source_.anchors, reading_);
    for (const Value& item : list.items) {
      BELAY_LET(text, text_of(item));
      const Result<std::string> warning = rules.add(text, origin_of(item));
      if (!warning) return fail(subject(item) + ": " + warning.error().message);
      if (warning->empty()) continue;
      (key_.name == key::kAllow ? reading_.warnings : reading_.passed_over).push_back(subject(item) + ": " + *warning);
    }
    return {};
  }

  Status read_pairs(const Value& object) {
    if (!object.is(Kind::Object)) return wrong_kind(object, expected_value(key_));
    const bool lists = key_.type == KeyType::Violations;
    for (const Value& member : object.items) {
      if (lists && !member.is(Kind::Array)) return wrong_kind(member, expected_value(key_), "; put it in [ ]");
      for (const Value& item : lists ? std::span(member.items) : std::span(&member, 1)) {
        BELAY_LET(text, text_of(item));
        if (lists && text.find('*') != std::string::npos)
          warn(item, text, "has a *, which is an ordinary character here; any part of a path matches");
        add(item, member.key + ": " + text).detail = TextPair(member.key, text);
      }
    }
    return {};
  }

  // The hooks are Claude Code's to judge. One that belay cannot make out only fails to answer a prompt.
  void read_hooks(const Value& hooks) {
    const Value* groups = hooks.find("PermissionRequest");
    if (groups == nullptr) return;
    for (const Value& group : groups->items) {
      const Value* handlers = group.find("hooks");
      if (handlers == nullptr) continue;
      for (const Value& handler : handlers->items) {
        if (const auto hook = hook_from(group, handler)) {
          add(handler, hook_text(*hook)).detail = *hook;
        } else {
          remark(handler, to_json(handler), "only command hooks are run");
        }
      }
    }
  }

  void read_variables(const Value& variables) {
    for (const Value& variable : variables.items) {
      if (!is_launch_switch(variable.key)) continue;
      remark(variable, variable.key, "ignored: it has no effect in a settings file, only in the launch environment");
    }
  }

  const Key& key_;
  const Source& source_;
  const FileSystem& files_;
  Reading& reading_;
};

}  // namespace

Status read_value(const Key& key, const Value& value, const Source& source, const FileSystem& files, Reading& reading) {
  return ValueReader(key, source, files, reading).read(value);
}

std::string place_in(const Source& source, Position position) {
  return located(source.file.empty() ? source.label : source.file, position);
}

}  // namespace belay::policy
