#pragma once

#include "runtime/context.h"

namespace penstock::transformer {

// Turns each chunk into a batch, on as many threads as there are cores. Runs take turns, so a small
// one does not wait behind a huge one. It keeps nothing that a run could not do without.
class Transformer final : public runtime::Service {
 public:
  explicit Transformer(const runtime::Context& context);

  const char* name() const override { return "transformer"; }
  size_t backlog() const override;
  size_t concurrency() const override { return workers_.limit(); }
  void set_concurrency(size_t threads) override { workers_.set_limit(threads); }
  void drain() override;

 private:
  struct Lane;

  void on_chunk(v1::Envelope& envelope);
  void on_event(const v1::Envelope& envelope);
  void beat();
  void drop_idle_lanes();
  void serve_next();

  const runtime::Context& context_;
  mutable std::mutex mutex_;
  std::map<runtime::Epoch, std::shared_ptr<Lane>> lanes_;
  runtime::Epoch served_last_;
  Workers workers_;
  std::unique_ptr<Ticker> heartbeat_;
  bus::Bus::Subscription events_;
  bus::Bus::Subscription chunks_;
};

}  // namespace penstock::transformer
