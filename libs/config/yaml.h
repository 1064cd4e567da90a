#pragma once

#include "config/place.h"
#include "penstock/v1/connection.pb.h"

namespace penstock::config {

// What a connection file holds.
struct ConnectionFile {
  v1::Connection connection;
  std::vector<v1::System> systems;
  Place place;
  std::string folder;         // Absolute; relative paths start here.
  std::string server_folder;  // Where within a server's file root they start instead.
};

// Reads YAML into the protos. A scalar is read as its field's type, so NO and 007 stay as typed.
Result<ConnectionFile> parse_connection(const std::string& yaml, const std::string& file_name);
Result<ConnectionFile> load_connection(const std::string& path);
// The file need not hold a connection.
Result<ConnectionFile> load_systems(const std::string& path);

constexpr size_t kMaxFileBytes = 16 << 20;

}  // namespace penstock::config
