#pragma once

#include "runtime/by_epoch.h"

namespace penstock::loader {

class Inbox;

// Takes over runs, and applies each one's batches to its target on a thread of its own.
class Loader {
 public:
  explicit Loader(const runtime::Context& context);
  ~Loader();

 private:
  void on_assignment(const v1::Envelope& envelope);

  const runtime::Context& context_;
  runtime::ByEpoch<Inbox> inboxes_;
  Workers workers_;
  bus::Bus::Subscription batches_;
  bus::Bus::Subscription events_;
  bus::Bus::Subscription assignments_;
};

}  // namespace penstock::loader
