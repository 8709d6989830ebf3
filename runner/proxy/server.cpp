#include "runner/proxy/server.h"

#include <algorithm>

#include "runner/proxy/http_messages.h"
#include "runner/proxy/serve_client.h"

namespace belay::proxy {
namespace {

constexpr std::chrono::seconds kTimeToWindDown{2};
constexpr std::chrono::milliseconds kPauseWithoutDescriptors{50};
// Connections never take these, so the supervisor can always answer a file call.
constexpr rlim_t kDescriptorsForOthers = 128 + 2 * Relay::kMaxPipes;

// Returns how many connections fit. The command has started by now, and keeps the limit that it inherited.
size_t raise_descriptor_limit(size_t connections, rlimit& before) {
  ::getrlimit(RLIMIT_NOFILE, &before);
  rlimit limit = before;
  limit.rlim_cur = std::clamp<rlim_t>(2 * connections + kDescriptorsForOthers, before.rlim_cur, before.rlim_max);
  if (::setrlimit(RLIMIT_NOFILE, &limit) != 0) limit = before;
  const rlim_t available = limit.rlim_cur - std::min(kDescriptorsForOthers, limit.rlim_cur / 2);
  return std::min<size_t>(connections, available / 2);
}

}  // namespace

Server::Server(std::unique_ptr<EventLoop> loop, Config config)
    : loop_(std::move(loop)),
      config_(std::move(config)),
      max_connections_(raise_descriptor_limit(config_.max_connections, descriptor_limit_before_)),
      connections_(*loop_),
      unfinished_(*loop_),
      gatekeeper_(*loop_, config_, unfinished_),
      dialer_(*loop_, config_, gatekeeper_),
      relay_(*loop_, unfinished_) {}

void Server::serve_proxy(Fd listener) {
  const auto serve = [this](Stream client) {
    return serve_client(*loop_, dialer_, relay_, std::move(client), in(config_.request_time));
  };
  loop_->spawn(accept_on(std::move(listener), {serve, response_when_full(max_connections_)}));
}

void Server::forward_to_host(Fd listener, uint16_t host_port) {
  const auto serve = [this, host_port](Stream client) {
    return relay_to_host(std::move(client), host_port, unfinished_.take());
  };
  loop_->spawn(accept_on(std::move(listener), {serve}));
}

void Server::publish(Fd listener, sandbox::Gateway::ConnectInside connect_inside) {
  const auto serve = [this, connect = std::move(connect_inside)](Stream client) {
    return relay_to_run(std::move(client), connect);
  };
  loop_->spawn(accept_on(std::move(listener), {serve}));
}

std::vector<Refusal> Server::stop() {
  loop_->stop_after(wind_down());
  ::setrlimit(RLIMIT_NOFILE, &descriptor_limit_before_);
  return gatekeeper_.refusals();
}

Task<> Server::accept_on(Fd listener, Service service) {
  const Tally::Ticket accepting = unfinished_.take();
  auto watched = Descriptor::watch(*loop_, std::move(listener));
  if (!watched) co_return;
  Descriptor& descriptor = listeners_.emplace_back(std::move(*watched));
  for (;;) {
    co_await connections_.wait_until_below(max_connections_, refuse_from_);
    if (Fd socket(::accept4(descriptor.fd(), nullptr, nullptr, SOCK_CLOEXEC)); socket) {
      admit(std::move(socket), service);
    } else if (stopping_) {
      co_return;
    } else if (errno == EAGAIN) {
      (void)co_await descriptor.wait(Descriptor::Ready::ToRead);
    } else {
      co_await connections_.wait_until_below(0, in(kPauseWithoutDescriptors));
    }
  }
}

void Server::admit(Fd socket, const Service& service) {
  if (connections_.count() >= max_connections_) {
    ::send(socket.get(), service.when_full.data(), service.when_full.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    return;
  }
  refuse_from_ = in(config_.queue_time);
  auto client = Stream::adopt(*loop_, std::move(socket));
  if (client) loop_->spawn(run_holding(service.serve(std::move(*client)), connections_.take()));
}

Task<> Server::relay_to_host(Stream inside, uint16_t port, Tally::Ticket connecting) {
  auto outside = co_await Stream::connect(*loop_, loopback_addresses(), port, in(config_.connect_time));
  if (!outside) co_return;
  Task<> relaying = relay_.join(inside, *outside);
  connecting.reset();
  co_await std::move(relaying);
}

Task<> Server::relay_to_run(Stream outside, sandbox::Gateway::ConnectInside connect_inside) {
  Result<Fd> socket = co_await loop_->call_blocking(std::move(connect_inside));
  if (!socket) co_return;
  auto inside = Stream::adopt(*loop_, std::move(*socket));
  if (inside) co_await relay_.join(*inside, outside);
}

// A command may send its last bytes and exit before its connection has even been accepted.
Task<> Server::wind_down() {
  stopping_ = true;
  gatekeeper_.withdraw_questions();
  for (Descriptor& listener : listeners_) listener.end_waits();
  co_await unfinished_.wait_until_below(1, in(kTimeToWindDown));
}

}  // namespace belay::proxy
