#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace penstock {

// From the system's secure generator.
uint64_t random_number();
std::string random_bytes(size_t count);

// In hexadecimal.
std::string sha256(std::string_view bytes);

// 128 bits in hexadecimal, stable across versions. It detects change, not forgery.
std::string fingerprint(std::string_view bytes);

// Likewise, in 64 bits.
uint64_t hash_bytes(std::string_view bytes);

// Milliseconds since 1970.
int64_t now_millis();
constexpr int64_t kMillisPerDay = 86'400'000;

// Twelve letters and digits that sort by time, and in this process by order of calling.
std::string new_id();

}  // namespace penstock
