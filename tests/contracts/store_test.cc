#include "store/store.h"

#include <thread>

#include "servers.h"

namespace penstock::store {
namespace {

using testing::must;
using Keys = std::vector<std::string>;

class StoreContract : public ::testing::TestWithParam<bool> {
 protected:
  std::unique_ptr<Store> open() const {
    return must(GetParam()
                    ? open_redis_store({testing::server_named_by("PENSTOCK_TEST_REDIS"), prefix_})
                    : open_sqlite_store(folder_.path()));
  }
  Result<void> commit(const std::vector<Change>& changes) const { return store_->commit(changes); }
  Item get(const std::string& key) const { return must(store_->get(key)); }
  Keys keys(const Scan& scan) const {
    Keys found;
    for (const Item& item : must(store_->scan(scan))) found.push_back(item.key);
    return found;
  }

  const testing::TemporaryFolder folder_;
  const std::string prefix_ = new_id();
  const std::unique_ptr<Store> store_ = open();
};

TEST_P(StoreContract, KeepsBytesAsTheyAre) {
  const std::string odd("a\0\r\n\xFE b", 7);
  const std::string large(5 << 20, 'x');
  must(commit({{odd, odd}, {"empty", ""}, {"large", large}}));
  EXPECT_EQ(must(open()->get(odd)).value, odd);
  EXPECT_NE(get("empty").version, 0);
  EXPECT_TRUE(get("large").value == large);
  EXPECT_EQ(get("absent").version, 0);
  EXPECT_EQ(get("absent").key, "absent");
}

TEST_P(StoreContract, AVersionIsNeverUsedAgain) {
  must(commit({{"k", "v"}}));
  const Item first = get("k");
  must(commit({{"k"}}));
  must(commit({{"k", "v", 0}}));
  EXPECT_FALSE(commit({{"k", "w", first.version}}));
}

TEST_P(StoreContract, AConflictChangesNothing) {
  must(commit({{"a", "1"}, {"b", "1"}}));
  const Result<void> refused = commit({{"a"}, {"c", "2"}, {"b", "2", 0}});
  ASSERT_FALSE(refused);
  EXPECT_EQ(refused.error().kind(), Error::Kind::kConflict);
  EXPECT_EQ(keys({}), (Keys{"a", "b"}));
  EXPECT_EQ(get("b").value, "1");
}

TEST_P(StoreContract, ACheckLeavesItsItemAlone) {
  must(commit({{"fence", "1"}}));
  const Item fence = get("fence");
  must(commit({Change::check(fence), {"a", "1"}}));
  EXPECT_EQ(get("fence").version, fence.version);
  must(commit({{"fence", "2"}}));
  EXPECT_FALSE(commit({Change::check(fence), {"b", "1"}}));
  EXPECT_EQ(keys({}), (Keys{"a", "fence"}));
}

TEST_P(StoreContract, ScansInOrderOfBytes) {
  must(commit({{"p/b", ""}, {"p/\xC3\xA9", ""}, {"p/B", ""}, {"p/", ""}, {"p0", ""}, {"p", ""}}));
  EXPECT_EQ(keys({"p/"}), (Keys{"p/", "p/B", "p/b", "p/\xC3\xA9"}));
  EXPECT_EQ(keys({"p/", "p/B", 1}), Keys{"p/b"});
  EXPECT_EQ(keys({"p/", "", 2, true}), (Keys{"p/\xC3\xA9", "p/b"}));
  EXPECT_EQ(keys({"p/", "p/b", 9, true}), (Keys{"p/B", "p/"}));
}

TEST_P(StoreContract, AnExpiredItemIsAbsent) {
  must(commit({{"a", "", {}, now_millis() - 1},
               {"b", "", {}, 1},
               {"c", "", {}, now_millis() + kMillisPerDay}}));
  EXPECT_EQ(get("a").version, 0);
  EXPECT_EQ(keys({.limit = 1}), Keys{"c"});
  must(commit({{"a", "again", 0}}));
  must(commit({{"d", ""}}));
  EXPECT_EQ(keys({}), (Keys{"a", "c", "d"}));
}

TEST_P(StoreContract, RivalsLoseNoIncrement) {
  const auto add_fifty = [&] {
    const auto own = open();
    for (int added = 0; added < 50;) {
      const Item item = must(own->get("n"));
      if (own->commit(std::array{Change{"n", item.value + "+", item.version}})) ++added;
    }
  };
  {
    const std::jthread one(add_fifty);
    const std::jthread other(add_fifty);
  }
  EXPECT_EQ(get("n").value.size(), 100);
}

TEST_P(StoreContract, ALockHasOneHolder) {
  const auto other = open();
  auto lock = must(store_->lock("x"));
  EXPECT_TRUE(lock->is_held());
  EXPECT_TRUE(must(other->is_locked("x")));
  EXPECT_EQ(other->lock("x").error().kind(), Error::Kind::kConflict);
  EXPECT_FALSE(store_->lock("x"));
  EXPECT_TRUE(other->lock("y"));
  lock.reset();
  EXPECT_FALSE(must(other->is_locked("x")));
  EXPECT_TRUE(other->lock("x"));
}

INSTANTIATE_TEST_SUITE_P(Local, StoreContract, ::testing::Values(false));
INSTANTIATE_TEST_SUITE_P(Cluster, StoreContract, ::testing::Values(true));

}  // namespace
}  // namespace penstock::store
