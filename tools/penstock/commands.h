#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/settings.h"

namespace penstock::cli {

enum class Exit { kDone = 0, kFailed = 1, kInvalid = 2, kSomeFailed = 3 };

// What the command line and the PENSTOCK_ variables say. Each command reads its own part.
struct Options {
  // The state folder, the tuning and TLS are also for commands that serve nothing.
  server::Settings settings;
  std::string server;
  std::string token;
  bool json = false;

  std::string file;
  std::vector<std::string> files;
  std::string input;
  bool restart = false;
  bool only_failures = false;
  bool latest = false;
  bool wait = false;
  std::string key;
  bool update_systems = false;
  std::string folder;

  std::string run;
  std::string connection;
  std::string name;
  size_t limit = 0;
  int64_t revision = 0;
  std::optional<int64_t> row;

  std::optional<std::string> script;
  std::optional<std::string> value;
  std::vector<std::string> fields;
  std::string cases;

  std::string output;
  std::string encoding;
  std::string system;
  std::string table;

  std::string owner;
  std::string email;
  std::string role;
  std::string service;
  int concurrency = 0;
};

using Command = Result<Exit>(const Options&);

Command init, check, eval, discover, preview;
Command run, rerun, start, watch, pause, resume, cancel;
Command list_runs, show_logs, list_failures, export_failures, discard_failures;
Command show_cursors, reset_cursors;
Command apply, export_catalog, list_connections, show_connection, list_revisions, delete_connection;
Command list_systems, delete_system, put_secret, list_secrets, delete_secret, rotate_secrets;
Command create_token, list_tokens, revoke_token, show_audit;
Command show_status, drain, set_concurrency, set_log_level;

}  // namespace penstock::cli
