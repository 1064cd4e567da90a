#pragma once

#include <CLI/CLI.hpp>

#include "options/settings.h"

// Command lines, in which every option also has a PENSTOCK_ variable.
namespace penstock::server {

inline CLI::Option* with_variable(CLI::Option* option, std::string name) {
  for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return option->envname("PENSTOCK_" + name);
}
template <class T>
CLI::Option* add_option(CLI::App& app, const std::string& name, T& value, const char* description) {
  return with_variable(app.add_option("--" + name, value, description)->allow_extra_args(false),
                       name);
}
inline void add_flag(CLI::App& app, const std::string& name, bool& value, const char* description) {
  with_variable(app.add_flag("--" + name, value, description), name);
}

void add_tuning_options(CLI::App& app, TuningOptions& tuning);
void add_server_options(CLI::App& app, Settings& settings);

}  // namespace penstock::server
