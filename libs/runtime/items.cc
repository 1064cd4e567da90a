#include "runtime/items.h"

namespace penstock::runtime {

Result<void> each_page(store::Store& store, store::Scan scan,
                       const Visit<std::vector<store::Item>>& visit) {
  for (bool more = true; more;) {
    std::vector<store::Item> items = TRY(store.scan(scan));
    if (items.empty()) break;
    scan.after = items.back().key;
    more = TRY(visit(items));
  }
  return {};
}

Result<int64_t> remove_items(store::Store& store, const store::Scan& scan,
                             const Visit<const store::Item>& wanted,
                             const std::optional<store::Change>& condition) {
  int64_t count = 0;
  TRY(each_page(store, scan, [&](std::vector<store::Item>& items) -> Result<bool> {
    std::vector<store::Change> removals;
    for (const store::Item& item : items) {
      if (!wanted || TRY(wanted(item))) removals.push_back({item.key});
    }
    if (removals.empty()) return true;
    count += std::ssize(removals);
    if (condition) removals.push_back(*condition);
    TRY(store.commit(removals));
    return true;
  }));
  return count;
}

}  // namespace penstock::runtime
