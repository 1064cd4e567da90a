#pragma once

#include "runtime/context.h"

namespace penstock::notifier {

// Passes the events in the outbox on to whoever follows them, at least once. Destroying it waits
// for those that it has heard of.
class Notifier final : public runtime::Service {
 public:
  explicit Notifier(const runtime::Context& context);

  const char* name() const override { return "notifier"; }
  size_t backlog() const override { return under_way_; }
  // One at a time keeps each run's events in order.
  size_t concurrency() const override { return 1; }
  void set_concurrency(size_t /*concurrency*/) override {}
  void drain() override { draining_ = true; }

 private:
  void wake();
  Result<void> empty_outbox();

  const runtime::Context& context_;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> draining_ = false;
  std::atomic<size_t> under_way_ = 0;
  Workers workers_{1};
  std::unique_ptr<Ticker> ticker_;
  bus::Bus::Subscription events_;
};

}  // namespace penstock::notifier
