#pragma once

#include "runtime/prepare.h"
#include "scheduler/dispatcher.h"

namespace penstock::scheduler {

// A record for a run that has not begun.
v1::RunRecord new_record(const v1::Plan& seed, const v1::Connection& connection);

// Prepares a run and stores its first epochs, or new ones if it resumes, ready for dispatch(). A
// source or target that turns out wrong makes a run that has already failed.
class Launcher {
 public:
  Launcher(const runtime::Context& context, Duty& duty)
      : context_(context), runs_(context.store), duty_(duty) {}

  struct Command {
    const config::ConnectionFile& file;
    v1::Plan seed;         // Its `rerun_of` and `only_failures`.
    bool restart = false;  // Gives up an unfinished run of the connection instead of resuming it.
    std::string corrections;  // The path of a corrected export of those failures.
  };
  // Takes the connection's lock, and sets the duty's run. An error means that there is no run.
  Result<void> launch(Command command);
  // The duty's run, whose turn has come.
  Result<void> launch_queued(v1::RunRecord record);

 private:
  Result<void> complete_seed(v1::Plan& seed, const v1::Connection& connection) const;
  Result<std::shared_ptr<const runtime::Job>> prepare(runtime::Preparer& preparer, v1::Plan plan,
                                                      const v1::Connection& connection) const;
  Result<void> begin(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                     const v1::Plan& seed, v1::RunRecord& record);
  Result<void> resume(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                      v1::Plan seed, v1::RunRecord& record);
  Result<void> store_epochs(runtime::RunChanges& whole, v1::RunRecord& record,
                            std::vector<std::pair<v1::RunRecord, v1::Plan>> parts,
                            const std::shared_ptr<const runtime::Job>& job);
  Result<void> clear_way(const v1::RunRecord& record, const v1::Plan& seed) const;
  Result<void> fail(v1::RunRecord& record, runtime::RunChanges& changes, const Error& error) const;

  const runtime::Context& context_;
  const runtime::Runs runs_;
  Duty& duty_;
};

// Ends a run that no loader has, together with those other changes.
Result<void> give_up(const runtime::Runs& runs, v1::RunRecord record, const char* remark,
                     const std::vector<store::Change>& others = {});

Result<std::shared_ptr<store::Lock>> lock_connection(store::Store& store,
                                                     const std::string& connection);

}  // namespace penstock::scheduler
