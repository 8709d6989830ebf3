#include "sandbox/supervisor/undelivered_replies.h"

#include <fcntl.h>

#include <algorithm>

#include "base/fs/files.h"

namespace belay::sandbox {
namespace {

std::optional<std::string> first_descriptor(const Caller& caller) {
  return read_link(AT_FDCWD, caller.path_to(caller.int_argument(0)));
}

}  // namespace

std::optional<Reply> UndeliveredReplies::take(const Caller& caller) {
  const auto found = by_thread_.find(caller.thread());
  if (found == by_thread_.end() || found->second.call.nr != caller.call().nr) return std::nullopt;
  Kept kept = std::move(by_thread_.extract(found).mapped());
  const bool is_restart = std::ranges::equal(kept.call.args, caller.call().args) &&
                          kept.socket == first_descriptor(caller) && std::chrono::steady_clock::now() < kept.expiry;
  return is_restart ? std::optional(std::move(kept.reply)) : std::nullopt;
}

void UndeliveredReplies::answer(const Caller& caller, Reply reply) {
  const bool had_effect = !reply.proceeds && !reply.file && (reply.error == 0 || reply.error == EINPROGRESS);
  Reply copy{.error = reply.error, .value = reply.value};
  if (caller.answer(std::move(reply)) || !had_effect) return;
  by_thread_[caller.thread()] = {caller.call(), first_descriptor(caller),
                                 std::chrono::steady_clock::now() + std::chrono::seconds(1), std::move(copy)};
}

}  // namespace belay::sandbox
