// belay check: the verdict alone. Nothing is run.
#include <unistd.h>

#include <array>

#include "base/json/writer.h"
#include "base/text.h"
#include "policy/rules/decide.h"
#include "runner/cli/check_request.h"
#include "runner/cli/commands.h"
#include "runner/context/context.h"
#include "runner/terminal/console.h"

namespace belay {
namespace {

constexpr int kExitCheckDenied = 2;
constexpr int kExitCheckAsks = 3;
// Room for the longest command that is checked, with every byte escaped.
constexpr size_t kMaxLineBytes = size_t{16} << 20;

policy::Verdict verdict_to_print(const policy::Request& request, const Context& context) {
  policy::Verdict verdict = policy::decide(request, context.policy, context.environment, context.files);
  if (verdict.decision == policy::Decision::Allow) return verdict;
  return with_secrets_masked(std::move(verdict), context.environment);
}

std::string describe_verdict(const policy::Verdict& verdict) {
  std::string text = std::string(policy::decision_name(verdict.decision)) + ": " + printable(verdict.reason) + "\n";
  if (!verdict.hint.empty()) text += "hint: " + printable(verdict.hint) + "\n";
  return text;
}

int check_one(const Options& options, const Context& context) {
  const policy::Request request{.command = options.command.value_or(""),
                                .arguments = options.arguments,
                                .directory = context.policy.places.current,
                                .no_sandbox = options.no_sandbox};
  const policy::Verdict verdict = verdict_to_print(request, context);
  print(options.json ? policy::verdict_json(verdict) + "\n" : describe_verdict(verdict));
  if (verdict.decision == policy::Decision::Allow) return 0;
  return verdict.decision == policy::Decision::Ask ? kExitCheckAsks : kExitCheckDenied;
}

class Batch {
 public:
  Batch(const Options& options, Context own) : options_(options), context_(std::move(own)) {}

  // One line of JSON, whatever the input is.
  std::string answer(std::string_view line) {
    const auto document =
        line.size() > kMaxLineBytes ? fail("the request is longer than 16 MiB") : policy::parse_json(line, "request");
    const Result<policy::Verdict> verdict = document ? judge(*document) : fail(document.error());
    const policy::Value* id = document ? document->find("id") : nullptr;
    JsonWriter json;
    json.begin_object().key("id").raw(id ? policy::to_json(*id) : "null");
    if (verdict) {
      policy::write_verdict_fields(json, *verdict);
    } else {
      const std::string& cause = verdict.error().message;
      policy::write_verdict_fields(json, {policy::Decision::Deny, "error", cause, "", false, false});
      json.field("error", cause);
    }
    return json.end_object().text() + "\n";
  }

 private:
  Result<policy::Verdict> judge(const policy::Value& document) {
    BELAY_LET(line, read_check_request(document));
    if (line.surroundings_key != surroundings_key_) {
      BELAY_LET(context, load_context(options_, std::move(line.surroundings)));
      context_ = std::move(context);
      surroundings_key_ = std::move(line.surroundings_key);
    }
    line.request.directory = context_.policy.places.current;
    line.request.no_sandbox = options_.no_sandbox;
    return verdict_to_print(line.request, context_);
  }

  const Options& options_;
  Context context_;  // Kept while requests in a row have the same surroundings.
  std::string surroundings_key_;
};

bool is_request(std::string_view line) { return line.size() > kMaxLineBytes || !trim(line).empty(); }

// Answers all that has arrived before it reads on, so a caller can wait for each verdict.
Result<int> check_batch(Batch batch) {
  std::array<char, 1 << 16> buffer;
  std::string line;
  while (const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return fail_errno("read", "standard input");
    std::string answers;
    std::string_view rest(buffer.data(), count);
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
      line += rest.substr(0, end);
      if (is_request(line)) answers += batch.answer(line);
      line.clear();
    }
    if (line.size() <= kMaxLineBytes) line += rest;
    print(answers);
  }
  if (is_request(line)) print(batch.answer(line));
  return 0;
}

}  // namespace

Result<int> check_command(const Options& options) {
  BELAY_LET(context, load_context(options));
  say_warnings(options, context.policy);
  if (options.batch) return check_batch(Batch(options, std::move(context)));
  return check_one(options, context);
}

}  // namespace belay
