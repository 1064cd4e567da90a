#include "loader/loader.h"

#include "loader/load.h"

namespace penstock::loader {

using runtime::Epoch;

Loader::Loader(const runtime::Context& context)
    : context_(context), heartbeat_(context.heartbeat([this] { beat(); })) {
  batches_ = context.bus.subscribe(bus::Topic::kBatch, [this](v1::Envelope& envelope) {
    if (const auto inbox = inboxes_.find(Epoch::of(envelope)))
      inbox->add(std::move(*envelope.mutable_batch()));
  });
  events_ = context.bus.subscribe(bus::Topic::kEvent,
                                  [this](const v1::Envelope& envelope) { on_event(envelope); });
  assignments_ = context.bus.subscribe(
      bus::Topic::kAssignment, [this](const v1::Envelope& envelope) { on_assignment(envelope); });
}

Loader::~Loader() {
  assignments_.reset();
  inboxes_.for_each([](const Epoch& /*epoch*/, Inbox& inbox) { inbox.halt(Inbox::Halt::kAsked); });
}

void Loader::drain() {
  assignments_.reset();
  inboxes_.for_each(
      [](const Epoch& /*epoch*/, Inbox& inbox) { inbox.halt(Inbox::Halt::kDraining); });
}

void Loader::on_event(const v1::Envelope& envelope) {
  const v1::Event& event = envelope.event();
  const auto inbox = event.has_applied() ? nullptr : inboxes_.find(Epoch::of(envelope));
  if (inbox && event.has_held()) inbox->hear(event.held());
  if (inbox && event.stop()) inbox->halt(Inbox::Halt::kStopped);
  if (inbox && event.hand_back()) inbox->halt(Inbox::Halt::kAsked);
}

void Loader::beat() {
  inboxes_.for_each([&](const Epoch& epoch, Inbox& inbox) {
    context_.signal(epoch, [&](v1::Event& event) { *event.mutable_applied() = inbox.applied(); });
  });
}

void Loader::on_assignment(const v1::Envelope& envelope) {
  const Epoch epoch = Epoch::of(envelope);
  const auto inbox = inboxes_.add(
      epoch, context_.bus.is_shared() ? std::optional(context_.tuning.stall) : std::nullopt);
  if (!inbox) return;
  (envelope.assignment().has_halt() ? halters_ : workers_)
      .run([this, epoch, inbox, assignment = envelope.assignment()] {
        if (context_.claim("assignment", epoch)) see_through(epoch, assignment, *inbox);
        inboxes_.remove(epoch);
      });
}

void Loader::see_through(const Epoch& epoch, const v1::Assignment& assignment, Inbox& inbox) {
  const Result<v1::Fault> outcome = load(context_, epoch, assignment, inbox);
  const bool was_replaced =
      !outcome && outcome.error().kind() == Error::Kind::kConflict && context_.is_server;
  context_.signal(epoch, [&](v1::Event& event) {
    *event.mutable_ended() = outcome        ? *outcome
                             : was_replaced ? runtime::handover(outcome.error().message())
                                            : runtime::fault_of(outcome.error());
  });
}

}  // namespace penstock::loader
