#pragma once

#include "extractor/extractor.h"
#include "loader/loader.h"
#include "notifier/notifier.h"
#include "scheduler/scheduler.h"
#include "transformer/transformer.h"

namespace penstock::cli {

// The five services in one process, over a state folder.
class Engine {
 public:
  static Result<std::unique_ptr<Engine>> open(const std::string& state_folder,
                                              const runtime::Tuning& tuning = {});
  // For a command that only looks at earlier runs.
  static Result<std::unique_ptr<Engine>> open_existing(const std::string& state_folder,
                                                       const runtime::Tuning& tuning = {});

  Engine(std::unique_ptr<store::Store> store, const std::string& state_folder,
         const runtime::Tuning& tuning);

  scheduler::Scheduler& api() { return scheduler_; }

 private:
  std::unique_ptr<bus::Bus> bus_;
  std::unique_ptr<store::Store> store_;
  std::unique_ptr<blobs::Blobs> blobs_;
  runtime::Jobs jobs_{*store_};
  runtime::Context context_;
  scheduler::Scheduler scheduler_{context_};
  notifier::Notifier notifier_{context_};
  transformer::Transformer transformer_{context_};
  extractor::Extractor extractor_{context_};
  loader::Loader loader_{context_};
};

}  // namespace penstock::cli
