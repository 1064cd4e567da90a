#include <list>
#include <mutex>
#include <shared_mutex>

#include "bus/bus.h"

namespace penstock::bus {
namespace {

class LocalBus final : public Bus {
 public:
  void publish(v1::Envelope envelope) override {
    const Topic topic = envelope.body_case();
    const std::shared_lock lock(mutex_);
    for (const auto& [wanted, handler] : subscribers_) {
      if (wanted != topic) continue;
      handler(envelope);
      if (topic != Topic::kEvent) return;
    }
  }

  Subscription subscribe(Topic topic, Handler handler) override {
    const std::lock_guard lock(mutex_);
    const auto entry = subscribers_.emplace(subscribers_.end(), topic, std::move(handler));
    return {nullptr, [this, entry](void* /*unused*/) {
              const std::lock_guard leaving(mutex_);
              subscribers_.erase(entry);
            }};
  }

 private:
  std::shared_mutex mutex_;
  std::list<std::pair<Topic, Handler>> subscribers_;
};

}  // namespace

std::unique_ptr<Bus> make_local_bus() { return std::make_unique<LocalBus>(); }

}  // namespace penstock::bus
