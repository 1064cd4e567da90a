#pragma once

#include "config/place.h"
#include "penstock/v1/connection.pb.h"

namespace penstock::config {

// What a connection file holds.
struct ConnectionFile {
  v1::Connection connection;
  Place place;
  std::string folder;  // Absolute; relative paths start here.
};

// Reads YAML into the protos. A scalar is read as its field's type, so NO and 007 stay as typed.
Result<ConnectionFile> parse_connection(const std::string& yaml, const std::string& file_name);
Result<ConnectionFile> load_connection(const std::string& path);

// A text as a YAML scalar that is safe within { } too.
std::string yaml_scalar(std::string_view text);

}  // namespace penstock::config
