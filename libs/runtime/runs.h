#pragma once

#include <functional>

#include "penstock/v1/run.pb.h"
#include "store/store.h"

namespace penstock::runtime {

// Changes to one run that are committed together.
class RunChanges {
 public:
  explicit RunChanges(v1::RunRecord& record) : record_(record) {}

  void put_plan(const v1::Plan& plan);
  // Failures must come in order of row. Putting one again replaces it.
  void put_failure(const v1::Failure& failure);
  // An event goes to the outbox, from which the notifier takes it.
  void log(v1::LogEntry entry);
  void log(v1::LogEntry::Level level, std::string message);

  size_t bytes() const { return bytes_; }

 private:
  friend class Runs;
  void add(std::vector<store::Change>& list, std::string key,
           const google::protobuf::Message& value);

  v1::RunRecord& record_;
  std::vector<store::Change> failures_;
  std::vector<store::Change> others_;
  size_t bytes_ = 0;
  int64_t latest_row_ = 0;
  int within_row_ = 0;
};

// How runs, their plans, logs and failures are laid out in the store.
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
  // Saves just the failures, ahead of the checkpoint that will cover them.
  Result<void> save_failures(RunChanges& changes) const;
  Result<void> drop_failures_after(const std::string& run, int64_t row) const;
  // Moves what is in the outboxes to the logs.
  Result<void> drain_outboxes() const;

  // Each goes on while `visit` returns true. Runs come newest first, and the rest in order.
  template <class Message>
  using Visit = std::function<Result<bool>(Message&)>;
  Result<void> each_run(const Visit<v1::RunRecord>& visit) const;
  Result<void> each_log_entry(const std::string& run, const Visit<v1::LogEntry>& visit) const;
  // With no run, those of all runs.
  Result<void> each_failure(const std::string& run, const Visit<v1::Failure>& visit) const;

 private:
  Result<void> each_page(store::Scan scan,
                         const std::function<Result<bool>(std::vector<store::Item>&)>& visit) const;
  template <class Message>
  Result<void> each(const store::Scan& scan, const Visit<Message>& visit) const;
  Result<int64_t> check_owner(const v1::RunRecord& record) const;

  store::Store& store_;
};

}  // namespace penstock::runtime
