#pragma once

#include <functional>

#include "store/store.h"

// Reading the store's items as messages.
namespace penstock::runtime {

// A walk goes on while this returns true.
template <class Thing>
using Visit = std::function<Result<bool>(Thing&)>;

template <class Message>
Result<Message> decode(const store::Item& item) {
  Message message;
  if (!message.ParseFromString(item.value))
    return Error::fatal("the stored item {} is damaged", item.key);
  return message;
}

Result<void> each_page(store::Store& store, store::Scan scan,
                       const Visit<std::vector<store::Item>>& visit);

template <class Message>
Result<void> each_message(store::Store& store, const store::Scan& scan,
                          const Visit<Message>& visit) {
  return each_page(store, scan, [&](std::vector<store::Item>& items) -> Result<bool> {
    for (const store::Item& item : items) {
      auto message = TRY(decode<Message>(item));
      if (!TRY(visit(message))) return false;
    }
    return true;
  });
}

// Removes those that `wanted` accepts, or all, a page at a time. Says how many.
Result<int64_t> remove_items(store::Store& store, const store::Scan& scan,
                             const Visit<const store::Item>& wanted = nullptr,
                             const std::optional<store::Change>& condition = {});

}  // namespace penstock::runtime
