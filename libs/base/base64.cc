#include "base/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cstdint>

#include "base/text.h"

namespace penstock {

std::string base64_encode(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');  // OpenSSL also writes the final NUL.
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()),
                  reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  std::string plain;
  for (const char c : text.substr(0, text.find_last_not_of("=\r\n") + 1)) {
    if (c == '\r' || c == '\n') continue;
    if (!is_letter(c) && !is_digit(c) && !is_one_of(c, "+/-_")) return std::nullopt;
    plain += c == '-' ? '+' : c == '_' ? '/' : c;
  }
  if (plain.size() % 4 == 1) return std::nullopt;
  const size_t size = plain.size() * 3 / 4;
  plain.resize((plain.size() + 3) / 4 * 4, 'A');
  std::string bytes(plain.size() / 4 * 3, '\0');
  EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()),
                  reinterpret_cast<const uint8_t*>(plain.data()), static_cast<int>(plain.size()));
  bytes.resize(size);
  return bytes;
}

}  // namespace penstock
