#include "connectors/mysql/url.h"

#include "base/text.h"

namespace penstock::connectors {
namespace {

std::string unescape(std::string_view text) {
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

// Takes what stands before the mark, or all.
std::string_view take_until(std::string_view& text, char mark) {
  const size_t at = std::min(text.find(mark), text.size());
  return std::exchange(text, text.substr(std::min(at + 1, text.size()))).substr(0, at);
}

}  // namespace

Result<MysqlUrl> MysqlUrl::parse(std::string_view text) {
  const Error wrong = Error::fatal("the URL is not like mysql://user:password@host:3306/database")
                          .hint("after a ? may come ssl=false, ssl_ca=FILE and socket=PATH");
  if (!consume(text, "mysql://") && !consume(text, "mariadb://")) return wrong;
  MysqlUrl url;
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    std::string_view credentials = std::exchange(text, text.substr(at + 1)).substr(0, at);
    url.user = unescape(take_until(credentials, ':'));
    url.password = unescape(credentials);
  }
  std::string_view server = take_until(text, '/');
  url.host = take_until(server, consume(server, "[") ? ']' : ':');
  consume(server, ":");
  const auto port = server.empty() ? url.port : parse_integer<uint16_t>(server);
  url.database = unescape(take_until(text, '?'));
  if (!port || url.database.empty()) return wrong;
  url.port = *port;
  while (!text.empty()) {
    std::string_view option = take_until(text, '&');
    const std::string name(take_until(option, '='));
    if (name != "ssl" && name != "ssl_ca" && name != "socket") return wrong;
    url.options[name] = unescape(option);
  }
  return url;
}

}  // namespace penstock::connectors
