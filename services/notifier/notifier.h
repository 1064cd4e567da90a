#pragma once

#include "runtime/context.h"

namespace penstock::notifier {

// Takes the events that scripts have fired from each run's outbox, and files them in its log.
// Destroying it waits for those that it has heard of.
class Notifier {
 public:
  explicit Notifier(const runtime::Context& context);

 private:
  Workers workers_{1};
  bus::Bus::Subscription events_;
};

}  // namespace penstock::notifier
