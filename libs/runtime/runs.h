#pragma once

#include "blobs/blobs.h"
#include "runtime/epoch.h"
#include "runtime/failure_queue.h"

namespace penstock::runtime {

inline std::string part_id(const std::string& run, int number) {
  return run + "." + std::to_string(number);
}
inline std::string whole_id(const std::string& run) { return run.substr(0, run.find('.')); }
// What starts the keys of a run and its parts, or of one part.
inline std::string with_parts(const std::string& run) {
  return run == whole_id(run) ? run : run + "/";
}
// A blob that lasts as long as the run's record.
inline std::string payload_of(const std::string& run) { return "payload/" + run; }

// Changes to one run that are committed together.
class RunChanges {
 public:
  explicit RunChanges(v1::RunRecord& record) : record_(record) {}

  void put_plan(const v1::Plan& plan);
  // Failures must come in order of row. Putting one again replaces it.
  void put_failure(const v1::Failure& failure);
  void put_watch(const v1::Plan& plan, uint64_t key, const std::string& stamp);
  void put_cursor(const v1::Cursor& cursor);
  void add(store::Change change) { others_.push_back(std::move(change)); }
  // An event also goes to the outbox.
  void log(v1::LogEntry entry);
  void log(v1::LogEntry::Level level, std::string message);
  void clear();

  size_t bytes() const { return bytes_; }

 private:
  friend class Runs;
  void add(std::vector<store::Change>& list, std::string key, std::string value);
  void post(v1::RunEvent event, int64_t number);

  v1::RunRecord& record_;
  std::vector<store::Change> failures_;
  std::vector<store::Change> others_;
  std::vector<v1::LogEntry> remarks_;  // The entries that are about no row.
  size_t bytes_ = 0;
  int64_t latest_row_ = 0;
  int within_row_ = 0;
};

// How runs, their plans and their logs are laid out in the store.
class Runs {
 public:
  // RunEvents, in each run's order, until the notifier has passed them on.
  static constexpr const char* kOutbox = "outbox/";

  explicit Runs(store::Store& store) : store_(store) {}

  Result<v1::RunRecord> get(const std::string& run) const;
  // A kConflict unless that epoch is the run's present one.
  Result<v1::RunRecord> get(const Epoch& epoch) const;
  Result<v1::Plan> plan(const std::string& run) const;
  Result<std::string> newest() const;
  // The run that the connection has to resume or give up.
  Result<std::optional<v1::RunRecord>> unfinished(const std::string& connection) const;

  // These give a kConflict if someone else has stored the record since it was read.
  // Saves the records and empties the changes.
  Result<void> commit(std::span<RunChanges* const> all) const;
  Result<void> commit(RunChanges& changes) const { return commit(std::array{&changes}); }
  // Saves just the failures and watches, if any, ahead of the checkpoint that will cover them.
  Result<void> save_failures(RunChanges& changes) const;
  Result<void> drop_failures_after(const v1::RunRecord& record, int64_t row) const;
  Result<store::Item> check_unchanged(const v1::RunRecord& record) const;

  // A kConflict if the order has been claimed before, or the epoch is over.
  Result<void> claim(const char* order, const Epoch& epoch) const;
  // Drops the runs that ended before then, unless they are unfinished or have open failures.
  Result<void> drop_older(int64_t millis, blobs::Blobs& blobs) const;

  // Items whose values are the ids of the connection's runs, or with no connection of all; newest
  // first, and without parts.
  static store::Scan index(const std::string& connection);
  // LogEntries: the run's own, then those of its parts.
  static store::Scan log(const std::string& run);
  FailureQueue failures() const { return FailureQueue(store_); }

 private:
  Result<v1::RunRecord> collect(RunChanges& changes, std::vector<store::Change>& all) const;

  store::Store& store_;
};

}  // namespace penstock::runtime
