#pragma once

#include "base/base64.h"
#include "base/text.h"
#include "runtime/items.h"

namespace penstock::api {

inline Result<size_t> page_size_of(const auto& request) {
  constexpr int kUsual = 100;
  constexpr int kMost = 1000;
  if (request.page_size() < 0) return Error::invalid("page_size cannot be negative");
  return request.page_size() == 0 ? kUsual : std::min(request.page_size(), kMost);
}

inline std::string to_page_token(std::string_view place) {
  return replace_all(replace_all(replace_all(base64_encode(place), "+", "-"), "/", "_"), "=", "");
}

inline Result<std::string> from_page_token(const std::string& token) {
  const auto place = base64_decode(token);
  if (!place) return Error::invalid("the page_token is not one that a reply gave");
  return *place;
}

// Makes a list's reply by calling `add(item, reply)` with the items of the page that is asked for.
template <class Reply>
Result<Reply> make_page(store::Store& store, store::Scan scan, const auto& request,
                        const auto& add) {
  constexpr size_t kMostBytes = 2 << 20;  // Clients refuse more than 4 MiB by default.
  const size_t size = TRY(page_size_of(request));
  if (!request.page_token().empty())
    scan.after = scan.prefix + TRY(from_page_token(request.page_token()));
  scan.limit = size + 1;
  const std::vector<store::Item> items = TRY(store.scan(scan));
  Reply reply;
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(size, items.size()) &&
                         (count == 0 || bytes + items[count].value.size() < kMostBytes);
       ++count) {
    bytes += items[count].value.size();
    TRY(add(items[count], reply));
  }
  if (count < items.size())
    reply.set_next_page_token(to_page_token(items[count - 1].key.substr(scan.prefix.size())));
  return reply;
}

// For a list of the stored messages themselves.
template <class Reply, class Item>
Result<Reply> list_stored(store::Store& store, const store::Scan& scan, const auto& request,
                          Item* (Reply::*add)()) {
  return make_page<Reply>(store, scan, request,
                          [&](const store::Item& item, Reply& reply) -> Result<void> {
                            *(reply.*add)() = TRY(runtime::decode<Item>(item));
                            return {};
                          });
}

}  // namespace penstock::api
