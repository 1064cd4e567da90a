#pragma once

#include <chrono>

#include "base/workers.h"
#include "bus/bus.h"
#include "runtime/accounts.h"
#include "runtime/job.h"
#include "runtime/runs.h"

namespace penstock::runtime {

// None of these changes what a target gets.
struct Tuning {
  size_t threads = usable_cores();
  size_t chunk_bytes = 512 << 10;
  std::chrono::milliseconds checkpoint_interval{1000};
  int64_t keep_days = 30;  // How long an ended run without open failures is kept.
};

// How many script messages and events a run keeps. The rest are counted.
constexpr int64_t kKeptMessages = 1000;
constexpr int64_t kKeptEvents = 10'000;

// What a service is given. Everything in it outlives the service.
struct Context {
  bus::Bus& bus;
  store::Store& store;
  blobs::Blobs& blobs;
  Jobs& jobs;
  Tuning tuning;
};

// One attempt at a run. Services drop whatever belongs to an epoch that they do not hold.
struct Epoch {
  std::string run;
  int number = 0;

  static Epoch of(const v1::Envelope& envelope) { return {envelope.run(), envelope.epoch()}; }
  v1::Envelope envelope() const {
    v1::Envelope addressed;
    addressed.set_run(run);
    addressed.set_epoch(number);
    return addressed;
  }
  auto operator<=>(const Epoch&) const = default;
};

inline v1::Fault fault_of(const Error& error) {
  v1::Fault fault;
  fault.set_message(error.describe());
  fault.set_transient(error.kind() == Error::Kind::kTransient);
  return fault;
}

inline Error error_of(const v1::Fault& fault) {
  return {fault.transient() ? Error::Kind::kTransient : Error::Kind::kFatal, fault.message()};
}

}  // namespace penstock::runtime
