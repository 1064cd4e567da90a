#include "runtime/runs.h"

#include "base/identity.h"
#include "base/text.h"
#include "runtime/accounts.h"
#include "runtime/cursors.h"
#include "runtime/run_telemetry.h"

namespace penstock::runtime {
namespace {

using store::Change;
using store::Item;

template <class Message>
Result<Message> load(store::Store& store, const char* kind, const std::string& run) {
  const Item item = TRY(store.get(kind + run));
  if (item.version == 0)
    return Error::of(Error::Kind::kNotFound, "there is no run {}", cite(run))
        .hint("`penstock runs` lists them");
  return decode<Message>(item);
}

int64_t take_log_number(v1::RunRecord& record) {
  record.set_log_entries(record.log_entries() + 1);
  return record.log_entries();
}

Error taken_over(const std::string& run) {
  return Error::conflict("run {} was taken over by another process", run);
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
  remarks_.clear();
  bytes_ = 0;
}

void RunChanges::post(v1::RunEvent event, int64_t number) {
  event.set_id(fmt::format("{}/{:010}", record_.run().id(), number));
  *event.mutable_time() = now();
  add(others_, Runs::kOutbox + event.id(), event.SerializeAsString());
}

void RunChanges::log(v1::LogEntry entry) {
  *entry.mutable_time() = now();
  const int64_t number = take_log_number(record_);
  add(others_, fmt::format("{}{:010}", Runs::log(record_.run().id()).prefix, number),
      entry.SerializeAsString());
  if (entry.level() == v1::LogEntry::EVENT) {
    v1::RunEvent event;
    event.set_type("script");
    event.mutable_run()->set_id(whole_id(record_.run().id()));
    event.mutable_run()->set_connection(record_.run().connection());
    *event.mutable_script_event() = std::move(entry);
    post(std::move(event), number);
  } else if (entry.row() == 0) {
    remarks_.push_back(std::move(entry));
  }
}

void RunChanges::log(v1::LogEntry::Level level, std::string message) {
  v1::LogEntry entry;
  entry.set_level(level);
  entry.set_message(std::move(message));
  log(std::move(entry));
}

Result<v1::RunRecord> Runs::get(const Epoch& epoch) const {
  v1::RunRecord record = TRY(get(epoch.run));
  if (record.epoch() != epoch.number || record.run().state() != v1::Run::RUNNING)
    return taken_over(epoch.run);
  return record;
}
Result<v1::RunRecord> Runs::get(const std::string& run) const {
  return load<v1::RunRecord>(store_, "run/", run);
}
Result<std::string> Runs::newest() const {
  const std::vector<Item> found = TRY(store_.scan({index("").prefix, "", 1, true}));
  if (found.empty()) return Error::of(Error::Kind::kNotFound, "there are no runs yet");
  return found[0].value;
}
Result<v1::Plan> Runs::plan(const std::string& run) const {
  return load<v1::Plan>(store_, "plan/", run);
}

Result<std::optional<v1::RunRecord>> Runs::unfinished(const std::string& connection) const {
  const Item item = TRY(store_.get("unfinished/" + connection));
  if (item.version == 0) return std::nullopt;
  return TRY(get(item.value));
}

Result<Item> Runs::check_unchanged(const v1::RunRecord& record) const {
  Item item = TRY(store_.get("run/" + record.run().id()));
  if (TRY(decode<v1::RunRecord>(item)).commits() != record.commits())
    return taken_over(record.run().id());
  return item;
}

// Gives the record as it was.
Result<v1::RunRecord> Runs::collect(RunChanges& changes, std::vector<Change>& all) const {
  const v1::Run& run = changes.record_.run();
  const Item item = TRY(check_unchanged(changes.record_));
  auto before = TRY(decode<v1::RunRecord>(item));
  const bool is_whole = run.id() == whole_id(run.id());
  if (is_whole && item.version == 0) {
    for (const std::string& connection : {run.connection(), std::string()})
      all.push_back({index(connection).prefix + run.id(), run.id()});
  }
  if (is_whole && changes.record_.queued() &&
      (item.version == 0 || before.run().state() != run.state())) {
    v1::RunEvent event;
    event.set_type(ascii_lower(v1::Run::State_Name(run.state())));
    *event.mutable_run() = run;
    changes.post(std::move(event), take_log_number(changes.record_));
  }
  v1::RunRecord record = changes.record_;
  if (is_whole && !record.independent() && record.unfinished() != before.unfinished())
    all.push_back({"unfinished/" + run.connection(),
                   record.unfinished() ? std::optional(run.id()) : std::nullopt});
  record.set_commits(record.commits() + 1);
  all.push_back({item.key, record.SerializeAsString(), item.version});
  for (const auto* list : {&changes.failures_, &changes.others_})
    all.insert(all.end(), list->begin(), list->end());
  return before;
}

Result<void> Runs::commit(std::span<RunChanges* const> all) const {
  std::vector<Change> collected;
  std::vector<v1::RunRecord> before;
  for (RunChanges* changes : all) before.push_back(TRY(collect(*changes, collected)));
  TRY(store_.commit(collected));
  for (size_t i = 0; RunChanges * changes : all) {
    changes->record_.set_commits(changes->record_.commits() + 1);
    report_change(before[i++], changes->record_, changes->remarks_);
    changes->clear();
  }
  return {};
}

Result<void> Runs::save_failures(RunChanges& changes) const {
  changes.failures_.push_back(Change::check(TRY(check_unchanged(changes.record_))));
  Result<void> saved =
      changes.failures_.size() > 1 ? store_.commit(changes.failures_) : Result<void>();
  changes.failures_.resize(saved ? 0 : changes.failures_.size() - 1);
  changes.bytes_ = 0;
  return saved;
}

Result<void> Runs::drop_failures_after(const v1::RunRecord& record, int64_t row) const {
  TRY(remove_items(store_, FailureQueue::after(record.run().id(), row), nullptr,
                   Change::check(TRY(check_unchanged(record)))));
  return {};
}

Result<void> Runs::claim(const char* order, const Epoch& epoch) const {
  TRY(get(epoch));
  return store_.commit(
      std::array{Change{fmt::format("claim/{}/{}/{}", epoch.run, epoch.number, order), "", 0,
                        now_millis() + kMillisPerDay}});
}

Result<void> Runs::drop_older(int64_t millis, blobs::Blobs& blobs) const {
  return each_message<v1::RunRecord>(
      store_, {.prefix = "run/", .limit = 8}, [&](const v1::RunRecord& record) -> Result<bool> {
        const std::string& id = record.run().id();
        if (millis_of(record.run().started()) >= millis) return false;
        if (id != whole_id(id) || record.unfinished() || !record.run().has_ended() ||
            millis_of(record.run().ended()) >= millis || TRY(failures().has_any(id)))
          return true;
        // A message that failed is nowhere else.
        if (record.run().state() == v1::Run::FAILED && record.keeps_payload()) return true;
        if (record.queued()) TRY(blobs.remove(payload_of(id)));
        // The record goes last, so that a crash leaves nothing that cannot be found.
        for (const std::string& kind :
             std::vector<std::string>{index("").prefix, index(record.run().connection()).prefix,
                                      "wish/", "log/", "plan/", "run/"})
          TRY(remove_items(store_, {.prefix = kind + id, .descending = true}));
        return true;
      });
}

store::Scan Runs::index(const std::string& connection) {
  return {.prefix = "runs/" + (connection.empty() ? "all" : fingerprint(connection)) + "/",
          .descending = true};
}

store::Scan Runs::log(const std::string& run) {
  const std::string whole = whole_id(run);
  return {"log/" + whole + (run == whole ? "/" : "/part" + run.substr(whole.size()) + "/")};
}

}  // namespace penstock::runtime
