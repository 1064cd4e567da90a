#pragma once

#include "scheduler/catalog.h"
#include "scheduler/history.h"
#include "scheduler/supervisor.h"

namespace penstock::scheduler {

// The API that queues, pauses and cancels runs. It only stores what is asked for; whichever
// supervisor has the run does the rest.
class Starts {
 public:
  Starts(const runtime::Context& context, const Catalog& catalog, const History& history,
         Supervisor& supervisor)
      : context_(context),
        runs_(context.store),
        catalog_(catalog),
        history_(history),
        supervisor_(supervisor) {}

  void offer(api::Methods& methods) {
    methods.add<v1::StartRunRequest, v1::RerunRequest, v1::PauseRunRequest, v1::ResumeRunRequest,
                v1::CancelRunRequest>(*this);
  }
  // A bus::Bus::TriggerHandler.
  Result<void> trigger(std::string_view message, const std::string& name) const;

  Result<v1::Run> answer(const v1::StartRunRequest& request, const api::Call& call) const;
  Result<v1::Run> answer(const v1::RerunRequest& request, const api::Call& call) const;
  Result<v1::Run> answer(const v1::PauseRunRequest& request) const;
  Result<v1::Run> answer(const v1::ResumeRunRequest& request) const;
  Result<v1::Run> answer(const v1::CancelRunRequest& request) const;

 private:
  struct Order {
    config::ConnectionFile file;
    v1::Plan seed;
    int64_t revision = 0;
    std::string started_by;
    bool restart = false;
    std::vector<store::Change> others;
  };

  Result<v1::Run> start(const v1::StartRunRequest& request, const std::string& started_by) const;
  Result<v1::Run> enqueue(Order order) const;
  Result<v1::RunRecord> find_whole(const std::string& run) const;
  Result<v1::Run> wish(const v1::RunRecord& record, Queue::Wish wish) const;
  Result<v1::Run> spread_news(const v1::Run& run) const;

  const runtime::Context& context_;
  const runtime::Runs runs_;
  const Catalog& catalog_;
  const History& history_;
  Supervisor& supervisor_;
};

// The plan of a run that can be repeated.
Result<v1::Plan> plan_to_repeat(const runtime::Runs& runs, const v1::RunRecord& record);

}  // namespace penstock::scheduler
