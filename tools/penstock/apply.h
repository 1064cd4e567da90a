#pragma once

#include "api/channel.h"
#include "config/yaml.h"
#include "penstock/commands.h"

namespace penstock::cli {

// A folder stands for the .yaml and .yml files in and under it.
std::vector<std::string> files_under(const std::string& path);
// Plain secrets are made ready to send.
Result<std::vector<config::ConnectionFile>> load_for_apply(const std::vector<std::string>& paths);

using Report =
    std::function<void(bool is_warning, const std::string& words, const api::Message* reply)>;
// All the systems, then the connections.
Result<void> apply_files(api::Channel& api, const std::vector<config::ConnectionFile>& files,
                         const Options& options, const Report& report);

}  // namespace penstock::cli
