#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "blobs/blobs.h"
#include "penstock/v1/topics.pb.h"

namespace penstock::bus {

using Topic = v1::Envelope::BodyCase;

// Carries envelopes between the services. Every subscriber gets each event, and a batch goes to the
// process whose address it bears; of the other topics, one subscriber gets each envelope. No
// envelope is needed for recovery, so a shared bus may lose, repeat and reorder them.
class Bus {
 public:
  // It may take the envelope's contents, except an event's. It must hand work on, not wait.
  using Handler = std::function<void(v1::Envelope&)>;
  // Gets a producer's message, and a name for it that stays the same if it comes again. After a
  // kTransient error it gets the message again; after any other, the message is set aside.
  using TriggerHandler =
      std::function<Result<void>(std::string_view message, const std::string& name)>;
  // Destroying it waits for the handler's calls to end.
  using Subscription = std::shared_ptr<void>;
  struct News {
    std::string key;
    std::string json;
  };

  virtual ~Bus() = default;
  virtual void publish(v1::Envelope envelope) = 0;
  [[nodiscard]] virtual Subscription subscribe(Topic topic, Handler handler) = 0;

  // Whether other processes use it, which may die or freeze.
  virtual bool is_shared() const { return false; }
  virtual uint64_t address() const { return 0; }
  virtual Result<void> check_reachable() { return {}; }

  // The topics for outsiders. These lose nothing; without a broker, nobody is there.
  virtual Result<void> announce(std::span<const News> /*news*/) { return {}; }
  [[nodiscard]] virtual Subscription subscribe_triggers(const TriggerHandler& /*handler*/) {
    return nullptr;
  }
};

// Calls handlers on the publisher's thread, so buffers are moved and never serialised.
std::unique_ptr<Bus> make_local_bus();

struct KafkaSettings {
  std::string brokers;
  std::string prefix = "penstock";
  std::map<std::string, std::string> properties;  // librdkafka's.
  int partitions = 12;
  int replication = -1;  // The broker's default.
  bool allows_plaintext = false;
};
// Creates the topics that are missing. An envelope too large for Kafka travels as a blob.
Result<std::unique_ptr<Bus>> open_kafka_bus(const KafkaSettings& settings, blobs::Blobs& blobs);

// Where such blobs of a run are.
inline std::string blob_prefix(const std::string& run) {
  return "bus/" + run.substr(0, run.find('.'));
}

}  // namespace penstock::bus
