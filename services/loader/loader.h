#pragma once

#include "runtime/by_epoch.h"

namespace penstock::loader {

class Inbox;

// Takes over runs, and applies each one's batches to its target on a thread of its own.
class Loader final : public runtime::Service {
 public:
  explicit Loader(const runtime::Context& context);
  ~Loader() override;

  const char* name() const override { return "loader"; }
  size_t backlog() const override { return inboxes_.size(); }
  size_t concurrency() const override { return workers_.limit(); }
  void set_concurrency(size_t runs) override { workers_.set_limit(runs); }
  void drain() override;

 private:
  void on_assignment(const v1::Envelope& envelope);
  void on_event(const v1::Envelope& envelope);
  void beat();
  void see_through(const runtime::Epoch& epoch, const v1::Assignment& assignment, Inbox& inbox);

  const runtime::Context& context_;
  runtime::ByEpoch<Inbox> inboxes_;
  Workers workers_{runtime::kUsualRunsAtOnce};
  Workers halters_;  // Apart, as the run to be halted may hold the last of the others.
  std::unique_ptr<Ticker> heartbeat_;
  bus::Bus::Subscription batches_;
  bus::Bus::Subscription events_;
  bus::Bus::Subscription assignments_;
};

}  // namespace penstock::loader
