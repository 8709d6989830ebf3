// Addresses as the C library has them, and the blocking calls that produce them.
#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "base/result.h"
#include "policy/network/address.h"

namespace belay::proxy {

using Addresses = std::vector<policy::IpAddress>;

class SocketAddress {
 public:
  SocketAddress(const policy::IpAddress& address, uint16_t port);

  int family() const { return storage_.ss_family; }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return sizeof storage_; }

 private:
  sockaddr_storage storage_{};
};

// 127.0.0.1 and ::1.
Addresses loopback_addresses();

// False for this machine, and for the ranges that are kept for private networks.
bool is_public(const policy::IpAddress& address);

// Those of this machine's interfaces.
Result<Addresses> own_addresses();

// From /etc/hosts and DNS. The families alternate, so that one that is broken delays a connection only once.
Result<Addresses> resolve_name(const std::string& name);

}  // namespace belay::proxy
