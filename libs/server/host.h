#pragma once

#include "api/methods.h"
#include "options/settings.h"
#include "runtime/context.h"

// The process around one or all of the services.
namespace penstock::server {

// Before any thread starts: checks the settings, starts the log and the metrics, confines
// connections, and holds back the signals that serve() waits for.
Result<void> become_server(const std::string& name, const Settings& settings,
                           std::vector<std::string> private_paths);
// True if SIGTERM or SIGINT came in that time.
bool wait_for_signal(std::chrono::milliseconds time);

// If the store has never had a token, takes PENSTOCK_ADMIN_TOKEN or writes a new one to a file.
Result<void> ensure_first_token(store::Store& store, const std::string& state_folder);

// Answers HTTP and gRPC until a signal comes, and then drains the services in their order.
Result<void> serve(const Settings& settings, const runtime::Context& context,
                   const std::vector<runtime::Service*>& services, api::Methods methods);

}  // namespace penstock::server
