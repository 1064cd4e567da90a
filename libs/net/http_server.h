#pragma once

#include <functional>

#include "net/stream.h"

namespace penstock::net {

// One request and its answer. The body is not read until it is asked for.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual std::string_view verb() const = 0;
  virtual std::string_view target() const = 0;  // The path and the query, as sent.
  virtual std::string_view header(std::string_view name) const = 0;
  virtual const Stream& stream() const = 0;
  // A kOverLimit if it is longer than the server allows.
  virtual Result<std::string> read_body() = 0;

  // Answer either once with reply(), or with any number of pieces, which have the status 200.
  virtual void reply(int status, std::string_view type, std::string_view body) = 0;
  // False if the client has gone.
  virtual bool send_piece(std::string_view type, std::string_view piece) = 0;
};

struct HttpSettings {
  Address address;
  std::optional<Tls> tls;
  size_t most_body_bytes = 0;
};

// HTTP/1.1, with a thread for each open connection. Destroying it hangs up and waits for handlers.
class HttpServer {
 public:
  using Handler = std::function<void(Exchange&)>;
  static Result<std::unique_ptr<HttpServer>> start(HttpSettings settings, Handler handler);

  virtual ~HttpServer() = default;
  virtual const Address& address() const = 0;
};

}  // namespace penstock::net
