#include "notifier/notifier.h"

#include "config/json.h"
#include "telemetry/log.h"

namespace penstock::notifier {

Notifier::Notifier(const runtime::Context& context) : context_(context) {
  // For what a crash, a fault or a lost signal has left behind.
  if (context.is_server)
    ticker_ = std::make_unique<Ticker>(std::chrono::seconds(1), [this] { wake(); });
  events_ = context.bus.subscribe(bus::Topic::kEvent, [this](const v1::Envelope& envelope) {
    if (envelope.event().outbox() ||
        (context_.bus.is_shared() && (envelope.event().changed() || envelope.event().has_ended())))
      wake();
  });
}

void Notifier::wake() {
  if (draining_ || woken_.exchange(true)) return;
  workers_.run([this] {
    woken_ = false;
    telemetry::warn_if_failed(empty_outbox());
    under_way_ = 0;
  });
}

Result<void> Notifier::empty_outbox() {
  if (TRY(context_.store.scan({.prefix = runtime::Runs::kOutbox, .limit = 1})).empty()) return {};
  const auto turn = context_.store.lock("\noutbox");
  if (!turn) return turn.error().kind() == Error::Kind::kConflict ? Result<void>() : turn.error();
  return runtime::each_page(context_.store, {runtime::Runs::kOutbox},
                            [&](std::vector<store::Item>& items) -> Result<bool> {
                              under_way_ = items.size();
                              std::vector<bus::Bus::News> news;
                              std::vector<store::Change> removals;
                              for (const store::Item& item : items) {
                                const auto event = TRY(runtime::decode<v1::RunEvent>(item));
                                news.push_back({event.run().id(), config::to_json(event)});
                                removals.push_back({item.key});
                              }
                              TRY(context_.bus.announce(news));
                              TRY(context_.store.commit(removals));
                              return (*turn)->is_held();
                            });
}

}  // namespace penstock::notifier
