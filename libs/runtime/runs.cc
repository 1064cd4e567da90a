#include "runtime/runs.h"

#include "base/identity.h"
#include "base/text.h"
#include "runtime/accounts.h"

namespace penstock::runtime {
namespace {

using store::Change;
using store::Item;

constexpr size_t kPageItems = 256;

std::string failure_prefix(const std::string& run) {
  return "failure/" + (run.empty() ? "" : run + "/");
}

template <class Message>
Result<Message> decode(const Item& item) {
  Message message;
  if (!message.ParseFromString(item.value))
    return Error::fatal("the stored item {} is damaged", item.key);
  return message;
}

template <class Message>
Result<Message> load(store::Store& store, const char* kind, const std::string& run) {
  const Item item = TRY(store.get(kind + run));
  if (item.version == 0)
    return Error::invalid("there is no run {}", cite(run)).hint("`penstock runs` lists them");
  return decode<Message>(item);
}

}  // namespace

void RunChanges::add(std::vector<Change>& list, std::string key,
                     const google::protobuf::Message& value) {
  bytes_ +=
      list.emplace_back(Change{std::move(key), value.SerializeAsString()}).value->size() + 200;
}

void RunChanges::put_plan(const v1::Plan& plan) { add(others_, "plan/" + plan.run(), plan); }

void RunChanges::put_failure(const v1::Failure& failure) {
  within_row_ = std::exchange(latest_row_, failure.row()) == failure.row() ? within_row_ + 1 : 0;
  add(failures_,
      fmt::format("{}{:015}/{:05}", failure_prefix(record_.run().id()), failure.row(), within_row_),
      failure);
}

void RunChanges::log(v1::LogEntry entry) {
  *entry.mutable_time() = now();
  add(others_,
      fmt::format("{}/{}/{:010}", entry.level() == v1::LogEntry::EVENT ? "outbox" : "log",
                  record_.run().id(), record_.log_entries()),
      entry);
  record_.set_log_entries(record_.log_entries() + 1);
}

void RunChanges::log(v1::LogEntry::Level level, std::string message) {
  v1::LogEntry entry;
  entry.set_level(level);
  entry.set_message(std::move(message));
  log(std::move(entry));
}

std::string Runs::new_id() {
  constexpr std::string_view kDigits = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string id(12, '0');
  uint64_t number = static_cast<uint64_t>(now_millis()) << 15 | (random_number() & 0x7FFF);
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit, number >>= 5)
    *digit = kDigits[number & 31];
  return id;
}

Result<v1::RunRecord> Runs::get(const std::string& run) const {
  return load<v1::RunRecord>(store_, "run/", run);
}
Result<v1::Plan> Runs::plan(const std::string& run) const {
  return load<v1::Plan>(store_, "plan/", run);
}

Result<std::optional<v1::RunRecord>> Runs::unfinished(const std::string& connection) const {
  const Item item = TRY(store_.get("unfinished/" + connection));
  if (item.version == 0) return std::nullopt;
  return TRY(get(item.value));
}

Result<int64_t> Runs::check_owner(const v1::RunRecord& record) const {
  const Item item = TRY(store_.get("run/" + record.run().id()));
  const auto stored = TRY(decode<v1::RunRecord>(item));
  if (stored.epoch() < record.epoch() || stored.owner() == record.owner()) return item.version;
  return Error::conflict("run {} was taken over by another process", record.run().id());
}

Result<void> Runs::commit(RunChanges& changes) const {
  const v1::RunRecord& record = changes.record_;
  const v1::Run& run = record.run();
  std::vector<Change> all = {
      {"run/" + run.id(), record.SerializeAsString(), TRY(check_owner(record))}};
  const Item open = TRY(store_.get("unfinished/" + run.connection()));
  if (record.unfinished() != (open.value == run.id()))
    all.push_back(
        {open.key, record.unfinished() ? std::optional(run.id()) : std::nullopt, open.version});
  for (const auto* list : {&changes.failures_, &changes.others_})
    all.insert(all.end(), list->begin(), list->end());
  TRY(store_.commit(all));
  changes.failures_.clear();
  changes.others_.clear();
  changes.bytes_ = 0;
  return {};
}

Result<void> Runs::save_failures(RunChanges& changes) const {
  if (changes.failures_.empty()) return {};
  TRY(check_owner(changes.record_));
  TRY(store_.commit(changes.failures_));
  changes.failures_.clear();
  changes.bytes_ = 0;
  return {};
}

Result<void> Runs::each_page(store::Scan scan,
                             const std::function<Result<bool>(std::vector<Item>&)>& visit) const {
  scan.limit = kPageItems;
  for (bool more = true; more;) {
    std::vector<Item> items = TRY(store_.scan(scan));
    if (items.empty()) break;
    scan.after = items.back().key;
    more = TRY(visit(items)) && items.size() == kPageItems;
  }
  return {};
}

template <class Message>
Result<void> Runs::each(const store::Scan& scan, const Visit<Message>& visit) const {
  return each_page(scan, [&](std::vector<Item>& items) -> Result<bool> {
    for (const Item& item : items) {
      auto message = TRY(decode<Message>(item));
      if (!TRY(visit(message))) return false;
    }
    return true;
  });
}

Result<void> Runs::drop_failures_after(const std::string& run, int64_t row) const {
  return each_page({failure_prefix(run), fmt::format("{}{:015}", failure_prefix(run), row + 1)},
                   [&](std::vector<Item>& items) -> Result<bool> {
                     std::vector<Change> deletions;
                     for (Item& item : items) deletions.push_back({std::move(item.key)});
                     TRY(store_.commit(deletions));
                     return true;
                   });
}

Result<void> Runs::drain_outboxes() const {
  return each_page({"outbox/"}, [&](std::vector<Item>& items) -> Result<bool> {
    std::vector<Change> moves;
    for (Item& item : items) {
      moves.push_back({"log" + item.key.substr(item.key.find('/')), std::move(item.value)});
      moves.push_back({std::move(item.key)});
    }
    TRY(store_.commit(moves));
    return true;
  });
}

Result<void> Runs::each_run(const Visit<v1::RunRecord>& visit) const {
  return each({.prefix = "run/", .descending = true}, visit);
}
Result<void> Runs::each_log_entry(const std::string& run, const Visit<v1::LogEntry>& visit) const {
  return each({"log/" + run + "/"}, visit);
}
Result<void> Runs::each_failure(const std::string& run, const Visit<v1::Failure>& visit) const {
  return each({failure_prefix(run)}, visit);
}

}  // namespace penstock::runtime
