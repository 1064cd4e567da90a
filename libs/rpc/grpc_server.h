#pragma once

#include "api/gate.h"
#include "net/stream.h"

namespace penstock::api {

struct GrpcSettings {
  net::Address address;
  net::TlsFiles tls;
  size_t most_request_bytes = 0;
};

// Serves the gate's methods, with reflection and the standard health service.
class GrpcServer {
 public:
  static Result<std::unique_ptr<GrpcServer>> start(const GrpcSettings& settings, Gate& gate);

  virtual ~GrpcServer() = default;
  virtual const net::Address& address() const = 0;
  virtual void set_healthy(bool healthy) = 0;
};

}  // namespace penstock::api
