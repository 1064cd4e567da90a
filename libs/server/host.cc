#include "server/host.h"

#include <unistd.h>

#include <csignal>

#include "api/http_gateway.h"
#include "base/text.h"
#include "config/confinement.h"
#include "rpc/grpc_server.h"
#include "server/control.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace penstock::server {
namespace {

using std::chrono::milliseconds;
using telemetry::Level;

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

void answer(const Settings& settings, const Control& control, api::Gate& gate,
            net::Exchange& exchange) {
  const std::string_view path = exchange.target().substr(0, exchange.target().find('?'));
  if (path == "/healthz") return exchange.reply(200, "text/plain", "ok\n");
  if (path == "/readyz") {
    // The reason may name other machines, so it is kept for GetStatus.
    const bool is_ready = control.problem().empty();
    return exchange.reply(is_ready ? 200 : 503, "text/plain", is_ready ? "ok\n" : "not ready\n");
  }
  if (path == "/metrics") {
    control.record_backlogs();
    return exchange.reply(200, "text/plain; version=0.0.4", telemetry::render_metrics());
  }
  if (!settings.tls.authority.empty() && !exchange.stream().peer_is_certified())
    return api::refuse_http(
        exchange, Error::of(Error::Kind::kUnauthenticated, "the call needs a client certificate"));
  api::answer_http(gate, exchange);
}

// A thread may be stuck in a call to a target. Ending without it is as safe as any kill.
void end_soon() {
  std::signal(SIGALRM, [](int /*signal*/) { _exit(0); });
  alarm(4);
}

}  // namespace

Result<void> become_server(const std::string& name, const Settings& settings,
                           std::vector<std::string> private_paths) {
  const sigset_t signals = ending_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  telemetry::start_log(name);
  telemetry::start_metrics();
  TRY(telemetry::set_log_level(settings.log_level));
  TRY(net::Tls::for_server(settings.tls));
  if (settings.tls.certificate.empty() && !settings.tls.authority.empty())
    return Error::invalid("--tls-client-ca needs --tls-cert and --tls-key");
  for (const std::string& address : {settings.listen, settings.grpc}) {
    if (!net::is_this_machine(TRY(net::Address::parse(address)).host) &&
        settings.tls.certificate.empty() && !settings.allows_plaintext)
      return Error::invalid("other machines can reach {}, so it needs TLS", address)
          .hint("give --tls-cert and --tls-key, or --allow-plaintext");
  }
  private_paths.insert(private_paths.end(),
                       {settings.state, settings.secret_key_file, settings.tls.key});
  return config::confine({settings.roots, std::move(private_paths), settings.variables});
}

bool wait_for_signal(milliseconds time) {
  const sigset_t signals = ending_signals();
  const timespec limit{time.count() / 1000, time.count() % 1000 * 1'000'000};
  return sigtimedwait(&signals, nullptr, &limit) > 0;
}

Result<void> ensure_first_token(store::Store& store, const std::string& state_folder) {
  constexpr size_t kFewestCharacters = 16;
  const api::Access access(store);
  if (const char* given = std::getenv("PENSTOCK_ADMIN_TOKEN"); given != nullptr && *given != 0) {
    if (trim(given).size() < kFewestCharacters)
      return Error::invalid("PENSTOCK_ADMIN_TOKEN needs at least {} characters", kFewestCharacters);
    if (!TRY(access.add_first_token(std::string(trim(given)))) && !access.find_token(trim(given)))
      telemetry::log(Level::kWarning,
                     "PENSTOCK_ADMIN_TOKEN is ignored, as there has been a first token");
    return {};
  }
  if (TRY(access.has_had_token())) return {};
  // The file comes first, so that no crash leaves a token that nobody has.
  const std::string path = state_folder + "/admin-token";
  TRY(make_folders(state_folder));
  TRY(create_private_file(path, api::Access::new_secret() + "\n"));
  if (TRY(access.add_first_token(std::string(trim(TRY(read_file(path, 1 << 20)))))))
    telemetry::log(Level::kInfo, "made the first admin token", {{"file", path}});
  return {};
}

Result<void> serve(const Settings& settings, const runtime::Context& context,
                   const std::vector<runtime::Service*>& services, api::Methods methods) {
  for (runtime::Service* service : services) {
    if (settings.concurrency > 0) service->set_concurrency(settings.concurrency);
  }
  Control control(context, services);
  control.offer(methods);
  api::Gate gate(context.store, methods, settings.rate_limit);
  const size_t most_bytes = settings.max_request_mib << 20;
  const auto tls = settings.tls.certificate.empty()
                       ? std::nullopt
                       : std::optional(TRY(net::Tls::for_server(settings.tls)));
  const auto http = TRY(net::HttpServer::start(
      {TRY(net::Address::parse(settings.listen)), tls, most_bytes},
      [&](net::Exchange& exchange) { answer(settings, control, gate, exchange); }));
  const auto grpc = TRY(api::GrpcServer::start(
      {TRY(net::Address::parse(settings.grpc)), settings.tls, most_bytes}, gate));
  // Whatever the level, as it may be the only way to learn the ports.
  const std::string level = telemetry::log_level();
  TRY(telemetry::set_log_level("debug"));
  telemetry::log(Level::kInfo, "listening",
                 {{"http", http->address().text()}, {"grpc", grpc->address().text()}});
  TRY(telemetry::set_log_level(level));

  const Ticker prober(milliseconds(1000), [&] { control.probe(); });
  while (!wait_for_signal(milliseconds(200))) grpc->set_healthy(control.problem().empty());
  grpc->set_healthy(false);
  const auto deadline = runtime::Clock::now() + std::chrono::seconds(settings.drain_seconds);
  std::atomic<bool> drained = false;
  const std::jthread drainer([&] {
    control.drain();
    drained = true;
  });
  while (!(drained && control.is_idle()) && runtime::Clock::now() < deadline &&
         !wait_for_signal(milliseconds(10))) {
  }
  telemetry::log(Level::kInfo, "stopping");
  end_soon();
  return {};
}

}  // namespace penstock::server
