#include "notifier/notifier.h"

#include "config/json.h"
#include "telemetry/log.h"

namespace penstock::notifier {

namespace {

// One that Kafka refused would hold up all after it. The run and its log have the rest.
bus::Bus::News news_of(v1::RunEvent event) {
  constexpr size_t kMostBytes = 900'000;
  std::string json = config::to_json(event);
  if (json.size() <= kMostBytes) return {event.run().id(), std::move(json)};
  if (event.has_script_event()) event.mutable_script_event()->clear_parameters();
  event.mutable_run()->clear_sections();
  event.mutable_run()->clear_sources();
  event.mutable_run()->clear_error();
  event.set_shortened(true);
  return {event.run().id(), config::to_json(event)};
}

}  // namespace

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
                                news.push_back(news_of(TRY(runtime::decode<v1::RunEvent>(item))));
                                removals.push_back({item.key});
                              }
                              TRY(context_.bus.announce(news));
                              TRY(context_.store.commit(removals));
                              return (*turn)->is_held();
                            });
}

}  // namespace penstock::notifier
