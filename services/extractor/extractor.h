#pragma once

#include "runtime/by_epoch.h"

namespace penstock::extractor {

class Window;

// Reads sources and publishes them as chunks, at most a window ahead of the loader.
class Extractor final : public runtime::Service {
 public:
  explicit Extractor(const runtime::Context& context);
  ~Extractor() override;

  const char* name() const override { return "extractor"; }
  size_t backlog() const override { return windows_.size(); }
  size_t concurrency() const override { return workers_.limit(); }
  void set_concurrency(size_t runs) override { workers_.set_limit(runs); }
  void drain() override;

 private:
  void on_task(const v1::Envelope& envelope);
  void on_event(const v1::Envelope& envelope);
  void beat();
  void extract(const v1::Envelope& task, Window& window);

  const runtime::Context& context_;
  runtime::ByEpoch<Window> windows_;
  std::atomic<bool> draining_ = false;
  Workers workers_{runtime::kUsualRunsAtOnce};
  std::unique_ptr<Ticker> heartbeat_;
  bus::Bus::Subscription events_;
  bus::Bus::Subscription tasks_;
};

}  // namespace penstock::extractor
