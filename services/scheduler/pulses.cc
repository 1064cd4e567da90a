#include "scheduler/pulses.h"

namespace penstock::scheduler {

void Pulse::hear(const v1::Envelope& envelope) {
  const v1::Event& event = envelope.event();
  const std::lock_guard lock(mutex_);
  if (event.has_ended() || event.changed()) {
    ++changes_;
    changed_.notify_all();
  }
  if (!event.has_ended() && !event.has_applied()) return;
  Part& part = parts_[envelope.run()];
  if (envelope.epoch() < part.epoch) return;
  if (std::exchange(part.epoch, envelope.epoch()) != envelope.epoch()) part.ended.reset();
  part.heard = runtime::Clock::now();
  if (event.applied().has_progress()) part.progress = event.applied().progress();
  if (event.has_ended()) part.ended = event.ended();
}

bool Pulse::wait(uint64_t& seen) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return changes_ != seen; });
  return std::exchange(seen, changes_) != changes_;
}

Pulse::Part Pulse::of(const runtime::Epoch& epoch) {
  const std::lock_guard lock(mutex_);
  const auto found = parts_.find(epoch.run);
  return found != parts_.end() && found->second.epoch == epoch.number ? found->second : Part();
}

std::optional<v1::Progress> Pulse::progress(int parts) {
  const std::lock_guard lock(mutex_);
  v1::Progress total;
  for (const auto& [id, part] : parts_) {
    total.set_rows(total.rows() + part.progress.rows());
    total.set_share_read(total.share_read() + part.progress.share_read() / std::max(parts, 1));
  }
  return total.rows() > 0 ? std::optional(total) : std::nullopt;
}

Pulses::Pulses(bus::Bus& bus)
    : events_(bus.subscribe(bus::Topic::kEvent, [this](const v1::Envelope& envelope) {
        const std::lock_guard lock(mutex_);
        const auto found = followed_.find(runtime::whole_id(envelope.run()));
        if (const auto pulse = found == followed_.end() ? nullptr : found->second.lock())
          pulse->hear(envelope);
      })) {}

std::shared_ptr<Pulse> Pulses::follow(const std::string& run) {
  const std::lock_guard lock(mutex_);
  std::erase_if(followed_, [](const auto& each) { return each.second.expired(); });
  std::weak_ptr<Pulse>& known = followed_[runtime::whole_id(run)];
  auto pulse = known.lock();
  if (!pulse) known = pulse = std::make_shared<Pulse>();
  return pulse;
}

}  // namespace penstock::scheduler
