#include "transformer/transformer.h"

#include <set>

#include "telemetry/metrics.h"
#include "transformer/transformation.h"

namespace penstock::transformer {
namespace {

using runtime::Clock;
using runtime::Epoch;

// For when the news of an epoch's end was missed.
constexpr std::chrono::seconds kLongestIdleTime(30);

Result<void> fill(runtime::Jobs& jobs, const Epoch& epoch,
                  std::unique_ptr<Transformation>& transformation, v1::Batch& batch) {
  const int input = batch.chunk().start().input();
  if (batch.chunk().data().empty()) return {};
  if (!transformation || transformation->input() != input) {
    const auto job = TRY(jobs.get(epoch));
    transformation = std::make_unique<Transformation>(job, input, TRY(job->bind(input)));
  }
  return transformation->run(batch);
}

}  // namespace

// One epoch's chunks.
struct Transformer::Lane {
  std::deque<v1::Envelope> waiting;
  std::multiset<int64_t> held;  // Those that wait and those under way.
  std::map<std::thread::id, std::unique_ptr<Transformation>> by_thread;
  Clock::time_point used;
};

Transformer::Transformer(const runtime::Context& context)
    : context_(context),
      workers_(context.tuning.threads),
      heartbeat_(context.heartbeat([this] { beat(); })),
      events_(context.bus.subscribe(bus::Topic::kEvent,
                                    [this](v1::Envelope& envelope) { on_event(envelope); })),
      chunks_(context.bus.subscribe(bus::Topic::kChunk,
                                    [this](v1::Envelope& envelope) { on_chunk(envelope); })) {}

size_t Transformer::backlog() const {
  const std::lock_guard lock(mutex_);
  size_t chunks = 0;
  for (const auto& [epoch, lane] : lanes_) chunks += lane->held.size();
  return chunks;
}

void Transformer::drain() {
  // Within one process, the runs that are finishing have no other transformer.
  if (context_.bus.is_shared()) chunks_.reset();
}

void Transformer::on_chunk(v1::Envelope& envelope) {
  {
    const std::lock_guard lock(mutex_);
    drop_idle_lanes();
    auto& lane = lanes_[Epoch::of(envelope)];
    if (!lane) lane = std::make_shared<Lane>();
    lane->used = Clock::now();
    lane->held.insert(envelope.chunk().sequence());
    lane->waiting.push_back(std::move(envelope));
  }
  workers_.run([this] { serve_next(); });
}

void Transformer::on_event(const v1::Envelope& envelope) {
  if (!envelope.event().has_ended() && !envelope.event().hand_back()) return;
  const std::lock_guard lock(mutex_);
  lanes_.erase(Epoch::of(envelope));
}

void Transformer::drop_idle_lanes() {
  std::erase_if(lanes_, [](const auto& each) {
    return each.second->held.empty() && Clock::now() - each.second->used > kLongestIdleTime;
  });
}

void Transformer::beat() {
  std::vector<v1::Envelope> signs;
  {
    const std::lock_guard lock(mutex_);
    drop_idle_lanes();
    for (const auto& [epoch, lane] : lanes_) {
      if (!lane->held.empty())
        signs.emplace_back(epoch.envelope())
            .mutable_event()
            ->mutable_held()
            ->mutable_sequences()
            ->Add(lane->held.begin(), lane->held.end());
    }
  }
  for (v1::Envelope& sign : signs) context_.bus.publish(std::move(sign));
}

void Transformer::serve_next() {
  std::unique_lock lock(mutex_);
  const auto has_work = [](const auto& each) { return !each.second->waiting.empty(); };
  auto turn = std::find_if(lanes_.upper_bound(served_last_), lanes_.end(), has_work);
  if (turn == lanes_.end()) turn = std::ranges::find_if(lanes_, has_work);
  if (turn == lanes_.end()) return;
  const auto [epoch, lane] = *turn;
  served_last_ = epoch;
  v1::Envelope reply = epoch.envelope(lane->waiting.front().loader());
  v1::Batch& batch = *reply.mutable_batch();
  batch.set_allocated_chunk(lane->waiting.front().release_chunk());
  lane->waiting.pop_front();
  auto& transformation = lane->by_thread[std::this_thread::get_id()];
  lock.unlock();

  const auto began = Clock::now();
  const int64_t sequence = batch.chunk().sequence();
  const size_t bytes = batch.chunk().data().size();
  if (const auto outcome = fill(context_.jobs, epoch, transformation, batch); !outcome)
    *batch.mutable_chunk()->mutable_fault() = runtime::fault_of(outcome.error());
  telemetry::record_chunk(name(), bytes, began);
  context_.bus.publish(std::move(reply));

  lock.lock();
  lane->held.erase(lane->held.find(sequence));
}

}  // namespace penstock::transformer
