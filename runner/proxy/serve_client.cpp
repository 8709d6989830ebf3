#include "runner/proxy/serve_client.h"

#include "runner/proxy/http_exchange.h"
#include "runner/proxy/socks.h"

namespace belay::proxy {
namespace {

Task<> tunnel(Relay& relay, Stream& client, Stream& server, std::string confirmation) {
  const Status confirmed = co_await client.write(std::move(confirmation));
  if (confirmed) co_await relay.join(client, server);
}

Task<Result<HttpRequest>> read_http_request(Stream& client, Deadline deadline) {
  const HeadParser parser(HeadParser::Of::Request);
  Result<Head> head = co_await client.read_message<Head>(parser, deadline);
  if (!head) co_return fail(head.error());
  co_return HttpRequest::from(std::move(*head));
}

Task<> serve_http(EventLoop& loop, Dialer& dialer, Relay& relay, Stream& client, Deadline deadline) {
  const Result<HttpRequest> request = co_await read_http_request(client, deadline);
  if (!request) co_return co_await client.write_last(response_to_bad_request(request.error()));
  const Traffic traffic = request->is_tunnel ? Traffic::Tunnel : Traffic::PlainHttp;
  Result<Outbound> server = co_await dialer.open(request->destination, traffic);
  if (!server && request->is_tunnel && server.error().code == ECONNABORTED) co_return;
  if (!server) co_return co_await client.write_last(response_to_failed_connection(server.error()));
  if (request->is_tunnel) co_return co_await tunnel(relay, client, server->stream, std::string(kTunnelEstablished));
  co_await exchange_http(loop, relay, *request, client, *server);
}

Task<> refuse_socks(Stream& client, const Error& error) { return client.write_last(socks::reply(fail(error))); }

Task<> serve_socks(Dialer& dialer, Relay& relay, Stream& client, Deadline deadline) {
  const auto offered = co_await client.read_message<socks::Method>(&socks::take_greeting, deadline);
  const socks::Method method = offered.value_or(socks::Method::Unacceptable);
  if (method != socks::Method::None) co_return co_await client.write_last(socks::method_choice(method));
  (void)co_await client.write(socks::method_choice(method), deadline);
  const auto destination = co_await client.read_message<policy::Destination>(&socks::take_request, deadline);
  if (!destination) co_return co_await refuse_socks(client, destination.error());
  Result<Outbound> server = co_await dialer.open(*destination, Traffic::Tunnel);
  if (!server) co_return co_await refuse_socks(client, server.error());
  co_await tunnel(relay, client, server->stream, socks::reply({}));
}

}  // namespace

Task<> serve_client(EventLoop& loop, Dialer& dialer, Relay& relay, Stream client, Deadline request_deadline) {
  const Status spoke = co_await client.read_more(request_deadline);
  if (!spoke) co_return co_await client.write_last(response_to_bad_request(spoke.error()));
  const char first = client.input().front();
  if (first == socks::kVersion) co_return co_await serve_socks(dialer, relay, client, request_deadline);
  if (first == socks::kOldVersion) co_return co_await client.write_last(socks::old_version_refusal());
  co_await serve_http(loop, dialer, relay, client, request_deadline);
}

}  // namespace belay::proxy
