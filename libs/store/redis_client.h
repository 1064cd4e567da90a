#pragma once

#include <mutex>
#include <vector>

#include "net/stream.h"
#include "net/url.h"

namespace penstock::store {

// Sends commands to Redis over pooled connections. Any thread may call it. After an error it is
// unknown whether the command took effect.
class RedisClient {
 public:
  struct Reply {
    std::optional<std::string> text;  // Nothing for nil and for other types.
    int64_t number = 0;
    std::vector<std::string> list;
  };
  using Command = std::vector<std::string_view>;

  RedisClient(net::ServerUrl url, std::optional<net::Tls> tls)
      : url_(std::move(url)), tls_(std::move(tls)) {}

  Result<Reply> send(const Command& command);

 private:
  Result<net::Stream> connection();

  const net::ServerUrl url_;
  const std::optional<net::Tls> tls_;
  std::mutex mutex_;
  std::vector<net::Stream> idle_;
};

}  // namespace penstock::store
