#pragma once

#include <map>
#include <optional>
#include <string>

namespace penstock::net {

// A % that starts no escape stays as it is.
std::string percent_decode(std::string_view text);
// What follows the ? of a URL.
std::map<std::string, std::string> parse_query(std::string_view query);

// SCHEME://[USER[:PASSWORD]@][HOST[:PORT]][/PATH][?OPTIONS], decoded.
struct ServerUrl {
  // Nothing if it is malformed, or has any other option than those.
  static std::optional<ServerUrl> parse(std::string_view text, uint16_t usual_port,
                                        std::initializer_list<std::string_view> known_options);

  std::string scheme;
  std::string user;
  std::string password;
  std::string host;
  uint16_t port = 0;
  std::string path;  // Without its slash.
  std::map<std::string, std::string> options;
};

}  // namespace penstock::net
