#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/stream.h"

namespace penstock::runtime {
struct Tuning;
}

namespace penstock::server {

struct TuningOptions {
  std::optional<size_t> threads;
  std::optional<size_t> chunk_bytes;
  std::optional<int> checkpoint_millis;
  std::optional<int> stall_millis;
  std::optional<int> keep_days;
};
runtime::Tuning tuning_of(const TuningOptions& options);

// What `penstock serve` and the five programs have in common.
struct Settings {
  std::string listen = "127.0.0.1:8080";
  std::string grpc = "127.0.0.1:9090";
  net::TlsFiles tls;
  bool allows_plaintext = false;
  std::string state = ".penstock";
  std::vector<std::string> roots;
  std::vector<std::string> variables;
  std::string secret_key_file;
  std::string log_level = "info";
  size_t concurrency = 0;
  int rate_limit = 5000;
  size_t max_request_mib = 64;
  int drain_seconds = 25;
  TuningOptions tuning;
};

// The first thing that any of the programs does.
void set_up_process();

}  // namespace penstock::server
