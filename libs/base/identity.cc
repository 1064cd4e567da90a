#include "base/identity.h"

#include <sys/random.h>
#include <xxhash.h>

#include <chrono>

#include "base/result.h"

namespace penstock {

uint64_t random_number() {
  uint64_t number = 0;
  PENSTOCK_CHECK(getrandom(&number, sizeof number, 0) == sizeof number);
  return number;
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
