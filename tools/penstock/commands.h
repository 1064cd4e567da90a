#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace penstock::cli {

enum class Exit { kDone = 0, kFailed = 1, kInvalid = 2, kSomeFailed = 3 };

// What the command line and the PENSTOCK_ variables say. Each command reads its own part.
struct Options {
  std::string state = ".penstock";
  bool json = false;
  std::string file;
  std::vector<std::string> files;
  std::string input;
  bool restart = false;
  size_t threads = 0;
  size_t chunk_bytes = 0;
  int checkpoint_millis = -1;
  std::optional<int> keep_days;
  bool only_failures = false;

  std::string run;
  std::string connection;
  size_t limit = 0;
  std::optional<int64_t> row;

  std::optional<std::string> script;
  std::optional<std::string> value;
  std::vector<std::string> fields;
  std::string cases;

  std::string output;
  std::string encoding;
  std::string system;
  std::string table;
};

Result<Exit> run(const Options& options);
Result<Exit> check(const Options& options);
Result<Exit> eval(const Options& options);
Result<Exit> init(const Options& options);
Result<Exit> list_runs(const Options& options);
Result<Exit> show_logs(const Options& options);
Result<Exit> list_failures(const Options& options);
Result<Exit> export_failures(const Options& options);
Result<Exit> discard_failures(const Options& options);
Result<Exit> rerun(const Options& options);
Result<Exit> discover(const Options& options);
Result<Exit> show_cursors(const Options& options);
Result<Exit> reset_cursors(const Options& options);

}  // namespace penstock::cli
