#pragma once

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

// Changes to one run that are committed together.
class RunChanges {
 public:
  explicit RunChanges(v1::RunRecord& record) : record_(record) {}

  void put_plan(const v1::Plan& plan);
  // Failures must come in order of row. Putting one again replaces it.
  void put_failure(const v1::Failure& failure);
  void put_watch(const v1::Plan& plan, uint64_t key, const std::string& stamp);
  void put_cursor(const v1::Cursor& cursor);
  // An event goes to the outbox, from which the notifier takes it.
  void log(v1::LogEntry entry);
  void log(v1::LogEntry::Level level, std::string message);
  void clear();

  size_t bytes() const { return bytes_; }

 private:
  friend class Runs;
  void add(std::vector<store::Change>& list, std::string key, std::string value);

  v1::RunRecord& record_;
  std::vector<store::Change> failures_;
  std::vector<store::Change> others_;
  size_t bytes_ = 0;
  int64_t latest_row_ = 0;
  int within_row_ = 0;
};

// How runs, their plans and their logs are laid out in the store.
class Runs {
 public:
  explicit Runs(store::Store& store) : store_(store) {}

  // Sorts by time.
  static std::string new_id();

  Result<v1::RunRecord> get(const std::string& run) const;
  Result<v1::Plan> plan(const std::string& run) const;
  // The run that the connection has to resume or give up.
  Result<std::optional<v1::RunRecord>> unfinished(const std::string& connection) const;

  // Saves the record and empties the changes, unless a later epoch has taken the run over.
  Result<void> commit(RunChanges& changes) const;
  // Saves just the failures and watches, ahead of the checkpoint that will cover them.
  Result<void> save_failures(RunChanges& changes) const;
  // Moves what is in the outboxes to the logs.
  Result<void> drain_outboxes() const;
  // Drops the runs that ended before then, unless they are unfinished or have open failures.
  Result<void> drop_older(int64_t millis) const;

  // Newest first, without parts.
  Result<void> each_run(const Visit<v1::RunRecord>& visit) const;
  Result<void> each_log_entry(const std::string& run, const Visit<v1::LogEntry>& visit) const;
  FailureQueue failures() const { return FailureQueue(store_); }

 private:
  Result<int64_t> check_owner(const v1::RunRecord& record) const;

  store::Store& store_;
};

}  // namespace penstock::runtime
