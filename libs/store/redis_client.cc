#include "store/redis_client.h"

#include <hiredis/hiredis.h>

#include <algorithm>
#include <array>

// hiredis is only the codec here, as Debian 12's has no TLS.
namespace penstock::store {
namespace {

constexpr std::chrono::seconds kPatience(5);
constexpr size_t kMostIdle = 16;

Error refusal(std::string_view words) {
  const bool passes = std::ranges::any_of(
      std::array{"LOADING", "BUSY", "READONLY", "OOM", "MISCONF", "MASTERDOWN", "ERR max number"},
      [&](const char* start) { return words.starts_with(start); });
  return {passes ? Error::Kind::kTransient : Error::Kind::kFatal, std::string(words)};
}

Result<RedisClient::Reply> exchange(net::Stream& stream, const RedisClient::Command& command) {
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.empty() ? "" : word.data());
    sizes.push_back(word.size());
  }
  char* encoded = nullptr;
  const auto size =
      redisFormatCommandArgv(&encoded, static_cast<int>(words.size()), words.data(), sizes.data());
  const std::unique_ptr<char, FreeWith<redisFreeCommand>> request(encoded);
  if (size < 0) return Error::fatal("the command is too large");
  stream.allow(kPatience);
  TRY(stream.write({encoded, static_cast<size_t>(size)}));

  const std::unique_ptr<redisReader, FreeWith<redisReaderFree>> reader(redisReaderCreate());
  void* parsed = nullptr;
  for (std::array<char, 64 << 10> buffer; parsed == nullptr;) {
    const size_t got = TRY(stream.read(buffer.data(), buffer.size()));
    if (got == 0) return Error::transient("the connection was closed");
    redisReaderFeed(reader.get(), buffer.data(), got);
    if (redisReaderGetReply(reader.get(), &parsed) != REDIS_OK)
      return Error::fatal("this is no Redis server, or one that wants rediss://");
  }
  const std::unique_ptr<redisReply, FreeWith<freeReplyObject>> answer(
      static_cast<redisReply*>(parsed));
  if (answer->type == REDIS_REPLY_ERROR) return refusal({answer->str, answer->len});
  RedisClient::Reply reply{.number = answer->integer};
  if (answer->str != nullptr) reply.text.emplace(answer->str, answer->len);
  for (size_t i = 0; i < answer->elements; ++i)
    reply.list.emplace_back(answer->element[i]->str != nullptr ? answer->element[i]->str : "",
                            answer->element[i]->len);
  return reply;
}

}  // namespace

Result<net::Stream> RedisClient::connection() {
  for (const std::lock_guard lock(mutex_); !idle_.empty();) {
    net::Stream stream = std::move(idle_.back());
    idle_.pop_back();
    if (!stream.has_hung_up()) return stream;
  }
  net::Stream stream = TRY(net::Stream::connect({url_.host, url_.port}, tls_, kPatience));
  if (!url_.password.empty())
    TRY(exchange(stream, {"AUTH", url_.user.empty() ? std::string_view("default") : url_.user,
                          url_.password}));
  if (!url_.path.empty()) TRY(exchange(stream, {"SELECT", url_.path}));
  return stream;
}

Result<RedisClient::Reply> RedisClient::send(const Command& command) {
  net::Stream stream = TRY_WITHIN(connection(), "Redis at {}:{}", url_.host, url_.port);
  Reply reply = TRY_WITHIN(exchange(stream, command), "Redis at {}:{}", url_.host, url_.port);
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMostIdle) idle_.push_back(std::move(stream));
  return reply;
}

}  // namespace penstock::store
