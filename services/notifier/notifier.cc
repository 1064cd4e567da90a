#include "notifier/notifier.h"

namespace penstock::notifier {

Notifier::Notifier(const runtime::Context& context) {
  events_ =
      context.bus.subscribe(bus::Topic::kEvent, [this, &context](const v1::Envelope& envelope) {
        if (!envelope.event().outbox()) return;
        // Every outbox, so that what a crash or a fault left behind goes out too.
        workers_.run([&context] {
          if (const auto outcome = runtime::Runs(context.store).drain_outboxes(); !outcome)
            fmt::print(stderr, "{}\n", outcome.error().describe());
        });
      });
}

}  // namespace penstock::notifier
