#pragma once

#include "runner/proxy/dialer.h"
#include "runner/proxy/relay.h"

namespace belay::proxy {

// Serves one client of the proxy. The first byte tells HTTP from SOCKS, so one port does for both.
Task<> serve_client(EventLoop& loop, Dialer& dialer, Relay& relay, Stream client, Deadline request_deadline);

}  // namespace belay::proxy
