#include "extractor/extractor.h"

#include "extractor/window.h"
#include "runtime/replay.h"

namespace penstock::extractor {

using runtime::Epoch;

Extractor::Extractor(const runtime::Context& context)
    : context_(context),
      events_(context.bus.subscribe(bus::Topic::kEvent,
                                    [this](v1::Envelope& envelope) { on_event(envelope); })),
      tasks_(context.bus.subscribe(bus::Topic::kTask,
                                   [this](v1::Envelope& envelope) { on_task(envelope); })) {}

Extractor::~Extractor() {
  tasks_.reset();
  windows_.for_each([](Window& window) { window.close(); });
}

void Extractor::on_task(v1::Envelope& envelope) {
  const Epoch epoch = Epoch::of(envelope);
  // Enough for every thread, and for what arrives while the loader waits for its target.
  const auto window = windows_.add(epoch, 2 * context_.tuning.threads + 12);
  if (!window) return;
  workers_.run([this, epoch, window, from = envelope.task().from()] {
    extract(epoch, from, *window);
    windows_.remove(epoch);
  });
}

void Extractor::on_event(const v1::Envelope& envelope) {
  const auto window = windows_.find(Epoch::of(envelope));
  if (window && envelope.event().has_progress())
    window->confirm(envelope.event().progress().chunks());
  if (window && envelope.event().has_ended()) window->close();
}

void Extractor::extract(const Epoch& epoch, const v1::Position& from, Window& window) {
  const auto job = context_.jobs.get(epoch.run);
  const auto open = [&](const v1::Plan& plan) {
    return plan.only_failures()
               ? runtime::open_replay(plan, from, runtime::FailureQueue(context_.store))
               : connectors::open_inputs(plan, from, context_.blobs);
  };
  const auto source = job ? open((*job)->plan) : nullptr;
  v1::Position reached = from;
  bool last = false;
  for (int64_t sequence = 0; !last && window.wait_for_room(); ++sequence) {
    v1::Envelope envelope = epoch.envelope();
    v1::Chunk& chunk = *envelope.mutable_chunk();
    // A fault travels in its turn, so that it is reported only if nothing before it ends the run.
    if (const auto outcome = job ? source->read(context_.tuning.chunk_bytes, chunk) : job.error();
        !outcome) {
      chunk.Clear();
      *chunk.mutable_start() = *chunk.mutable_end() = reached;
      *chunk.mutable_fault() = runtime::fault_of(outcome.error());
      chunk.set_last(true);
    }
    chunk.set_sequence(sequence);
    reached = chunk.end();
    last = chunk.last();
    window.add(chunk.data().size());
    context_.bus.publish(std::move(envelope));
  }
}

}  // namespace penstock::extractor
