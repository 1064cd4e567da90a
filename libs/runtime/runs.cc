#include "runtime/runs.h"

#include "base/identity.h"
#include "base/text.h"
#include "runtime/accounts.h"
#include "runtime/cursors.h"

namespace penstock::runtime {
namespace {

using store::Change;
using store::Item;

template <class Message>
Result<Message> load(store::Store& store, const char* kind, const std::string& run) {
  const Item item = TRY(store.get(kind + run));
  if (item.version == 0)
    return Error::invalid("there is no run {}", cite(run)).hint("`penstock runs` lists them");
  return decode<Message>(item);
}

}  // namespace

void RunChanges::add(std::vector<Change>& list, std::string key, std::string value) {
  constexpr size_t kOverheadBytes = 200;
  bytes_ +=
      list.emplace_back(Change{std::move(key), std::move(value)}).value->size() + kOverheadBytes;
}

void RunChanges::put_plan(const v1::Plan& plan) {
  add(others_, "plan/" + plan.run(), plan.SerializeAsString());
}

void RunChanges::put_failure(const v1::Failure& failure) {
  within_row_ = std::exchange(latest_row_, failure.row()) == failure.row() ? within_row_ + 1 : 0;
  add(failures_, FailureQueue::key_of(record_.run().id(), failure.row(), within_row_),
      failure.SerializeAsString());
}

void RunChanges::put_watch(const v1::Plan& plan, uint64_t key, const std::string& stamp) {
  add(failures_, FailureQueue::watch_key(plan, key), stamp);
}

void RunChanges::put_cursor(const v1::Cursor& cursor) {
  add(others_, Cursors::key_of(cursor), cursor.SerializeAsString());
}

void RunChanges::clear() {
  failures_.clear();
  others_.clear();
  bytes_ = 0;
}

void RunChanges::log(v1::LogEntry entry) {
  *entry.mutable_time() = now();
  add(others_,
      fmt::format("{}/{}/{:010}", entry.level() == v1::LogEntry::EVENT ? "outbox" : "log",
                  record_.run().id(), record_.log_entries()),
      entry.SerializeAsString());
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
  if (run.id() == whole_id(run.id()) && record.unfinished() != (open.value == run.id()))
    all.push_back(
        {open.key, record.unfinished() ? std::optional(run.id()) : std::nullopt, open.version});
  for (const auto* list : {&changes.failures_, &changes.others_})
    all.insert(all.end(), list->begin(), list->end());
  TRY(store_.commit(all));
  changes.clear();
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

Result<void> Runs::drain_outboxes() const {
  return each_page(store_, {"outbox/"}, [&](std::vector<Item>& items) -> Result<bool> {
    std::vector<Change> moves;
    for (Item& item : items) {
      moves.push_back({"log" + item.key.substr(item.key.find('/')), std::move(item.value)});
      moves.push_back({std::move(item.key)});
    }
    TRY(store_.commit(moves));
    return true;
  });
}

Result<void> Runs::drop_older(int64_t millis) const {
  return each_message<v1::RunRecord>(
      store_, {.prefix = "run/", .limit = 8}, [&](const v1::RunRecord& record) -> Result<bool> {
        const std::string& id = record.run().id();
        if (millis_of(record.run().started()) >= millis) return false;
        if (id != whole_id(id) || record.unfinished() ||
            millis_of(record.run().ended()) >= millis || TRY(failures().has_any(id)))
          return true;
        // The record goes last, so that a crash leaves nothing that cannot be found.
        for (const char* kind : {"log/", "plan/", "run/"})
          TRY(remove_items(store_, {.prefix = kind + id, .descending = true}));
        return true;
      });
}

Result<void> Runs::each_run(const Visit<v1::RunRecord>& visit) const {
  return each_message<v1::RunRecord>(
      store_, {.prefix = "run/", .limit = 64, .descending = true},
      [&](v1::RunRecord& record) -> Result<bool> {
        return record.run().id() != whole_id(record.run().id()) ? true : visit(record);
      });
}

Result<void> Runs::each_log_entry(const std::string& run, const Visit<v1::LogEntry>& visit) const {
  TRY(each_message(store_, {"log/" + run + "/"}, visit));
  return each_message(store_, {"log/" + run + "."}, visit);
}

}  // namespace penstock::runtime
