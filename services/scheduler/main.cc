#include "scheduler/scheduler.h"
#include "server/host.h"
#include "server/program.h"

namespace penstock::scheduler {
namespace {

Result<std::unique_ptr<runtime::Service>> make(const server::Surroundings& surroundings) {
  TRY(server::ensure_first_token(surroundings.context.store, surroundings.state_folder));
  auto scheduler = std::make_unique<Scheduler>(surroundings.context, surroundings.vault);
  scheduler->offer(surroundings.methods);
  return scheduler;
}

}  // namespace
}  // namespace penstock::scheduler

int main(int argc, char** argv) {
  return penstock::server::run_program("scheduler", penstock::scheduler::make, argc, argv);
}
