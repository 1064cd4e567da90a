#include "base/identity.h"

#include <openssl/sha.h>
#include <sys/random.h>
#include <xxhash.h>

#include <chrono>
#include <mutex>

#include "base/result.h"
#include "base/text.h"

namespace penstock {

uint64_t random_number() {
  uint64_t number = 0;
  PENSTOCK_CHECK(getrandom(&number, sizeof number, 0) == sizeof number);
  return number;
}

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  PENSTOCK_CHECK(getrandom(bytes.data(), count, 0) == std::ssize(bytes));
  return bytes;
}

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(),
         reinterpret_cast<uint8_t*>(digest.data()));
  return to_hex(digest);
}

std::string new_id() {
  constexpr std::string_view kDigits = "0123456789abcdefghjkmnpqrstvwxyz";
  static std::mutex mutex;
  static uint64_t latest = 0;
  const std::lock_guard lock(mutex);
  uint64_t number = latest =
      std::max(latest + 1, static_cast<uint64_t>(now_millis()) << 15 | (random_number() & 0x7FFF));
  std::string id(12, '0');
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit, number >>= 5)
    *digit = kDigits[number & 31];
  return id;
}

std::string fingerprint(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

int64_t now_millis() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_1970).count();
}

}  // namespace penstock
