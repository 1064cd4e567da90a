#include "transformer/transformer.h"

#include "transformer/transformation.h"

namespace penstock::transformer {
namespace {

Result<void> fill(runtime::Jobs& jobs, const std::string& run, v1::Batch& batch) {
  thread_local std::unique_ptr<Transformation> latest;
  const int input = batch.chunk().start().input();
  if (batch.chunk().data().empty()) return {};
  if (!latest || !latest->serves(run, input)) {
    const auto job = TRY(jobs.get(run));
    latest = std::make_unique<Transformation>(job, input, TRY(job->bind(input)));
  }
  return latest->run(batch);
}

}  // namespace

Transformer::Transformer(const runtime::Context& context)
    : context_(context),
      workers_(context.tuning.threads),
      chunks_(context.bus.subscribe(bus::Topic::kChunk, [this](v1::Envelope& envelope) {
        workers_.run([this, taken = std::move(envelope)]() mutable { transform(taken); });
      })) {}

void Transformer::transform(v1::Envelope& envelope) {
  v1::Envelope reply = runtime::Epoch::of(envelope).envelope();
  v1::Batch& batch = *reply.mutable_batch();
  batch.set_allocated_chunk(envelope.release_chunk());
  if (const auto outcome = fill(context_.jobs, envelope.run(), batch); !outcome) {
    *batch.mutable_chunk()->mutable_fault() = runtime::fault_of(outcome.error());
  }
  context_.bus.publish(std::move(reply));
}

}  // namespace penstock::transformer
