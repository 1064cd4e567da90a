#include "options/options.h"

#include <malloc.h>

#include <csignal>

#include "runtime/context.h"

namespace penstock::server {

void set_up_process() {
  // A closed pipe or a full quota is an error to report, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Otherwise each chunk's memory goes back to the system, and costs page faults to get again.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

runtime::Tuning tuning_of(const TuningOptions& options) {
  runtime::Tuning tuning;
  tuning.threads = options.threads.value_or(tuning.threads);
  tuning.chunk_bytes = options.chunk_bytes.value_or(tuning.chunk_bytes);
  tuning.keep_days = options.keep_days.value_or(tuning.keep_days);
  if (options.checkpoint_millis)
    tuning.checkpoint_interval = std::chrono::milliseconds(*options.checkpoint_millis);
  if (options.stall_millis) tuning.stall = std::chrono::milliseconds(*options.stall_millis);
  return tuning;
}

void add_tuning_options(CLI::App& app, TuningOptions& tuning) {
  add_option(app, "threads", tuning.threads, "How many threads map records (default: one a core)")
      ->check(CLI::Range(1, 1024));
  add_option(app, "chunk-bytes", tuning.chunk_bytes, "How much of the source a thread maps at once")
      ->check(CLI::Range(1, 16 << 20));
  add_option(app, "keep-days", tuning.keep_days,
             "How long ended runs without open failures are kept (default: 30)")
      ->check(CLI::NonNegativeNumber);
  add_option(app, "checkpoint-millis", tuning.checkpoint_millis,
             "The time between checkpoints (default: 1000)")
      ->check(CLI::NonNegativeNumber);
}

void add_server_options(CLI::App& app, Settings& settings) {
  add_option(app, "listen", settings.listen, "The address for HTTP (default: 127.0.0.1:8080)");
  add_option(app, "grpc", settings.grpc, "The address for gRPC (default: 127.0.0.1:9090)");
  add_option(app, "tls-cert", settings.tls.certificate, "The server's certificate chain, as PEM");
  add_option(app, "tls-key", settings.tls.key, "Its private key");
  add_option(app, "tls-client-ca", settings.tls.authority,
             "API calls then need a certificate from this authority");
  add_flag(app, "allow-plaintext", settings.allows_plaintext, "Talk to other machines without TLS");
  add_option(app, "state", settings.state, "The state folder (default: .penstock)");
  add_option(app, "files", settings.roots,
             "A folder that connections may use; relative paths start at the first")
      ->delimiter(',');
  add_option(app, "allow-env", settings.variables,
             "A variable that secrets may name; it may end in *")
      ->delimiter(',');
  add_option(app, "secret-key-file", settings.secret_key_file,
             "The keys of stored secrets, one a line; the first encrypts");
  add_option(app, "log-level", settings.log_level, "debug, info (the default), warning or error");
  add_option(app, "concurrency", settings.concurrency,
             "How many runs, or for a transformer chunks, to work on at once")
      ->check(CLI::Range(1, 1024));
  add_option(app, "rate-limit", settings.rate_limit,
             "Calls a second for each token (default: 5000)")
      ->check(CLI::PositiveNumber);
  add_option(app, "max-request-mib", settings.max_request_mib, "The largest request (default: 64)")
      ->check(CLI::Range(1, 1024));
  add_option(app, "drain-seconds", settings.drain_seconds,
             "How long work may go on after SIGTERM (default: 25)")
      ->check(CLI::NonNegativeNumber);
  add_option(app, "stall-millis", settings.tuning.stall_millis,
             "The silence after which a cluster's run is given to others (default: 4000)")
      ->check(CLI::Range(200, 3'600'000));
  add_tuning_options(app, settings.tuning);
}

}  // namespace penstock::server
