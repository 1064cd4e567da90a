#include "bus/kafka/client.h"

#include <syslog.h>

#include <algorithm>
#include <future>

#include "base/text.h"
#include "net/address.h"
#include "telemetry/log.h"

namespace penstock::bus::kafka {
namespace {

using telemetry::Level;
using Words = std::array<char, 512>;
using Receipt = std::promise<rd_kafka_resp_err_t>;

constexpr int kPollMillis = 100;
constexpr int kAskMillis = 3000;
constexpr int kCreateMillis = 30'000;

Error error_of(rd_kafka_resp_err_t code) {
  return Error::transient("Kafka: {}", rd_kafka_err2str(code));
}

bool are_on_this_machine(std::string_view brokers) {
  while (!brokers.empty()) {
    const auto address = net::Address::parse(trim(take_until(brokers, ',')), 9092);
    if (!address || !net::is_this_machine(address->host)) return false;
  }
  return true;
}

// The user's properties outrank the tuning, but not `fixed`, on which correctness rests.
Result<Handle> open_handle(rd_kafka_type_t type, const KafkaSettings& settings,
                           const Properties& tuning, const Properties& fixed) {
  const Properties usual{
      {"bootstrap.servers", settings.brokers},
      {"client.id", settings.prefix},
      {"security.protocol",
       settings.allows_plaintext || are_on_this_machine(settings.brokers) ? "plaintext" : "ssl"},
      {"socket.nagle.disable", "true"},
      {"reconnect.backoff.max.ms", "1000"}};
  std::unique_ptr<rd_kafka_conf_t, FreeWith<rd_kafka_conf_destroy>> conf(rd_kafka_conf_new());
  Words problem{};
  for (const Properties* properties : {&usual, &tuning, &settings.properties, &fixed}) {
    for (const auto& [name, value] : *properties) {
      if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), problem.data(),
                            problem.size()) != RD_KAFKA_CONF_OK)
        return Error::invalid("the Kafka setting {}: {}", name, problem.data());
    }
  }
  rd_kafka_conf_set_log_cb(conf.get(),
                           [](const rd_kafka_t*, int level, const char*, const char* text) {
                             telemetry::log(level <= LOG_WARNING ? Level::kWarning : Level::kDebug,
                                            std::string("Kafka: ") + text);
                           });
  // Each is also logged above.
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int, const char*, void*) {});
  if (type == RD_KAFKA_PRODUCER) {
    rd_kafka_conf_set_dr_msg_cb(
        conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
          if (const std::unique_ptr<Receipt> receipt{static_cast<Receipt*>(message->_private)})
            receipt->set_value(message->err);
        });
  }
  Handle handle(rd_kafka_new(type, conf.get(), problem.data(), problem.size()));
  if (!handle) return Error::invalid("the Kafka settings: {}", problem.data());
  (void)conf.release();  // The handle owns it now.
  return handle;
}

}  // namespace

Result<std::unique_ptr<Producer>> Producer::open(const KafkaSettings& settings) {
  constexpr int kFirstVersionWithSoundScram = 0x020601ff;
  for (const auto& [name, value] : settings.properties) {
    if (name.starts_with("sasl.mechanism") && value.starts_with("SCRAM") &&
        rd_kafka_version() < kFirstVersionWithSoundScram)
      telemetry::log(Level::kWarning,
                     "Kafka 4 refuses SCRAM from librdkafka before 2.6.1; use PLAIN over TLS, or "
                     "client certificates");
  }
  return std::make_unique<Producer>(TRY(open_handle(RD_KAFKA_PRODUCER, settings,
                                                    {{"linger.ms", "0"},
                                                     {"queue.buffering.max.kbytes", "65536"},
                                                     {"message.timeout.ms", "15000"},
                                                     {"partitioner", "murmur2_random"}},
                                                    {{"acks", "all"}})));
}

Producer::Producer(Handle handle)
    : handle_(std::move(handle)), poller_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) rd_kafka_poll(handle_.get(), kPollMillis);
      }) {}

Producer::~Producer() { rd_kafka_flush(handle_.get(), kAskMillis); }

Result<std::map<std::string, int>> Producer::count_partitions() {
  const rd_kafka_metadata_t* found = nullptr;
  if (const auto code = rd_kafka_metadata(handle_.get(), 1, nullptr, &found, kAskMillis))
    return error_of(code);
  const std::unique_ptr<const rd_kafka_metadata_t, FreeWith<rd_kafka_metadata_destroy>> owner(
      found);
  std::map<std::string, int> counts;
  for (const auto& topic : std::span(found->topics, found->topic_cnt))
    counts[topic.topic] = topic.partition_cnt;
  return counts;
}

Result<void> Producer::create(const TopicPlan& topic, int replication) {
  Words problem{};
  rd_kafka_NewTopic_t* wanted = rd_kafka_NewTopic_new(topic.name.c_str(), topic.partitions,
                                                      replication, problem.data(), problem.size());
  if (wanted == nullptr) return Error::invalid("the topic {}: {}", topic.name, problem.data());
  const std::unique_ptr<rd_kafka_NewTopic_t, FreeWith<rd_kafka_NewTopic_destroy>> owner(wanted);
  const Properties brief{
      {"retention.ms", "300000"}, {"retention.bytes", "67108864"}, {"segment.bytes", "33554432"}};
  for (const auto& [name, value] : topic.is_fleeting ? brief : Properties())
    rd_kafka_NewTopic_set_config(wanted, name.c_str(), value.c_str());
  const std::unique_ptr<rd_kafka_queue_t, FreeWith<rd_kafka_queue_destroy>> replies(
      rd_kafka_queue_new(handle_.get()));
  rd_kafka_CreateTopics(handle_.get(), &wanted, 1, nullptr, replies.get());
  const std::unique_ptr<rd_kafka_event_t, FreeWith<rd_kafka_event_destroy>> reply(
      rd_kafka_queue_poll(replies.get(), kCreateMillis));
  if (!reply || rd_kafka_event_error(reply.get()) != 0)
    return error_of(reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
  size_t count = 0;
  const rd_kafka_topic_result_t* result =
      *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  const auto code = rd_kafka_topic_result_error(result);
  if (code == 0 || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) return {};
  return Error::fatal("Kafka refused to create the topic {}: {}", topic.name,
                      rd_kafka_topic_result_error_string(result));
}

Result<void> Producer::set_up(std::span<TopicPlan> topics, int replication) {
  auto counts = TRY(count_partitions());
  for (TopicPlan& topic : topics) {
    if (!counts.contains(topic.name)) TRY(create(topic, replication));
    // Another process may have created it, and the news takes a moment to spread.
    for (int tries = 0; counts[topic.name] == 0; counts = TRY(count_partitions())) {
      if (++tries > 100) return Error::transient("the topic {} has not appeared", topic.name);
      std::this_thread::sleep_for(std::chrono::milliseconds(10 * (tries - 1)));
    }
    topic.partitions = counts[topic.name];
    if (!topic.is_fleeting) continue;
    rd_kafka_topic_conf_t* conf = rd_kafka_topic_conf_new();
    rd_kafka_topic_conf_set(conf, "acks", "1", nullptr, 0);
    rd_kafka_topic_conf_set(conf, "message.timeout.ms", "5000", nullptr, 0);
    topics_.emplace_back(rd_kafka_topic_new(handle_.get(), topic.name.c_str(), conf));
  }
  return {};
}

Result<int64_t> Producer::end_of(const std::string& topic, int32_t partition) {
  int64_t low = 0;
  int64_t high = 0;
  if (const auto code = rd_kafka_query_watermark_offsets(handle_.get(), topic.c_str(), partition,
                                                         &low, &high, kAskMillis))
    return error_of(code);
  return high;
}

rd_kafka_resp_err_t Producer::produce(const Outgoing& message, void* receipt) {
  rd_kafka_headers_t* headers = rd_kafka_headers_new(message.headers.size());
  for (const auto& [name, value] : message.headers)
    rd_kafka_header_add(headers, name.c_str(), -1, value.c_str(), -1);
  const auto code = rd_kafka_producev(
      handle_.get(), RD_KAFKA_V_TOPIC(message.topic.c_str()),
      RD_KAFKA_V_PARTITION(message.partition),
      RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY | RD_KAFKA_MSG_F_BLOCK),
      RD_KAFKA_V_KEY(message.key.data(), message.key.size()),
      RD_KAFKA_V_VALUE(const_cast<char*>(message.value.data()), message.value.size()),
      RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(receipt), RD_KAFKA_V_END);
  if (code != 0) rd_kafka_headers_destroy(headers);
  return code;
}

void Producer::send(const Outgoing& message) {
  if (const auto code = produce(message, nullptr))
    telemetry::warn_if_failed(error_of(code), {{"topic", message.topic}});
}

Result<void> Producer::deliver(std::span<const Outgoing> messages) {
  std::vector<std::future<rd_kafka_resp_err_t>> outcomes;
  for (const Outgoing& message : messages) {
    auto receipt = std::make_unique<Receipt>();
    outcomes.push_back(receipt->get_future());
    if (const auto code = produce(message, receipt.get())) return error_of(code);
    (void)receipt.release();  // The delivery report frees it.
  }
  for (auto& outcome : outcomes) {
    if (const auto code = outcome.get()) return error_of(code);
  }
  return {};
}

Result<std::unique_ptr<Consumer>> Consumer::open(const KafkaSettings& settings,
                                                 const std::string& topic,
                                                 std::optional<Start> start, Handler handler) {
  // The shortest session that brokers allow, as a dead member's partitions wait that long. After a
  // broker's restart, a stuck commit keeps its member from joining until the socket's time is up.
  const Properties tuning{
      {"socket.timeout.ms", "4000"},    {"session.timeout.ms", "6000"},
      {"heartbeat.interval.ms", "500"}, {"auto.commit.interval.ms", "500"},
      {"fetch.wait.max.ms", "100"},     {"fetch.error.backoff.ms", "100"},
      {"fetch.max.bytes", "4194304"},   {"partition.assignment.strategy", "roundrobin"}};
  const Properties fixed{{"group.id", start ? topic + ".direct" : topic},
                         {"enable.auto.commit", start ? "false" : "true"},
                         {"enable.auto.offset.store", "false"},
                         {"auto.offset.reset", start ? "latest" : "earliest"}};
  Handle handle = TRY(open_handle(RD_KAFKA_CONSUMER, settings, tuning, fixed));
  rd_kafka_poll_set_consumer(handle.get());
  const std::unique_ptr<rd_kafka_topic_partition_list_t,
                        FreeWith<rd_kafka_topic_partition_list_destroy>>
      list(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), start ? start->partition : -1)
      ->offset = start ? start->offset : RD_KAFKA_OFFSET_INVALID;
  if (const auto code = start ? rd_kafka_assign(handle.get(), list.get())
                              : rd_kafka_subscribe(handle.get(), list.get()))
    return error_of(code);
  return std::make_unique<Consumer>(std::move(handle), !start, std::move(handler));
}

Consumer::Consumer(Handle handle, bool commits, Handler handler)
    : handle_(std::move(handle)),
      handler_(std::move(handler)),
      thread_([this, commits](const std::stop_token& stop) { consume(stop, commits); }) {}

void Consumer::consume(const std::stop_token& stop, bool commits) {
  while (!stop.stop_requested()) {
    const std::unique_ptr<rd_kafka_message_t, FreeWith<rd_kafka_message_destroy>> message(
        rd_kafka_consumer_poll(handle_.get(), kPollMillis));
    if (!message) continue;
    if (message->err != 0) {
      telemetry::log(Level::kWarning,
                     std::string("Kafka: ") + rd_kafka_message_errstr(message.get()));
      continue;
    }
    const Incoming incoming{{static_cast<const char*>(message->key), message->key_len},
                            {static_cast<const char*>(message->payload), message->len},
                            message->partition,
                            message->offset,
                            rd_kafka_message_timestamp(message.get(), nullptr)};
    while (!handler_(incoming)) {
      if (stop.stop_requested()) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(5 * kPollMillis));
    }
    if (commits) rd_kafka_offset_store(message->rkt, message->partition, message->offset);
  }
}

}  // namespace penstock::bus::kafka
