#pragma once

#include <condition_variable>

#include "runtime/context.h"

namespace penstock::scheduler {

// What has been heard lately of one run and its parts. These are hints, which a shared bus may
// lose; the store has the truth. Any thread may call it.
class Pulse {
 public:
  struct Part {
    int epoch = 0;
    v1::Progress progress;
    runtime::Clock::time_point heard;
    std::optional<v1::Fault> ended;
  };

  void hear(const v1::Envelope& envelope);
  // Waits a moment, or until an epoch ends or the run changes. True if either has happened since
  // `seen` was last moved on.
  bool wait(uint64_t& seen);
  Part of(const runtime::Epoch& epoch);
  std::optional<v1::Progress> progress(int parts);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t changes_ = 0;
  std::map<std::string, Part> parts_;
};

// Listens for the runs that someone follows.
class Pulses {
 public:
  explicit Pulses(bus::Bus& bus);
  std::shared_ptr<Pulse> follow(const std::string& run);

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Pulse>> followed_;
  bus::Bus::Subscription events_;
};

}  // namespace penstock::scheduler
