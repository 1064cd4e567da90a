#pragma once

#include "api/methods.h"
#include "runtime/context.h"

namespace penstock::server {

// The API about the process itself. Any thread may call it.
class Control {
 public:
  // They are drained in this order.
  Control(const runtime::Context& context, std::vector<runtime::Service*> services)
      : context_(context), services_(std::move(services)) {}

  void offer(api::Methods& methods) {
    methods.add<v1::GetStatusRequest, v1::DrainRequest, v1::SetConcurrencyRequest,
                v1::SetLogLevelRequest>(*this);
  }
  void drain();
  // Tests the store and the bus, for problem() to tell.
  void probe();
  // Empty if it is ready for work.
  std::string problem() const;
  bool is_idle() const;
  void record_backlogs() const;

  Result<v1::Status> answer(const v1::GetStatusRequest& request) const;
  Result<v1::Status> answer(const v1::DrainRequest& request);
  Result<v1::Status> answer(const v1::SetConcurrencyRequest& request) const;
  Result<v1::Status> answer(const v1::SetLogLevelRequest& request) const;

 private:
  const runtime::Context& context_;
  const std::vector<runtime::Service*> services_;
  std::once_flag drained_;
  std::atomic<bool> draining_ = false;
  mutable std::mutex mutex_;
  std::string problem_;
};

}  // namespace penstock::server
