#pragma once

#include <string>
#include <vector>

#include "base/result.h"

// What the connections of a server may reach. They come from its users, while the files and
// variables are its operator's. Until confine(), as in a command, everything is allowed.
namespace penstock::config {

struct Confinement {
  std::vector<std::string> roots;
  std::vector<std::string> private_paths;  // Refused even under a root.
  std::vector<std::string> variables;      // Each may end in *.
};
// Before any other thread starts.
Result<void> confine(Confinement confinement);
bool has_roots();

Result<void> check_path(const std::string& path);
Result<void> check_variable(const std::string& name);
Result<void> check_host(const std::string& host);
// A stored connection's folder: within the first root, or else the working folder.
Result<std::string> folder_in_root(const std::string& folder);

}  // namespace penstock::config
