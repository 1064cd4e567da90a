#pragma once

#include "api/methods.h"
#include "scheduler/pulses.h"

namespace penstock::scheduler {

// The API about what runs have done: their states, logs, failures and cursors.
class History {
 public:
  History(const runtime::Context& context, Pulses& pulses)
      : store_(context.store), runs_(context.store), pulses_(pulses) {}

  void offer(api::Methods& methods);
  // Takes an id, or "last".
  Result<v1::RunRecord> find(const std::string& run) const;
  // Gives the run once it has ended, is interrupted or is paused.
  Result<v1::Run> watch(const std::string& run, const api::Call& call, const api::Emit& emit) const;

  Result<v1::Run> answer(const v1::GetRunRequest& request, const api::Call& call) const;
  Result<void> answer(const v1::WatchRunRequest& request, const api::Call& call,
                      const api::Emit& emit) const;
  Result<v1::ListRunsReply> answer(const v1::ListRunsRequest& request) const;
  Result<v1::ListLogsReply> answer(const v1::ListLogsRequest& request) const;
  Result<v1::ListFailuresReply> answer(const v1::ListFailuresRequest& request) const;
  Result<void> answer(const v1::ExportFailuresRequest& request, const api::Call& call,
                      const api::Emit& emit) const;
  Result<v1::Count> answer(const v1::DiscardFailuresRequest& request) const;
  Result<v1::ListCursorsReply> answer(const v1::ListCursorsRequest& request) const;
  Result<v1::Count> answer(const v1::ResetCursorsRequest& request) const;

 private:
  Result<v1::Run> present(v1::RunRecord record) const;
  Result<v1::RunRecord> find_for(const api::Call& call, const std::string& run) const;

  store::Store& store_;
  const runtime::Runs runs_;
  Pulses& pulses_;
};

// A kDenied if the token is for another connection.
Result<void> check_scope(const api::Call& call, const std::string& connection);

}  // namespace penstock::scheduler
