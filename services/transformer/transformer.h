#pragma once

#include "runtime/context.h"

namespace penstock::transformer {

// Turns each chunk into a batch, on as many threads as there are cores. It keeps no run's state.
class Transformer {
 public:
  explicit Transformer(const runtime::Context& context);

 private:
  void transform(v1::Envelope& envelope);

  const runtime::Context& context_;
  Workers workers_;
  bus::Bus::Subscription chunks_;
};

}  // namespace penstock::transformer
