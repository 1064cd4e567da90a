#pragma once

#include "api/channel.h"
#include "api/gate.h"
#include "extractor/extractor.h"
#include "loader/loader.h"
#include "notifier/notifier.h"
#include "penstock/commands.h"
#include "scheduler/scheduler.h"
#include "transformer/transformer.h"

namespace penstock::cli {

// The five services in one process, over a state folder. Whoever can open that folder may do all.
class Engine final : public api::Channel {
 public:
  static Result<std::unique_ptr<Engine>> open(const server::Settings& settings,
                                              bool is_server = false);
  Engine(std::unique_ptr<store::Store> store, const server::Settings& settings, bool is_server);

  Result<void> call(const api::Message& request, const api::Emit& emit) override;
  scheduler::Scheduler& scheduler() { return scheduler_; }
  const runtime::Context& context() const { return context_; }
  const api::Methods& methods() const { return methods_; }
  // In the order in which to drain them.
  std::vector<runtime::Service*> services() {
    return {&scheduler_, &loader_, &extractor_, &transformer_, &notifier_};
  }

  // Asked while a call waits.
  std::function<bool()> is_cancelled = [] { return false; };

 private:
  std::unique_ptr<bus::Bus> bus_;
  std::unique_ptr<store::Store> store_;
  std::unique_ptr<blobs::Blobs> blobs_;
  runtime::Vault vault_;
  runtime::Jobs jobs_{*store_};
  runtime::Context context_;
  notifier::Notifier notifier_{context_};
  transformer::Transformer transformer_{context_};
  extractor::Extractor extractor_{context_};
  loader::Loader loader_{context_};
  scheduler::Scheduler scheduler_{context_, vault_};
  api::Methods methods_;
  api::Gate gate_{*store_, methods_, 0};
};

}  // namespace penstock::cli
