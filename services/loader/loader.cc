#include "loader/loader.h"

#include "loader/load.h"

namespace penstock::loader {

using runtime::Epoch;

Loader::Loader(const runtime::Context& context) : context_(context) {
  batches_ = context.bus.subscribe(bus::Topic::kBatch, [this](v1::Envelope& envelope) {
    if (const auto inbox = inboxes_.find(Epoch::of(envelope)))
      inbox->add(std::move(*envelope.mutable_batch()));
  });
  events_ = context.bus.subscribe(bus::Topic::kEvent, [this](const v1::Envelope& envelope) {
    if (const auto inbox = envelope.event().stop() ? inboxes_.find(Epoch::of(envelope)) : nullptr)
      inbox->stop();
  });
  assignments_ = context.bus.subscribe(
      bus::Topic::kAssignment, [this](const v1::Envelope& envelope) { on_assignment(envelope); });
}

Loader::~Loader() {
  assignments_.reset();
  inboxes_.for_each([](Inbox& inbox) { inbox.stop(); });
}

void Loader::on_assignment(const v1::Envelope& envelope) {
  const Epoch epoch = Epoch::of(envelope);
  const auto inbox = inboxes_.add(epoch);
  if (!inbox) return;
  workers_.run([this, epoch, inbox, assignment = envelope.assignment()] {
    const Result<void> outcome = load(context_, epoch, assignment, *inbox);
    inboxes_.remove(epoch);
    v1::Envelope ended = epoch.envelope();
    *ended.mutable_event()->mutable_ended() =
        outcome ? v1::Fault() : runtime::fault_of(outcome.error());
    context_.bus.publish(std::move(ended));
  });
}

}  // namespace penstock::loader
