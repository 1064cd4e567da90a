#include "runtime/vault.h"

#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "penstock/v1/state.pb.h"

namespace penstock::runtime {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr size_t kNonceBytes = 12;
constexpr int kTagBytes = 16;

std::string id_of(const std::string& key) { return sha256(key).substr(0, 8); }
const uint8_t* bytes_of(const std::string& text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

// Encrypting fills in the tag. Decrypting gives nothing unless the tag fits.
std::optional<std::string> crypt(bool encrypts, const std::string& key, const std::string& item_key,
                                 const std::string& text, v1::SealedSecret& sealed) {
  const std::unique_ptr<EVP_CIPHER_CTX, FreeWith<EVP_CIPHER_CTX_free>> owner(EVP_CIPHER_CTX_new());
  EVP_CIPHER_CTX* cipher = owner.get();
  std::string out(text.size(), '\0');
  auto* to = reinterpret_cast<uint8_t*>(out.data());
  sealed.mutable_nonce()->resize(kNonceBytes);
  sealed.mutable_tag()->resize(kTagBytes);
  char* tag = sealed.mutable_tag()->data();
  int size = 0;
  const bool worked =
      EVP_CipherInit(cipher, EVP_aes_256_gcm(), bytes_of(key), bytes_of(sealed.nonce()),
                     encrypts ? 1 : 0) == 1 &&
      EVP_CipherUpdate(cipher, nullptr, &size, bytes_of(item_key),
                       static_cast<int>(item_key.size())) == 1 &&
      EVP_CipherUpdate(cipher, to, &size, bytes_of(text), static_cast<int>(text.size())) == 1 &&
      (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag) == 1) &&
      EVP_CipherFinal_ex(cipher, to, &size) == 1 &&
      (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
  return worked ? std::optional(out) : std::nullopt;
}

}  // namespace

Result<std::vector<std::string>> Vault::read_keys() const {
  constexpr const char* kHint = "`openssl rand -base64 32` makes a key";
  if (key_file_.empty())
    return Error::fatal("stored secrets need --secret-key-file on every service").hint(kHint);
  const std::string content = TRY(read_file(key_file_, 1 << 20));
  std::vector<std::string> keys;
  int number = 0;
  for (std::string_view rest = content; !rest.empty();) {
    const std::string_view line = trim(take_until(rest, '\n'));
    ++number;
    if (line.empty()) continue;
    if (keys.emplace_back(base64_decode(line).value_or("")).size() != kKeyBytes)
      return Error::fatal("{}:{}: this is not 32 bytes in base64", key_file_, number).hint(kHint);
  }
  if (keys.empty()) return Error::fatal("{} holds no key", key_file_).hint(kHint);
  return keys;
}

Result<void> Vault::check_keys() const {
  if (!key_file_.empty() && !makes_key_) TRY(read_keys());
  return {};
}

Result<store::Change> Vault::seal(const std::string& name, const std::string& value) const {
  if (makes_key_ && access(key_file_.c_str(), F_OK) != 0)
    TRY(create_private_file(key_file_, base64_encode(random_bytes(kKeyBytes)) + "\n"));
  const std::string key = TRY(read_keys()).front();
  v1::SealedSecret sealed;
  sealed.set_key_id(id_of(key));
  sealed.set_nonce(random_bytes(kNonceBytes));
  sealed.set_changed_millis(now_millis());
  sealed.set_cipher_text(crypt(true, key, kPrefix + name, value, sealed).value());
  return store::Change{kPrefix + name, sealed.SerializeAsString()};
}

Result<std::string> Vault::open(const store::Item& item) const {
  const std::string name = cite(item.key.substr(std::string_view(kPrefix).size()));
  if (item.version == 0)
    return Error::invalid("there is no stored secret {}", name)
        .hint("`penstock secrets put NAME` stores one");
  auto sealed = TRY(decode<v1::SealedSecret>(item));
  const std::vector<std::string> keys = TRY(read_keys());
  const auto key = std::ranges::find(keys, sealed.key_id(), id_of);
  if (key == keys.end())
    return Error::fatal("the secret {} needs the key {}, which {} lacks", name, sealed.key_id(),
                        key_file_);
  const auto value = crypt(false, *key, item.key, sealed.cipher_text(), sealed);
  if (!value) return Error::fatal("the secret {} is damaged", name);
  return *value;
}

Result<std::string> Vault::reveal(const std::string& name) const {
  return open(TRY(store_.get(kPrefix + name)));
}

Result<int64_t> Vault::rotate() const {
  int64_t count = 0;
  TRY(each_page(store_, {kPrefix}, [&](std::vector<store::Item>& items) -> Result<bool> {
    const std::string newest = id_of(TRY(read_keys()).front());
    std::vector<store::Change> changes;
    for (const store::Item& item : items) {
      if (TRY(decode<v1::SealedSecret>(item)).key_id() == newest) continue;
      changes
          .emplace_back(
              TRY(seal(item.key.substr(std::string_view(kPrefix).size()), TRY(open(item)))))
          .expected_version = item.version;
    }
    TRY(store_.commit(changes));
    count += std::ssize(changes);
    return true;
  }));
  return count;
}

}  // namespace penstock::runtime
