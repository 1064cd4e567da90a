// Only the direct interface can copy a keyed state without allocating, which triples the speed.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <simdjson.h>

#include "base/base64.h"
#include "script/library/library.h"
#include "script/values/strings.h"

namespace penstock::script {
namespace {

using enum Kind;
using std::string_view;
using Bytes = Is<kBytes>;

// Bytes, or a text as UTF-8.
struct Data {
  string_view bytes;
};
// The same, or a secret.
struct Key {
  string_view bytes;
};

template <class State, auto kStart, auto kAdd, auto kFinish, size_t kSize>
class Hmac {
 public:
  static Bytes sign(Machine& m, Key key, Data message) {
    if (key.bytes.empty()) fail("the key is empty");
    thread_local Hmac latest;
    if (!same_bytes(latest.key_, key.bytes)) latest.set_key(key.bytes);
    char* code = m.arena.allocate(kSize);
    finish(latest.inner_, message.bytes, code);
    finish(latest.outer_, {code, kSize}, code);
    return Value::of_bytes({code, kSize});
  }

 private:
  static void finish(State state, string_view rest, char* digest) {
    kAdd(&state, rest.data(), rest.size());
    kFinish(reinterpret_cast<unsigned char*>(digest), &state);
  }

  void set_key(string_view key) {
    key_ = key;
    std::array<char, 64> block{};
    kStart(&inner_);
    outer_ = inner_;
    if (key.size() > block.size()) {
      finish(inner_, key, block.data());
    } else {
      copy_bytes(block.data(), key);
    }
    for (char& byte : block) byte ^= 0x36;
    kAdd(&inner_, block.data(), block.size());
    for (char& byte : block) byte ^= 0x36 ^ 0x5C;
    kAdd(&outer_, block.data(), block.size());
  }

  std::string key_;
  State inner_;
  State outer_;
};

using Signer = Bytes (*)(Machine&, Key, Data);
struct Flavor {
  string_view name;
  const char* shortcut;
  Signer sign;
};
constexpr std::array<Flavor, 3> kFlavors{{
    {"HmacMD5", "encodeMacMd5",
     Hmac<MD5_CTX, MD5_Init, MD5_Update, MD5_Final, MD5_DIGEST_LENGTH>::sign},
    {"HmacSHA1", "encodeMacSha1",
     Hmac<SHA_CTX, SHA1_Init, SHA1_Update, SHA1_Final, SHA_DIGEST_LENGTH>::sign},
    {"HmacSHA256", "encodeMacSha256",
     Hmac<SHA256_CTX, SHA256_Init, SHA256_Update, SHA256_Final, SHA256_DIGEST_LENGTH>::sign},
}};

Text to_hex(Machine& m, string_view bytes) {
  static constexpr auto kPairs = [] {
    std::array<std::array<char, 2>, 256> pairs{};
    for (size_t i = 0; i < pairs.size(); ++i)
      pairs[i] = {"0123456789abcdef"[i / 16], "0123456789abcdef"[i % 16]};
    return pairs;
  }();
  char* hex = m.arena.allocate(bytes.size() * 2);
  for (size_t i = 0; i < bytes.size(); ++i)
    std::memcpy(hex + 2 * i, kPairs[static_cast<uint8_t>(bytes[i])].data(), 2);
  return Value::of_text({hex, bytes.size() * 2}, true);
}

Bytes from_hex(Machine& m, string_view hex) {
  char* bytes = m.arena.allocate(hex.size() / 2);
  for (size_t i = 0; i < hex.size(); i += 2) {
    const auto byte = parse_integer<uint8_t>(hex.substr(i, 2), 16);
    if (!byte || i + 1 == hex.size()) fail("{} is not pairs of hexadecimal digits", cite(hex));
    bytes[i / 2] = static_cast<char>(*byte);
  }
  return Value::of_bytes({bytes, hex.size() / 2});
}

}  // namespace

template <>
struct Binding<Data> : Takes<kinds(kText, kBytes)> {
  static Data from(Machine& m, Value value) {
    m.spend(4 + value.extra() / 8);
    return {value.is(kText) ? without_lone_surrogates(m, value) : value.text()};
  }
};
template <>
struct Binding<Key> : Takes<kinds(kText, kBytes, kSecret)> {
  static Key from(Machine& m, Value value) { return {Binding<Data>::from(m, value).bytes}; }
};
template <>
struct Binding<Signer> : Takes<kinds(kText)> {
  static Signer from(Machine& /*m*/, Value name) {
    for (const Flavor& flavor : kFlavors) {
      if (flavor.name == name.text()) return flavor.sign;
    }
    fail(
        "{} is not a MAC algorithm that is supported by this function. You may use \"HmacMD5\", "
        "\"HmacSHA1\" and "
        "\"HmacSHA256\" as the first parameter to this function to select a supported algorithm.",
        name.text());
  }
};

void add_crypto(Library& library) {
  library.add("encodeMac",
              [](Machine& m, Signer sign, Key key, Data message) { return sign(m, key, message); });
  for (const Flavor& flavor : kFlavors) {
    library.add(flavor.shortcut, [sign = flavor.sign](Machine& m, Key key, Data message) {
      return sign(m, key, message);
    });
  }
  for (const char* name : {"md5", "sha1", "sha256", "sha512"}) {
    library.add(name, [name](Machine& m, Data data) -> Bytes {
      m.spend(50);
      char* digest = m.arena.allocate(EVP_MAX_MD_SIZE);
      size_t size = 0;
      if (EVP_Q_digest(nullptr, name, nullptr, data.bytes.data(), data.bytes.size(),
                       reinterpret_cast<unsigned char*>(digest), &size) == 0) {
        fail("this system does not offer {}", name);
      }
      return Value::of_bytes({digest, size});
    });
  }
  library.add("byte2hex", [](Machine& m, Bytes data) { return to_hex(m, data.text()); });
  library.add("hex2byte", [](Machine& m, string_view hex) { return from_hex(m, hex); });
  library.add("byte2base64",
              [](Machine& m, Data data) -> Text { return m.text(base64_encode(data.bytes)); });
  library.add("base64byte", [](Machine& m, string_view text) -> Bytes {
    const auto bytes = base64_decode(text);
    if (!bytes) fail("{} is not base64", cite(text));
    return Value::of_bytes(m.arena.copy(*bytes));
  });
  library.add("byte2str", [](Machine& m, Bytes data) -> Text {
    m.spend_on_bytes(data.extra());
    if (!simdjson::validate_utf8(data.text())) fail("the bytes are not UTF-8");
    return Value::of_text(data.text());
  });
}

}  // namespace penstock::script
