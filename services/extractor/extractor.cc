#include "extractor/extractor.h"

#include "extractor/window.h"
#include "runtime/replay.h"
#include "telemetry/metrics.h"

namespace penstock::extractor {

using runtime::Epoch;

Extractor::Extractor(const runtime::Context& context)
    : context_(context),
      heartbeat_(context.heartbeat([this] { beat(); })),
      events_(context.bus.subscribe(bus::Topic::kEvent,
                                    [this](v1::Envelope& envelope) { on_event(envelope); })),
      tasks_(context.bus.subscribe(bus::Topic::kTask,
                                   [this](v1::Envelope& envelope) { on_task(envelope); })) {}

Extractor::~Extractor() {
  tasks_.reset();
  windows_.for_each([](const Epoch& /*epoch*/, Window& window) { window.close(); });
}

void Extractor::drain() {
  draining_ = true;
  // Within one process, a task that nobody took would be waited for.
  if (context_.bus.is_shared()) tasks_.reset();
}

void Extractor::on_task(const v1::Envelope& envelope) {
  constexpr size_t kChunksUnderWayOnBroker = 16;
  // Enough for every thread, and for what arrives while the loader waits for its target.
  const auto window = windows_.add(
      Epoch::of(envelope),
      2 * context_.tuning.threads + 12 + (context_.bus.is_shared() ? kChunksUnderWayOnBroker : 0));
  if (!window) return;
  workers_.run([this, envelope, window] {
    if (context_.claim("task", Epoch::of(envelope))) extract(envelope, *window);
    windows_.remove(Epoch::of(envelope));
  });
}

void Extractor::on_event(const v1::Envelope& envelope) {
  const auto window = windows_.find(Epoch::of(envelope));
  if (window && envelope.event().has_applied())
    window->confirm(envelope.event().applied().chunks());
  if (window && (envelope.event().has_ended() || envelope.event().hand_back())) window->close();
}

void Extractor::beat() {
  windows_.for_each([&](const Epoch& epoch, Window& window) {
    if (window.silence() > 2 * context_.tuning.stall) return window.close();
    context_.signal(epoch, [&](v1::Event& event) {
      event.mutable_held()->add_sequences(window.next_sequence());
    });
  });
}

void Extractor::extract(const v1::Envelope& task, Window& window) {
  const Epoch epoch = Epoch::of(task);
  v1::Position reached = task.task().from();
  const auto job = context_.jobs.get(epoch);
  const auto open = [&](const v1::Plan& plan) {
    return plan.only_failures()
               ? runtime::open_replay(plan, reached, runtime::FailureQueue(context_.store))
               : connectors::open_inputs(plan, reached, context_.blobs);
  };
  const auto source = job ? open((*job)->plan) : nullptr;
  bool last = false;
  bool repeatable = true;
  for (int64_t sequence = 0; !last && window.wait_for_room(); ++sequence) {
    const auto began = runtime::Clock::now();
    v1::Envelope envelope = epoch.envelope(task.loader());
    v1::Chunk& chunk = *envelope.mutable_chunk();
    const bool leaves = draining_ && repeatable;
    const Result<void> outcome = leaves ? Result<void>()
                                 : job  ? source->read(context_.tuning.chunk_bytes, chunk)
                                        : job.error();
    // A fault travels in its turn, so that it is reported only if nothing before it ends the run.
    if (leaves || !outcome) {
      chunk.Clear();
      *chunk.mutable_start() = *chunk.mutable_end() = reached;
      *chunk.mutable_fault() = leaves ? runtime::handover("the extractor is draining")
                                      : runtime::fault_of(outcome.error());
      chunk.set_last(true);
    }
    chunk.set_sequence(sequence);
    reached = chunk.end();
    last = chunk.last();
    repeatable = !chunk.unrepeatable();
    telemetry::record_chunk(name(), chunk.data().size(), began);
    window.add(chunk.data().size());
    context_.bus.publish(std::move(envelope));
  }
}

}  // namespace penstock::extractor
