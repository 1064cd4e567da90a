#include "penstock/engine.h"

#include <pwd.h>
#include <unistd.h>

#include "config/secrets.h"
#include "penstock/client.h"
#include "penstock/online.h"

namespace penstock::cli {
namespace {

runtime::Vault vault_in(store::Store& store, const server::Settings& settings) {
  const bool is_own = settings.secret_key_file.empty();
  return {store, is_own ? settings.state + "/secret.key" : settings.secret_key_file, is_own};
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

v1::Token local_user() {
  const passwd* user = getpwuid(geteuid());
  v1::Token token;
  token.set_owner("local user " +
                  (user != nullptr ? valid_utf8(user->pw_name) : std::to_string(geteuid())));
  token.set_role(v1::ADMIN);
  return token;
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::open(const server::Settings& settings, bool is_server) {
  auto store = TRY(store::open_sqlite_store(settings.state));
  TRY(vault_in(*store, settings).check_keys());
  return std::make_unique<Engine>(std::move(store), settings, is_server);
}

Engine::Engine(std::unique_ptr<store::Store> store, const server::Settings& settings,
               bool is_server)
    : bus_(bus::make_local_bus()),
      store_(std::move(store)),
      blobs_(blobs::make_folder_blobs(settings.state + "/blobs")),
      vault_(vault_in(*store_, settings)),
      context_{*bus_, *store_, *blobs_, jobs_, server::tuning_of(settings.tuning), is_server} {
  scheduler_.offer(methods_);
}

Result<void> Engine::call(const api::Message& request, const api::Emit& emit) {
  static const v1::Token user = local_user();
  if (!methods_.all().contains(&api::method_of(*request.GetDescriptor())))
    return Error::invalid("this command needs --server");
  return gate_.invoke(request, {user, is_cancelled}, emit);
}

Result<void> check_state_exists(const Options& options) {
  if (exists(options.settings.state)) return {};
  return Error::invalid("there is no state folder {}, so no runs", options.settings.state)
      .hint("--state names another, and --server a server");
}

Result<std::unique_ptr<api::Channel>> open_api(const Options& options, bool creates) {
  if (!options.server.empty())
    return TRY(go_online())
        .connect({options.server, options.token, options.settings.tls,
                  options.settings.allows_plaintext});
  if (!creates) TRY(check_state_exists(options));
  return TRY(Engine::open(options.settings));
}

void use_secrets_of(const server::Settings& settings) {
  config::use_stored_secrets([settings](const std::string& name) -> Result<std::string> {
    if (!exists(settings.state))
      return Error::invalid("there is no state folder {} to hold the secret {}", settings.state,
                            cite(name));
    return vault_in(*TRY(store::open_sqlite_store(settings.state)), settings).reveal(name);
  });
}

}  // namespace penstock::cli
