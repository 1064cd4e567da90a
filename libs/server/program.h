#pragma once

#include "api/methods.h"
#include "runtime/context.h"
#include "runtime/vault.h"

namespace penstock::server {

// What a program may use to make its service.
struct Surroundings {
  const runtime::Context& context;
  const runtime::Vault& vault;
  const std::string& state_folder;
  api::Methods& methods;
};
using MakeService = Result<std::unique_ptr<runtime::Service>> (*)(const Surroundings&);

// The whole of a program that runs one service on Kafka and Redis. Gives its exit code.
int run_program(const char* name, MakeService make, int argc, char** argv);

template <class Service>
Result<std::unique_ptr<runtime::Service>> make_plain(const Surroundings& surroundings) {
  return std::make_unique<Service>(surroundings.context);
}

}  // namespace penstock::server
