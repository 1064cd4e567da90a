#include "net/address.h"

#include <netdb.h>

#include "base/text.h"

namespace penstock::net {

Result<Address> Address::parse(std::string_view text, std::optional<uint16_t> usual_port) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  const auto port = colon == std::string_view::npos
                        ? usual_port
                        : parse_integer<uint16_t>(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  if (host.ends_with(']') && consume(host, "[")) host.remove_suffix(1);
  if (!port || host.empty())
    return Error::invalid("{} is not an address such as 127.0.0.1:8080", cite(text));
  return Address{std::string(host), *port};
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

bool is_this_machine(std::string_view host) {
  const bool is_loopback =
      host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos;
  return host.find(',') == std::string_view::npos &&
         (host.empty() || host[0] == '/' || host == "localhost" || host == "::1" || is_loopback);
}

bool is_link_local(const std::string& host) {
  // As IPv6, so that both families and their mapped forms look alike.
  const addrinfo hints{
      .ai_flags = AI_V4MAPPED | AI_ALL, .ai_family = AF_INET6, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) return false;
  const std::unique_ptr<addrinfo, FreeWith<freeaddrinfo>> owner(first);
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    const in6_addr& address = reinterpret_cast<const sockaddr_in6*>(each->ai_addr)->sin6_addr;
    if (IN6_IS_ADDR_LINKLOCAL(&address) ||
        (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == 169 &&
         address.s6_addr[13] == 254))
      return true;
  }
  return false;
}

}  // namespace penstock::net
