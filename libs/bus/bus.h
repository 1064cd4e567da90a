#pragma once

#include <functional>
#include <memory>

#include "penstock/v1/topics.pb.h"

namespace penstock::bus {

using Topic = v1::Envelope::BodyCase;

// Carries envelopes between the services. Every subscriber gets each event; of the other topics,
// one subscriber gets each envelope. Nothing here is needed for recovery, so a bus may lose or
// repeat envelopes when a process dies.
class Bus {
 public:
  // It may take the envelope's contents, except an event's. It must hand work on, not wait.
  using Handler = std::function<void(v1::Envelope&)>;
  // Destroying it waits for the handler's calls to end.
  using Subscription = std::shared_ptr<void>;

  virtual ~Bus() = default;
  virtual void publish(v1::Envelope envelope) = 0;
  [[nodiscard]] virtual Subscription subscribe(Topic topic, Handler handler) = 0;
};

// Calls handlers on the publisher's thread, so buffers are moved and never serialised.
std::unique_ptr<Bus> make_local_bus();

}  // namespace penstock::bus
