#include "config/secrets.h"

#include <map>
#include <mutex>

#include "base/file.h"
#include "base/text.h"
#include "config/confinement.h"
#include "config/settings.h"

namespace penstock::config {
namespace {

struct Kept {
  std::mutex mutex;
  std::map<std::string, std::string> values;
  std::function<Result<std::string>(const std::string&)> find_stored;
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

void use_stored_secrets(std::function<Result<std::string>(const std::string&)> find) {
  kept().find_stored = std::move(find);
}

Result<void> each_secret(
    google::protobuf::Message& settings,
    const std::function<Result<void>(v1::Secret&, const std::string&)>& visit) {
  return each_part(settings, {}, [&](google::protobuf::Message& part, const Place& place) {
    auto* secret = dynamic_cast<v1::Secret*>(&part);
    return secret != nullptr ? visit(*secret, place.path()) : Result<void>();
  });
}

Result<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) return Error::invalid("the environment variable {} is not set", name);
  return std::string(value);
}

Result<std::string> reveal(const v1::Secret& secret, const std::string& folder) {
  if (secret.has_plain()) return secret.plain();
  if (secret.has_secret()) return kept().find_stored(secret.secret());
  if (secret.has_env()) {
    TRY(check_variable(secret.env()));
    return environment_variable(secret.env());
  }
  if (secret.has_file()) {
    TRY(check_path(resolve_path(folder, secret.file())));
    return std::string(
        without_line_end(TRY(read_file(resolve_path(folder, secret.file()), 1 << 20))));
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
