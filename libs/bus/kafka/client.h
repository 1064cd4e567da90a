#pragma once

#include <librdkafka/rdkafka.h>

#include <thread>

#include "bus/bus.h"

// The one wrapper around librdkafka.
namespace penstock::bus::kafka {

using Properties = std::map<std::string, std::string>;
using Handle = std::unique_ptr<rd_kafka_t, FreeWith<rd_kafka_destroy>>;

struct TopicPlan {
  std::string name;
  int partitions = 1;
  // Its messages are of use for seconds only, so they are neither kept nor waited for long.
  bool is_fleeting = false;
};

struct Outgoing {
  std::string topic;
  int32_t partition = RD_KAFKA_PARTITION_UA;  // By the key.
  std::string_view key;
  std::string_view value;
  Properties headers;
};

// Any thread may call it.
class Producer {
 public:
  static Result<std::unique_ptr<Producer>> open(const KafkaSettings& settings);
  explicit Producer(Handle handle);
  ~Producer();

  // Creates those that are missing, and corrects the numbers of partitions of the others.
  Result<void> set_up(std::span<TopicPlan> topics, int replication);
  // The offset that the partition's next message will have.
  Result<int64_t> end_of(const std::string& topic, int32_t partition);

  void send(const Outgoing& message);
  // Waits until the brokers have them all.
  Result<void> deliver(std::span<const Outgoing> messages);

 private:
  Result<std::map<std::string, int>> count_partitions();
  Result<void> create(const TopicPlan& topic, int replication);
  rd_kafka_resp_err_t produce(const Outgoing& message, void* receipt);

  Handle handle_;
  std::vector<std::unique_ptr<rd_kafka_topic_t, FreeWith<rd_kafka_topic_destroy>>> topics_;
  std::jthread poller_;
};

struct Incoming {
  std::string_view key;
  std::string_view value;
  int32_t partition;
  int64_t offset;
  int64_t millis;
};

// Reads one topic on a thread of its own.
class Consumer {
 public:
  struct Start {
    int32_t partition;
    int64_t offset;
  };
  // False has the message offered again after a pause.
  using Handler = std::function<bool(const Incoming&)>;

  // With no start, it shares the topic with the group that has the topic's name, and commits what
  // has been handled.
  static Result<std::unique_ptr<Consumer>> open(const KafkaSettings& settings,
                                                const std::string& topic,
                                                std::optional<Start> start, Handler handler);
  Consumer(Handle handle, bool commits, Handler handler);

 private:
  void consume(const std::stop_token& stop, bool commits);

  Handle handle_;
  Handler handler_;
  std::jthread thread_;
};

}  // namespace penstock::bus::kafka
