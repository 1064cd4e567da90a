#include "config/secrets.h"

#include <map>
#include <mutex>

#include "base/file.h"

namespace penstock::config {
namespace {

struct Kept {
  std::mutex mutex;
  std::map<std::string, std::string> values;
};

Kept& kept() {
  static Kept all;
  return all;
}

}  // namespace

v1::Secret keep_secret(const std::string& given_at, std::string value) {
  const std::lock_guard lock(kept().mutex);
  kept().values[given_at] = std::move(value);
  v1::Secret secret;
  secret.set_given_at(given_at);
  return secret;
}

Result<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) return Error::invalid("the environment variable {} is not set", name);
  return std::string(value);
}

Result<std::string> reveal(const v1::Secret& secret, const std::string& folder) {
  if (secret.has_env()) return environment_variable(secret.env());
  if (secret.has_file()) {
    std::string value = TRY(read_file(resolve_path(folder, secret.file()), 1 << 20));
    if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
    return value;
  }
  if (!secret.has_given_at()) return Error::invalid("a value is required");
  const std::lock_guard lock(kept().mutex);
  const auto found = kept().values.find(secret.given_at());
  if (found == kept().values.end()) {
    return Error::invalid("{} is a secret, so it was not stored", secret.given_at())
        .hint("name the connection's file with --connection");
  }
  return found->second;
}

}  // namespace penstock::config
