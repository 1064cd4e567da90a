#include "runtime/failure_queue.h"

#include "base/identity.h"
#include "base/text.h"
#include "runtime/runs.h"

namespace penstock::runtime {
namespace {

std::string prefix(const std::string& run) { return "failure/" + with_parts(run); }
std::string row_prefix(const std::string& run, int64_t row) {
  return "failure/" + delivery::origin_of(run, row);
}
std::string watch_prefix(const v1::Plan& plan) {
  return "watch/" + fingerprint(plan.target_identity()) + "/";
}

}  // namespace

std::string FailureQueue::key_of(const std::string& run, int64_t row, int number) {
  return fmt::format("{}/{:08}", row_prefix(run, row), number);
}
std::string FailureQueue::watch_key(const v1::Plan& plan, uint64_t key) {
  return fmt::format("{}{:x}", watch_prefix(plan), key);
}

Result<void> FailureQueue::each(const std::string& run, const Visit<v1::Failure>& visit) const {
  return each_message(store_, {prefix(run)}, visit);
}

Result<std::vector<v1::Failure>> FailureQueue::page(const std::string& run,
                                                    std::string& after) const {
  std::vector<v1::Failure> failures;
  for (const store::Item& item : TRY(store_.scan({prefix(run), after}))) {
    failures.push_back(TRY(decode<v1::Failure>(item)));
    after = item.key;
  }
  return failures;
}

Result<bool> FailureQueue::has_any(const std::string& run) const {
  return !TRY(store_.scan({.prefix = prefix(run), .limit = 1})).empty();
}

Result<bool> FailureQueue::amend(const std::string& run, int64_t row,
                                 const std::function<Result<void>(v1::Failure&)>& change) const {
  std::vector<store::Change> changes;
  const auto items = TRY(store_.scan({.prefix = row_prefix(run, row), .limit = INT32_MAX}));
  for (const store::Item& item : items) {
    auto failure = TRY(decode<v1::Failure>(item));

    TRY(change(failure));

    changes.push_back({item.key, failure.SerializeAsString(), item.version});
  }
  if (!changes.empty()) TRY(store_.commit(changes));
  return !items.empty();
}

Result<int64_t> FailureQueue::close(const std::string& run,
                                    const std::function<bool(const v1::Failure&)>& wanted) const {
  return remove_items(store_, {prefix(run)}, [&](const store::Item& item) -> Result<bool> {
    return wanted(TRY(decode<v1::Failure>(item)));
  });
}

store::Scan FailureQueue::of(const std::string& run) { return {prefix(run)}; }
store::Scan FailureQueue::after(const std::string& run, int64_t row) {
  return {"failure/" + run + "/", row_prefix(run, row + 1)};
}

Result<delivery::Watchlist> FailureQueue::watchlist(const v1::Plan& plan) const {
  delivery::Watchlist list;
  const std::string start = watch_prefix(plan);
  TRY(each_page(store_, {start}, [&](std::vector<store::Item>& items) -> Result<bool> {
    for (store::Item& item : items)
      list.restore(parse_integer<uint64_t>(item.key.substr(start.size()), 16).value_or(0),
                   std::move(item.value));
    return true;
  }));
  return list;
}

Result<void> FailureQueue::forget_watches_if_empty() const {
  // Read first: a failure that comes after the test stores its watch anew, which changes the
  // version.
  return each_page(store_, {"watch/"}, [&](std::vector<store::Item>& items) -> Result<bool> {
    if (TRY(has_any(""))) return false;
    std::vector<store::Change> removals;
    for (const store::Item& item : items)
      removals.push_back({item.key, std::nullopt, item.version});
    return store::commit_unless_changed(store_, removals);
  });
}

}  // namespace penstock::runtime
