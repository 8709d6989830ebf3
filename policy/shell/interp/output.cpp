// What commands print, into a pipe, a substitution or a file.
#include "policy/shell/interp/evaluator.h"

namespace belay::policy::shell {
namespace {

Value appended(const Value& printed, const Value& more) {
  constexpr size_t kMaxJoinedBytes = 8192;
  if (printed.text.empty()) return more;
  if (more.text.empty() || (more.text.starts_with(kUnknown) && printed.text.ends_with(more.text))) return printed;
  const std::string start = printed.text.size() > kMaxJoinedBytes ? std::string(kUnknown) + "\n" : printed.text;
  return {start + more.text, printed.facts | more.facts};
}

}  // namespace

Outcome Evaluator::print_output(const Behaviour& behaviour, const State& state) {
  if (!scope_.is_output_read) return {state, state};
  if (!behaviour.output || behaviour.output->text == kUnknown) {
    const State after = print_unknown(state);
    return {after, after};
  }
  const State printed = print(state, *behaviour.output);
  switch (behaviour.prints) {
    case Behaviour::Prints::Always: return {printed, printed};
    case Behaviour::Prints::UnlessItFails: return {printed, state};
    case Behaviour::Prints::Maybe: break;
  }
  const State after = join(printed, state);
  return {after, after};
}

State Evaluator::print(const State& state, const Value& text) {
  if (!scope_.is_output_read || text.text.empty()) return state;
  const Contents* before = state.find(Slot::Output);
  if (before == nullptr) return state.with(Slot::Output, text);
  Contents after;
  for (const Content& content : *before) {
    after.push_back({{appended(content.items.empty() ? Value() : content.items[0], text)}});
    budget_.spend_bytes(after.back().items[0].text.size() / 8);
  }
  return state.with_any_of(Slot::Output, after);
}

State Evaluator::print_unknown(const State& state) {
  if (!scope_.is_output_read) return state;
  const Value line{std::string(kUnknown) + "\n"};
  if (state.find(Slot::Output) != nullptr) return join(print(state, line), state);
  return state.with_any_of(Slot::Output, {{{line}}, {.is_untouched = true}});
}

void Evaluator::note_written_file(const Command& command, const Command::Redirect& redirect, const State& state) {
  if (scope_.within.dead_code || scope_.within.elsewhere) return;
  const std::string path = locate(redirect.target.text, command.directory.text);
  Values texts = values_in(state, Slot::Output);
  const auto old = files_.find(path);
  if (old == files_.end() && texts.empty()) return;
  if (old != files_.end() && !old->second.empty() && redirect.kind == Redirection::Kind::Append) {
    for (Value& text : texts) text = appended(old->second[0], text);
  }
  files_[path] = std::move(texts);
}

}  // namespace belay::policy::shell
