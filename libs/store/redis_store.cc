#include <algorithm>
#include <atomic>
#include <deque>

#include "base/identity.h"
#include "base/text.h"
#include "base/ticker.h"
#include "store/redis_client.h"
#include "store/store.h"

// One hash holds the items, one sorted set orders their keys, and another their expiry times. A
// value starts with its version and its expiry time, each in 19 digits.
namespace penstock::store {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kDigits = 19;
constexpr std::chrono::milliseconds kLease(3000);
constexpr std::chrono::milliseconds kRenewal(500);

// A script does not roll back, so it checks everything before it writes. Each change is four
// arguments: what to do, the key, the expected version and the value.
constexpr std::string_view kCommit = R"(
local items, keys, expiring, now = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
local none = string.rep('0', 19)
local function remove(key)
  redis.call('HDEL', items, key)
  redis.call('ZREM', keys, key)
  redis.call('ZREM', expiring, key)
end
for _, key in ipairs(redis.call('ZRANGE', expiring, 0, now, 'BYSCORE', 'LIMIT', 0, 64)) do
  remove(key)
end
for i = 2, #ARGV, 4 do
  if ARGV[i + 2] ~= '' then
    local value = redis.call('HGET', items, ARGV[i + 1])
    local expires = value and tonumber(string.sub(value, 20, 38))
    local live = value and (expires == 0 or expires > tonumber(now))
    if (live and string.sub(value, 1, 19) or none) ~= ARGV[i + 2] then return ARGV[i + 1] end
  end
end
for i = 2, #ARGV, 4 do
  local key, value = ARGV[i + 1], ARGV[i + 3]
  if ARGV[i] == 'remove' then
    remove(key)
  elseif ARGV[i] == 'put' then
    redis.call('HSET', items, key, value)
    redis.call('ZADD', keys, 0, key)
    local expires = string.sub(value, 20, 38)
    if expires == none then redis.call('ZREM', expiring, key) else redis.call('ZADD', expiring, expires, key) end
  end
end
)";
constexpr std::string_view kScan = R"(#!lua flags=no-writes
local found = {}
for _, key in ipairs(redis.call('ZRANGE', KEYS[2], unpack(ARGV))) do
  found[#found + 1] = key
  found[#found + 1] = redis.call('HGET', KEYS[1], key)
end
return found
)";
// A time of 0 releases it.
constexpr std::string_view kExtend =
    "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], ARGV[2])";

std::string digits(int64_t number) { return fmt::format("{:019}", number); }

Item item_of(std::string key, std::string_view stored) {
  const int64_t expires =
      parse_integer<int64_t>(stored.substr(std::min(kDigits, stored.size()), kDigits)).value_or(-1);
  if (expires != 0 && expires <= now_millis()) return {std::move(key)};
  return {std::move(key), std::string(stored.substr(2 * kDigits)),
          parse_integer<int64_t>(stored.substr(0, kDigits)).value_or(0)};
}

class Lease final : public Lock {
 public:
  Lease(RedisClient& client, std::string key, std::string token, Clock::time_point taken)
      : client_(client), key_(std::move(key)), token_(std::move(token)), ends_(taken + kLease) {}
  ~Lease() override { extend({}); }

  bool is_held() const override { return Clock::now() < ends_.load(); }
  void extend(std::chrono::milliseconds time) {
    const auto asked = Clock::now();
    if (!is_held()) return;
    const auto reply =
        client_.send({"EVAL", kExtend, "1", key_, token_, std::to_string(time.count())});
    if (reply && is_held()) ends_ = reply->number == 1 ? asked + time : asked;
  }

 private:
  RedisClient& client_;
  const std::string key_;
  const std::string token_;
  std::atomic<Clock::time_point> ends_;
};

class RedisStore final : public Store {
 public:
  RedisStore(net::ServerUrl url, std::optional<net::Tls> tls, const std::string& prefix)
      : client_(std::move(url), std::move(tls)), prefix_("{" + prefix + "}:") {}

  Result<Item> get(const std::string& key) override {
    return item_of(key, TRY(client_.send({"HGET", items_, key})).text.value_or(""));
  }

  Result<void> commit(std::span<const Change> changes) override {
    std::deque<std::string> texts;
    const auto keep = [&](std::string text) -> std::string_view {
      return texts.emplace_back(std::move(text));
    };
    // A full Redis must still let room be made.
    const bool only_removes = std::ranges::none_of(
        changes, [](const Change& change) { return change.value.has_value(); });
    RedisClient::Command command{
        "EVAL",
        keep((only_removes ? "#!lua flags=allow-oom" : "#!lua") + std::string(kCommit)),
        "3",
        items_,
        keys_,
        expiring_,
        keep(std::to_string(now_millis()))};
    const std::string version = digits(new_version());
    for (const Change& change : changes) {
      command.insert(
          command.end(),
          {change.only_checks ? "check"
           : change.value     ? "put"
                              : "remove",
           change.key, keep(change.expected_version ? digits(*change.expected_version) : ""),
           keep(change.value ? version + digits(change.expires_millis) + *change.value : "")});
    }
    const auto changed = TRY(client_.send(command)).text;
    return changed ? Error::conflict("{} has changed", *changed) : Result<void>();
  }

  Result<std::vector<Item>> scan(const Scan& scan) override {
    std::string from = !scan.after.empty() ? "(" + scan.after
                       : scan.descending   ? "(" + scan.prefix + '\xFF'
                                           : "[" + scan.prefix;
    const std::string to = scan.descending ? "[" + scan.prefix : "(" + scan.prefix + '\xFF';
    std::vector<Item> items;
    // Expired items may leave a page short.
    for (bool more = true; more && items.size() < scan.limit;) {
      const size_t wanted = scan.limit - items.size();
      const std::string limit = std::to_string(wanted);
      RedisClient::Command command{"EVAL", kScan,   "2",     items_, keys_, from,
                                   to,     "BYLEX", "LIMIT", "0",    limit};
      if (scan.descending) command.push_back("REV");
      const std::vector<std::string> found = TRY(client_.send(command)).list;
      for (size_t i = 0; i + 1 < found.size(); i += 2) {
        if (Item item = item_of(found[i], found[i + 1]); item.version != 0)
          items.push_back(std::move(item));
      }
      more = found.size() == 2 * wanted;
      if (more) from = "(" + found[found.size() - 2];
    }
    return items;
  }

  Result<std::shared_ptr<Lock>> lock(const std::string& name) override {
    const std::string token = std::to_string(random_number());
    const auto asked = Clock::now();
    if (!TRY(client_.send(
                 {"SET", lock_key(name), token, "NX", "PX", std::to_string(kLease.count())}))
             .text)
      return Error::conflict("{} is locked", name);
    auto lease = std::make_shared<Lease>(client_, lock_key(name), token, asked);
    const std::lock_guard guard(mutex_);
    leases_.push_back(lease);
    return lease;
  }

  Result<bool> is_locked(const std::string& name) override {
    return TRY(client_.send({"EXISTS", lock_key(name)})).number == 1;
  }

  Result<void> set_up(bool accepts_loss) {
    const std::string info = TRY(client_.send({"INFO"})).text.value_or("");
    const auto says = [&](const char* line) { return info.find(line) != std::string::npos; };
    if (!says("aof_enabled:1"))
      return Error::fatal("this Redis does not persist its writes").hint("set `appendonly yes`");
    if (!says("maxmemory_policy:noeviction"))
      return Error::fatal("this Redis may evict keys").hint("set `maxmemory-policy noeviction`");
    if (!accepts_loss) {
      const auto syncs = client_.send({"CONFIG", "GET", "appendfsync"});
      if (!syncs && syncs.error().kind() == Error::Kind::kTransient) return syncs.error();
      if (!syncs || syncs->list.size() != 2 || syncs->list[1] != "always")
        return Error::fatal("this Redis may lose its last writes in a power cut")
            .hint(
                "set `appendfsync always` and allow CONFIG GET, or add ?accept_loss=true to the "
                "URL");
    }
    const std::string key = prefix_ + "format";
    TRY(client_.send({"SET", key, std::to_string(kFormatVersion), "NX"}));
    if (parse_integer<int>(TRY(client_.send({"GET", key})).text.value_or("")) > kFormatVersion)
      return Error::fatal("the state in Redis was written by a later version of Penstock");
    return {};
  }

 private:
  std::string lock_key(const std::string& name) const { return prefix_ + "lock:" + name; }

  void renew_leases() {
    std::unique_lock guard(mutex_);
    std::erase_if(leases_, [](const auto& lease) { return lease.expired(); });
    const auto leases = leases_;
    guard.unlock();
    for (const auto& each : leases) {
      if (const auto lease = each.lock()) lease->extend(kLease);
    }
  }

  RedisClient client_;
  const std::string prefix_;  // The braces keep all keys on one node.
  const std::string items_ = prefix_ + "items";
  const std::string keys_ = prefix_ + "keys";
  const std::string expiring_ = prefix_ + "expiring";
  std::mutex mutex_;
  std::vector<std::weak_ptr<Lease>> leases_;
  Ticker renewer_{kRenewal, [this] { renew_leases(); }};
};

}  // namespace

Result<std::unique_ptr<Store>> open_redis_store(const RedisSettings& settings) {
  auto url = net::ServerUrl::parse(settings.url, 6379, {"ca", "cert", "key", "accept_loss"});
  if (!url || url->host.empty() || (url->scheme != "redis" && url->scheme != "rediss"))
    return Error::invalid("the Redis URL is not like redis://:password@host:6379")
        .hint("after a ? may come ca=FILE, cert=FILE, key=FILE and accept_loss=true");
  std::optional<net::Tls> tls;
  if (url->scheme == "rediss")
    tls =
        TRY(net::Tls::for_client({url->options["cert"], url->options["key"], url->options["ca"]}));
  if (!tls && !net::is_this_machine(url->host) && !settings.allows_plaintext)
    return Error::invalid("Redis on another machine needs TLS")
        .hint("use rediss://, or --allow-plaintext");
  auto store = std::make_unique<RedisStore>(*url, std::move(tls), settings.prefix);
  TRY(store->set_up(url->options["accept_loss"] == "true"));
  return store;
}

}  // namespace penstock::store
