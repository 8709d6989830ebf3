#include "sandbox/supervisor/worker_pool.h"

#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <csignal>

#include "sandbox/kernel/capabilities.h"
#include "sandbox/kernel/cores.h"

namespace belay::sandbox {
namespace {

// Every call wakes every idle receiver, so once one thread has made this many alone, the others retire.
constexpr int kCallsOfALoneThread = 64;
// After this many the scheduler may choose anew, in case the core has become a busy one.
constexpr int kCallsOnOneCore = 256;

// Caller and supervisor then take turns on one CPU, which halves the cost of a call. Linux 6.6.
void ask_for_synchronous_wake_ups(const Fd& listener) { ::ioctl(listener.get(), _IOW('!', 4, uint64_t), 1); }

bool shows(const Fd& listener, short event) {
  pollfd state = {listener.get(), POLLIN};
  return ::poll(&state, 1, 0) > 0 && (state.revents & event) != 0;
}

// Ends the system call that the thread is waiting in.
void interrupt(std::thread& thread) {
  struct sigaction nothing{};
  nothing.sa_handler = [](int) {};
  ::sigaction(SIGRTMIN, &nothing, nullptr);
  ::pthread_kill(thread.native_handle(), SIGRTMIN);
}

}  // namespace

// One call's hold on the right to decide.
class WorkerPool::WorkerLock final : public Turn {
 public:
  WorkerLock(WorkerPool& pool, std::optional<PinnedToCore>& pinned) : pool_(pool), pinned_(pinned) {}
  WorkerLock(const WorkerLock&) = delete;
  WorkerLock& operator=(const WorkerLock&) = delete;
  ~WorkerLock() override {
    hold(Hold::None);
    if (handed_over_) --pool_.slow_calls_;
  }

  bool has_handed_over() const { return handed_over_; }

  void share() override {
    if (!pool_.can_share_) return exclude();
    pool_.grow_if_calls_queue();
    hold(Hold::Shared);
  }
  void exclude() override { hold(Hold::Exclusive); }

  void hand_over() override {
    if (handed_over_) return;
    pinned_.reset();
    handed_over_ = pool_.leave_unless_last() || (pool_.add_receiver() && pool_.leave_unless_last());
    if (handed_over_) ++pool_.slow_calls_;
  }

  void step_aside(const std::function<void()>& work) override {
    const Hold before = held_;
    hand_over();
    hold(Hold::None);
    work();
    hold(before);
  }

  // The kernel wakes the caller on an idle core for this, and the supervisor would follow it there with cold caches.
  void before_giving_file() override {
    if (!pinned_ && pool_.calls_in_a_row_ == kCallsOfALoneThread) pinned_.emplace();
  }

  void note_unreadable_caller() override { pool_.met_unreadable_caller_ = true; }

 private:
  enum class Hold { None, Shared, Exclusive };

  void hold(Hold wanted) {
    pthread_rwlock_t* lock = &pool_.deciding_;
    if (wanted == held_) return;
    if (held_ != Hold::None) ::pthread_rwlock_unlock(lock);
    held_ = wanted;
    const bool shared = wanted == Hold::Shared;
    if (wanted == Hold::None || (shared ? ::pthread_rwlock_tryrdlock(lock) : ::pthread_rwlock_trywrlock(lock)) == 0)
      return;
    if (pool_.slow_calls_ > 0) hand_over();
    shared ? ::pthread_rwlock_rdlock(lock) : ::pthread_rwlock_wrlock(lock);
  }

  WorkerPool& pool_;
  std::optional<PinnedToCore>& pinned_;
  Hold held_ = Hold::None;
  bool handed_over_ = false;
};

WorkerPool::WorkerPool(Fd listener, uint64_t capabilities, std::function<void(const Caller&)> answer)
    : listener_(std::move(listener)), capabilities_(capabilities), answer_(std::move(answer)) {
  ask_for_synchronous_wake_ups(listener_);
}

Status WorkerPool::add_receiver() {
  const std::lock_guard lock(threads_mutex_);
  if (stopping_) return fail("the run has ended");
  ++receivers_;
  if (spare_ > called_up_) {
    ++called_up_;
    needed_.notify_one();
    return {};
  }
  try {
    threads_.emplace_back([self = shared_from_this()] { self->work(); });
  } catch (const std::system_error& error) {
    --receivers_;
    return fail_errno("start the supervisor's thread", {}, error.code().value());
  }
  ++working_;
  return {};
}

void WorkerPool::grow_if_calls_queue() {
  static const int cores = count_cores();
  if (calls_in_a_row_ == 0 && receivers_ < cores && shows(listener_, POLLIN)) (void)add_receiver();
}

bool WorkerPool::leave_unless_last() {
  for (int count = receivers_; count > 1;) {
    if (receivers_.compare_exchange_weak(count, count - 1)) return true;
  }
  return false;
}

void WorkerPool::stop() {
  std::unique_lock lock(threads_mutex_);
  stopping_ = true;
  needed_.notify_all();
  // Before Linux 6.11 a thread that waits for a call is not told that the last process has gone.
  constexpr int kMostNudges = 1000;
  bool all_left = false;
  for (int nudges = 0; !all_left && nudges < kMostNudges; ++nudges) {
    if (working_ > 0) std::ranges::for_each(threads_, interrupt);
    all_left = thread_left_.wait_for(lock, std::chrono::milliseconds(2), [&] { return working_ == 0; });
  }
  lock.unlock();
  for (std::thread& thread : threads_) all_left ? thread.join() : thread.detach();
}

void WorkerPool::work() {
  // The broker borrows the caller's umask and directory, which no other thread must feel. Docker refuses this call.
  if (::unshare(CLONE_FS) != 0) can_share_ = false;
  if (!act_with_capabilities(capabilities_)) has_lowered_capabilities_ = false;
  while (receive_while_needed() && wait_until_needed()) {
  }
  const std::lock_guard lock(threads_mutex_);
  --working_;
  thread_left_.notify_all();
}

// Returns false when there will be no more calls.
bool WorkerPool::receive_while_needed() {
  std::optional<PinnedToCore> pinned;
  for (uint64_t calls = 0; !stopping_; ++calls) {
    seccomp_notif notification{};
    if (::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notification) != 0) {
      if (shows(listener_, POLLHUP)) return false;
      continue;  // The caller was interrupted, or this thread was.
    }
    WorkerLock lock(*this, pinned);
    const Caller caller(listener_.get(), notification, lock);
    calls_in_a_row_ = last_caller_.exchange(caller.thread()) == caller.thread()
                          ? std::min(calls_in_a_row_ + 1, kCallsOfALoneThread)
                          : 0;
    if (calls_in_a_row_ < kCallsOfALoneThread || calls % kCallsOnOneCore == 0) pinned.reset();
    if (has_lowered_capabilities_) {
      answer_(caller);
    } else {
      caller.answer(Reply::failure(EPERM));
    }
    if (lock.has_handed_over() || (calls_in_a_row_ == kCallsOfALoneThread && leave_unless_last())) return true;
  }
  return false;
}

bool WorkerPool::wait_until_needed() {
  std::unique_lock lock(threads_mutex_);
  ++spare_;
  needed_.wait(lock, [&] { return called_up_ > 0 || stopping_; });
  --spare_;
  --called_up_;
  return !stopping_;
}

}  // namespace belay::sandbox
