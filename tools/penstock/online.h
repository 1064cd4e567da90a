#pragma once

#include "api/channel.h"
#include "penstock/commands.h"

namespace penstock::cli {

// What needs gRPC, whose libraries take as long to load as a small run takes. So `penstock` lacks
// them, and here starts its command line afresh as `penstock-online`, the same program with them.
struct Online {
  Result<std::unique_ptr<api::Channel>> (*connect)(const api::Remote&);
  Command* serve;
};
Result<Online> go_online();

}  // namespace penstock::cli
