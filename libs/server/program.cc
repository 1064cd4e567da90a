#include "server/program.h"

#include "base/text.h"
#include "config/secrets.h"
#include "options/options.h"
#include "server/host.h"
#include "telemetry/log.h"

namespace penstock::server {
namespace {

struct ClusterSettings {
  bus::KafkaSettings kafka;
  std::vector<std::string> kafka_properties;
  std::string redis;
  std::string blobs;
};

void add_cluster_options(CLI::App& app, ClusterSettings& cluster) {
  add_option(app, "kafka", cluster.kafka.brokers, "The brokers, as HOST:PORT with commas between")
      ->required();
  add_option(app, "redis", cluster.redis, "A URL such as redis://:password@host:6379")->required();
  add_option(app, "blobs", cluster.blobs, "A folder that all services share")->required();
  add_option(app, "prefix", cluster.kafka.prefix,
             "Starts the names of topics, groups and Redis keys (default: penstock)");
  add_option(app, "kafka-setting", cluster.kafka_properties,
             "KEY=VALUE for librdkafka, as for TLS and SASL; one a line, or repeated")
      ->delimiter('\n');
  add_option(app, "partitions", cluster.kafka.partitions,
             "Of new topics; it bounds a service's replicas (default: 12)")
      ->check(CLI::Range(1, 1024));
  add_option(app, "replication", cluster.kafka.replication, "Of new topics (default: the broker's)")
      ->check(CLI::PositiveNumber);
}

Result<void> complete(ClusterSettings& cluster, const Settings& settings) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || is_one_of(c, "._-"); };
  if (cluster.kafka.prefix.empty() || !std::ranges::all_of(cluster.kafka.prefix, is_plain))
    return Error::invalid("--prefix may have only letters, digits and . _ -");
  cluster.kafka.allows_plaintext = settings.allows_plaintext;
  for (std::string_view property : cluster.kafka_properties) {
    if (property.find('=') == std::string_view::npos)
      return Error::invalid("--kafka-setting needs KEY=VALUE");
    const std::string name(trim(take_until(property, '=')));
    cluster.kafka.properties[name] = property;
  }
  return {};
}

// Null if a signal comes first.
template <class Open>
std::invoke_result_t<Open> open_when_reachable(const Open& open) {
  while (true) {
    auto opened = open();
    if (opened || opened.error().kind() != Error::Kind::kTransient) return opened;
    telemetry::log(telemetry::Level::kWarning, "waiting for " + opened.error().message());
    if (wait_for_signal(std::chrono::seconds(1))) return nullptr;
  }
}

Result<void> run(const char* name, MakeService make, const Settings& settings,
                 ClusterSettings cluster) {
  TRY(become_server(name, settings, {cluster.blobs}));
  TRY(complete(cluster, settings));
  const auto blobs = blobs::make_folder_blobs(cluster.blobs);
  const auto store = TRY(open_when_reachable([&] {
    return store::open_redis_store(
        {cluster.redis, cluster.kafka.prefix, settings.allows_plaintext});
  }));
  if (!store) return {};
  const runtime::Vault vault(*store, settings.secret_key_file, false);
  TRY(vault.check_keys());
  config::use_stored_secrets([&](const std::string& secret) { return vault.reveal(secret); });
  const auto bus =
      TRY(open_when_reachable([&] { return bus::open_kafka_bus(cluster.kafka, *blobs); }));
  if (!bus) return {};
  runtime::Jobs jobs(*store);
  const runtime::Context context{*bus, *store, *blobs, jobs, tuning_of(settings.tuning), true};
  api::Methods methods;
  const auto service = TRY(make({context, vault, settings.state, methods}));
  return serve(settings, context, {service.get()}, methods);
}

}  // namespace

int run_program(const char* name, MakeService make, int argc, char** argv) {
  set_up_process();
  CLI::App app(fmt::format("Penstock's {}, on Kafka and Redis.", name),
               fmt::format("penstock-{}", name));
  app.set_version_flag("--version", PENSTOCK_VERSION);
  app.footer("Each option also has a variable, such as PENSTOCK_REDIS for --redis.");
  Settings settings;
  ClusterSettings cluster;
  add_cluster_options(app, cluster);
  add_server_options(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const Result<void> outcome = run(name, make, settings, cluster);
  if (outcome) return 0;
  telemetry::log(telemetry::Level::kError, outcome.error().describe());
  return outcome.error().kind() == Error::Kind::kInvalid ? 2 : 1;
}

}  // namespace penstock::server
