#include "net/url.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace penstock::net {

std::string percent_decode(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto code = text[at] == '%' && at + 2 < text.size()
                          ? parse_integer<uint8_t>(text.substr(at + 1, 2), 16)
                          : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[at];
    at += code ? 2 : 0;
  }
  return plain;
}

std::map<std::string, std::string> parse_query(std::string_view query) {
  std::map<std::string, std::string> options;
  while (!query.empty()) {
    std::string_view option = take_until(query, '&');
    const std::string name = percent_decode(take_until(option, '='));
    if (!name.empty()) options[name] = percent_decode(option);
  }
  return options;
}

std::optional<ServerUrl> ServerUrl::parse(std::string_view text, uint16_t usual_port,
                                          std::initializer_list<std::string_view> known_options) {
  ServerUrl url{.scheme = std::string(take_until(text, ':'))};
  if (!consume(text, "//")) return std::nullopt;
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    std::string_view credentials = std::exchange(text, text.substr(at + 1)).substr(0, at);
    url.user = percent_decode(take_until(credentials, ':'));
    url.password = percent_decode(credentials);
  }
  std::string_view path = take_until(text, '?');
  std::string_view server = take_until(path, '/');
  url.host = take_until(server, consume(server, "[") ? ']' : ':');
  consume(server, ":");
  const auto port = server.empty() ? usual_port : parse_integer<uint16_t>(server);
  url.path = percent_decode(path);
  url.options = parse_query(text);
  const auto is_known = [&](const auto& option) {
    return std::ranges::count(known_options, option.first) > 0;
  };
  if (!port || !std::ranges::all_of(url.options, is_known)) return std::nullopt;
  url.port = *port;
  return url;
}

}  // namespace penstock::net
