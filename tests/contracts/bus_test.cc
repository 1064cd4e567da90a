#include "bus/bus.h"

#include <condition_variable>
#include <mutex>
#include <set>

#include "servers.h"

namespace penstock::bus {
namespace {

using testing::must;

class Collector {
 public:
  Bus::Handler handler() {
    return [this](const v1::Envelope& envelope) {
      const std::lock_guard lock(mutex_);
      by_epoch_[envelope.epoch()] = envelope;
      arrived_.notify_all();
    };
  }
  // The time only ends a hang.
  std::map<int, v1::Envelope> await(size_t count) {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, std::chrono::minutes(1), [&] { return by_epoch_.size() >= count; });
    return by_epoch_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<int, v1::Envelope> by_epoch_;
};

class BusContract : public ::testing::TestWithParam<bool> {
 protected:
  // Another process's end of the same bus.
  std::shared_ptr<Bus> join() const {
    if (!GetParam()) return local_;
    return must(open_kafka_bus({.brokers = testing::server_named_by("PENSTOCK_TEST_KAFKA"),
                                .prefix = prefix_,
                                .partitions = 2},
                               *blobs_));
  }
  static v1::Envelope numbered(int number) {
    v1::Envelope envelope;
    envelope.set_run("run");
    envelope.set_epoch(number);
    return envelope;
  }

  const testing::TemporaryFolder folder_;
  const std::unique_ptr<blobs::Blobs> blobs_ = blobs::make_folder_blobs(folder_.path());
  const std::string prefix_ = new_id();
  const std::shared_ptr<Bus> local_ = make_local_bus();
  const std::shared_ptr<Bus> one_ = join();
  const std::shared_ptr<Bus> other_ = join();
};

TEST_P(BusContract, EverySubscriberGetsEachEvent) {
  std::array<Collector, 3> heard;
  const std::array subscriptions{one_->subscribe(Topic::kEvent, heard[0].handler()),
                                 one_->subscribe(Topic::kEvent, heard[1].handler()),
                                 other_->subscribe(Topic::kEvent, heard[2].handler())};
  for (int number = 0; number < 20; ++number) {
    v1::Envelope envelope = numbered(number);
    envelope.mutable_event()->set_stop(true);
    one_->publish(envelope);
  }
  for (Collector& each : heard) EXPECT_EQ(each.await(20).size(), 20);
}

TEST_P(BusContract, ChunksOfAnySizeArriveWhole) {
  Collector got;
  const std::array subscriptions{one_->subscribe(Topic::kChunk, got.handler()),
                                 other_->subscribe(Topic::kChunk, got.handler())};
  std::vector<std::string> sent;
  for (const size_t size : {0, 1, 5000, 899'000, 1'100'000, 5'000'000}) {
    v1::Envelope envelope = numbered(static_cast<int>(sent.size()));
    std::string& data = sent.emplace_back();
    while (data.size() < size) data += random_bytes(std::min<size_t>(size - data.size(), 256));
    envelope.mutable_chunk()->set_data(data);
    one_->publish(envelope);
  }
  const auto arrived = got.await(sent.size());
  ASSERT_EQ(arrived.size(), sent.size());
  for (const auto& [number, envelope] : arrived)
    EXPECT_TRUE(envelope.chunk().data() == sent[number]) << number;
}

TEST_P(BusContract, ABatchReachesTheAddressThatItBears) {
  Collector got;
  const auto subscription = other_->subscribe(Topic::kBatch, got.handler());
  for (int number = 0; number < 10; ++number) {
    v1::Envelope envelope = numbered(number);
    envelope.set_loader(other_->address());
    envelope.mutable_batch()->set_read(number);
    one_->publish(envelope);
  }
  EXPECT_EQ(got.await(10).size(), 10);
}

TEST_P(BusContract, AnEndedSubscriptionHearsNoMore) {
  Collector gone;
  Collector staying;
  (void)one_->subscribe(Topic::kEvent, gone.handler());
  const auto subscription = one_->subscribe(Topic::kEvent, staying.handler());
  v1::Envelope envelope = numbered(1);
  envelope.mutable_event()->set_stop(true);
  other_->publish(envelope);
  EXPECT_EQ(staying.await(1).size(), 1);
  EXPECT_TRUE(gone.await(0).empty());
}

INSTANTIATE_TEST_SUITE_P(Local, BusContract, ::testing::Values(false));
INSTANTIATE_TEST_SUITE_P(Cluster, BusContract, ::testing::Values(true));

}  // namespace
}  // namespace penstock::bus
