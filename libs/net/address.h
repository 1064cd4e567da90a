#pragma once

#include <string>

#include "base/result.h"

namespace penstock::net {

struct Address {
  // HOST:PORT, with an IPv6 host in brackets. With a `usual_port`, the port may be left out.
  static Result<Address> parse(std::string_view text, std::optional<uint16_t> usual_port = {});
  std::string text() const;

  std::string host;
  uint16_t port = 0;
};

// By its spelling alone. An empty host and a socket's path count.
bool is_this_machine(std::string_view host);
// Cloud machines hand out their credentials at such addresses.
bool is_link_local(const std::string& host);

}  // namespace penstock::net
