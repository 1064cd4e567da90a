#pragma once

#include <chrono>

#include "base/ticker.h"
#include "base/workers.h"
#include "bus/bus.h"
#include "runtime/accounts.h"
#include "runtime/job.h"
#include "runtime/runs.h"

namespace penstock::runtime {

using Clock = std::chrono::steady_clock;

// None of these changes what a target gets.
struct Tuning {
  size_t threads = usable_cores();
  size_t chunk_bytes = 512 << 10;
  std::chrono::milliseconds checkpoint_interval{1000};
  // On a shared bus, how long a silence means that a service or a message is lost.
  std::chrono::milliseconds stall{4000};
  int64_t keep_days = 30;  // How long an ended run without open failures is kept.
};

// How many script messages and events a run keeps. The rest are counted.
constexpr int64_t kKeptMessages = 1000;
constexpr int64_t kKeptEvents = 10'000;
// How many runs a service works on at once, until it is told otherwise.
constexpr size_t kUsualRunsAtOnce = 256;

// What a service is given. Everything in it outlives the service.
struct Context {
  bus::Bus& bus;
  store::Store& store;
  blobs::Blobs& blobs;
  Jobs& jobs;
  Tuning tuning;
  bool is_server = false;  // It looks for work itself, beyond what this process asks for.

  void signal(const Epoch& epoch, const auto& fill) const {
    v1::Envelope envelope = epoch.envelope();
    fill(*envelope.mutable_event());
    bus.publish(std::move(envelope));
  }
  // Within one process, nothing goes missing, so nothing beats.
  std::unique_ptr<Ticker> heartbeat(std::function<void()> beat) const {
    return bus.is_shared() ? std::make_unique<Ticker>(tuning.stall / 8, std::move(beat)) : nullptr;
  }
  // A shared bus may give the same order to two replicas. This lets only the first carry it out.
  Result<void> claim(const char* order, const Epoch& epoch) const {
    return bus.is_shared() ? Runs(store).claim(order, epoch) : Result<void>();
  }
};

// What the process around a service may do with it.
class Service {
 public:
  virtual ~Service() = default;
  virtual const char* name() const = 0;
  virtual size_t backlog() const = 0;
  virtual size_t concurrency() const = 0;
  virtual void set_concurrency(size_t concurrency) = 0;
  // Takes no more work, and sheds what it has as soon as that loses nothing. Called once.
  virtual void drain() = 0;
};

}  // namespace penstock::runtime
