#include "penstock/online.h"

#include "config/secrets.h"
#include "penstock/apply.h"
#include "penstock/engine.h"
#include "server/host.h"
#include "telemetry/log.h"

namespace penstock::cli {
namespace {

Result<Exit> serve(const Options& options) {
  server::Settings settings = options.settings;
  if (settings.roots.empty()) settings.roots = {"."};
  std::vector<config::ConnectionFile> files = TRY(load_for_apply(options.files));
  // Whoever starts the server vouches for its files.
  const auto allow = [&](const v1::Secret& secret, const std::string& /*path*/) {
    if (secret.has_env()) settings.variables.push_back(secret.env());
    return Result<void>();
  };
  for (config::ConnectionFile& file : files) {
    TRY(config::each_secret(file.connection, allow));
    for (v1::System& system : file.systems) TRY(config::each_secret(system, allow));
  }
  // They may hold passwords, and what they say is trusted at the next start.
  std::vector<std::string> names;
  for (const std::string& path : options.files)
    std::ranges::copy(files_under(path), std::back_inserter(names));
  TRY(server::become_server("penstock", settings, names));
  const auto engine = TRY(Engine::open(settings, true));
  TRY(server::ensure_first_token(engine->context().store, settings.state));
  TRY(apply_files(*engine, files, options,
                  [](bool is_warning, const std::string& words, const api::Message* /*reply*/) {
                    telemetry::log(
                        is_warning ? telemetry::Level::kWarning : telemetry::Level::kInfo, words);
                  }));
  TRY(server::serve(settings, engine->context(), engine->services(), engine->methods()));
  return Exit::kDone;
}

}  // namespace

Result<Online> go_online() { return Online{api::open_grpc_channel, serve}; }

}  // namespace penstock::cli
