#include <atomic>

#include "base/identity.h"
#include "base/text.h"
#include "bus/kafka/client.h"
#include "bus/kafka/wire.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace penstock::bus {
namespace {

using kafka::Consumer;
using kafka::Incoming;

// In the order of their plans.
enum Channel : uint8_t {
  kAssignments,
  kTasks,
  kChunks,
  kBatches,
  kSignals,
  kTriggers,
  kEvents,
  kRejected
};

Channel channel_of(Topic topic) { return static_cast<Channel>(topic - Topic::kAssignment); }
static_assert(Topic::kEvent - Topic::kAssignment == kSignals);

// Consumer groups share out the work. Batches bypass them: a loader reads the partition that its
// address picks, so it keeps its runs whoever joins or leaves.
class KafkaBus final : public Bus {
 public:
  KafkaBus(KafkaSettings settings, blobs::Blobs& blobs)
      : settings_(std::move(settings)), blobs_(blobs) {}

  Result<void> open() {
    const int many = settings_.partitions;
    // With one partition, triggers keep their order.
    topics_ = {{"assignments", many, true},
               {"tasks", many, true},
               {"chunks", many, true},
               {"batches", many, true},
               {"signals", 1, true},
               {"triggers", 1},
               {"events", many},
               {"rejected", 1}};
    for (kafka::TopicPlan& topic : topics_) topic.name.insert(0, settings_.prefix + ".");
    producer_ = TRY(kafka::Producer::open(settings_));
    TRY(producer_->set_up(topics_, settings_.replication));
    // Every process knows the partitions that the topic began with, but not any that were added.
    address_ = (random_number() >> 17 << 16) |
               random_number() % std::min(many, topics_[kBatches].partitions);
    inbox_start_ = TRY(producer_->end_of(topics_[kBatches].name, inbox_of(address_)));
    signals_ = TRY(
        read(Topic::kEvent, Consumer::Start{0, TRY(producer_->end_of(topics_[kSignals].name, 0))},
             [this](v1::Envelope& envelope) { listeners_->publish(std::move(envelope)); }));
    return {};
  }

  void publish(v1::Envelope envelope) override {
    const Channel channel = channel_of(envelope.body_case());
    const auto message = kafka::to_wire(envelope, blobs_);
    if (!message) return report_unsent(std::move(envelope), message.error());
    const uint64_t turn =
        channel == kSignals || channel == kBatches ? 0 : address_ + turns_.at(channel)++;
    producer_->send(
        {topics_[channel].name,
         channel == kBatches ? inbox_of(envelope.loader()) : partition_of(channel, turn),
         std::to_string(envelope.loader()), *message});
  }

  Subscription subscribe(Topic topic, Handler handler) override {
    if (topic == Topic::kEvent) return listeners_->subscribe(topic, std::move(handler));
    const Consumer::Start inbox{inbox_of(address_), inbox_start_};
    return opened(read(topic, topic == Topic::kBatch ? std::optional(inbox) : std::nullopt,
                       std::move(handler)));
  }

  bool is_shared() const override { return true; }
  uint64_t address() const override { return address_; }
  Result<void> check_reachable() override {
    TRY(producer_->end_of(topics_[kSignals].name, 0));
    return {};
  }

  Result<void> announce(std::span<const News> news) override {
    std::vector<kafka::Outgoing> messages;
    for (const News& each : news)
      messages.push_back({.topic = topics_[kEvents].name, .key = each.key, .value = each.json});
    return producer_->deliver(messages);
  }

  Subscription subscribe_triggers(const TriggerHandler& handler) override {
    return opened(Consumer::open(
        settings_, topics_[kTriggers].name, std::nullopt, [this, handler](const Incoming& message) {
          Result<void> outcome =
              handler(message.value,
                      fmt::format("{}/{}/{}", message.partition, message.offset, message.millis));
          if (!outcome && outcome.error().kind() != Error::Kind::kTransient)
            outcome = set_aside(kTriggers, message, outcome.error());
          telemetry::warn_if_failed(outcome, {{"topic", topics_[kTriggers].name}});
          return static_cast<bool>(outcome);
        }));
  }

 private:
  int32_t partition_of(Channel channel, uint64_t number) const {
    return static_cast<int32_t>(number % topics_[channel].partitions);
  }

  static int32_t inbox_of(uint64_t address) { return static_cast<int32_t>(address & 0xFFFF); }

  // The loader gets the reason in place of the records.
  void report_unsent(v1::Envelope envelope, const Error& error) {
    telemetry::warn_if_failed(error, {{"run", envelope.run()}});
    v1::Chunk chunk;
    chunk.set_sequence(envelope.has_batch() ? envelope.batch().chunk().sequence()
                                            : envelope.chunk().sequence());
    chunk.mutable_fault()->set_message(error.message().substr(0, 2000));
    chunk.mutable_fault()->set_transient(true);
    if (!envelope.has_batch() && !envelope.has_chunk()) return;
    envelope.clear_body();
    *envelope.mutable_batch()->mutable_chunk() = chunk;
    publish(std::move(envelope));
  }

  // The first consumer has shown the settings to be good.
  static Subscription opened(Result<std::unique_ptr<Consumer>> consumer) { return consumer.take(); }

  Result<std::unique_ptr<Consumer>> read(Topic topic, std::optional<Consumer::Start> start,
                                         Handler handler) {
    return Consumer::open(
        settings_, topics_[channel_of(topic)].name, start,
        [this, topic, handler = std::move(handler),
         own = std::to_string(address_)](const Incoming& message) {
          if (topic == Topic::kBatch && message.key != own && parse_integer<uint64_t>(message.key))
            return true;
          auto envelope = kafka::from_wire(message.value, topic, blobs_);
          if (!envelope)
            telemetry::warn_if_failed(set_aside(channel_of(topic), message, envelope.error()));
          if (envelope && *envelope) handler(**envelope);
          return true;
        });
  }

  Result<void> set_aside(Channel channel, const Incoming& message, const Error& reason) {
    constexpr size_t kMostKeptBytes = 990'000;
    const std::string& topic = topics_[channel].name;
    const kafka::Outgoing copy{topics_[kRejected].name,
                               0,
                               message.key.substr(0, 1000),
                               message.value.substr(0, kMostKeptBytes),
                               {{"topic", topic},
                                {"offset", std::to_string(message.offset)},
                                {"reason", reason.message().substr(0, 1000)}}};
    if (channel == kTriggers) {
      TRY(producer_->deliver({&copy, 1}));
    } else {
      producer_->send(copy);
    }
    telemetry::log(telemetry::Level::kWarning, "set a message aside: " + reason.message(),
                   {{"topic", topic}});
    telemetry::record(telemetry::Metric::kSetAside, 1, {topic});
    return {};
  }

  const KafkaSettings settings_;
  blobs::Blobs& blobs_;
  uint64_t address_ = 0;
  std::vector<kafka::TopicPlan> topics_;
  std::array<std::atomic<uint64_t>, kBatches> turns_{};
  int64_t inbox_start_ = 0;
  std::unique_ptr<kafka::Producer> producer_;
  const std::unique_ptr<Bus> listeners_ = make_local_bus();
  std::unique_ptr<Consumer> signals_;
};

}  // namespace

Result<std::unique_ptr<Bus>> open_kafka_bus(const KafkaSettings& settings, blobs::Blobs& blobs) {
  auto bus = std::make_unique<KafkaBus>(settings, blobs);
  TRY(bus->open());
  return bus;
}

}  // namespace penstock::bus
