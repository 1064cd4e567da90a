#pragma once

#include "runtime/by_epoch.h"

namespace penstock::extractor {

class Window;

// Reads sources and publishes them as chunks, at most a window ahead of the loader.
class Extractor {
 public:
  explicit Extractor(const runtime::Context& context);
  ~Extractor();

 private:
  void on_task(v1::Envelope& envelope);
  void on_event(const v1::Envelope& envelope);
  void extract(const runtime::Epoch& epoch, const v1::Position& from, Window& window);

  const runtime::Context& context_;
  runtime::ByEpoch<Window> windows_;
  Workers workers_;
  bus::Bus::Subscription events_;
  bus::Bus::Subscription tasks_;
};

}  // namespace penstock::extractor
