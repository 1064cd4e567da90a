#pragma once

#include "base/result.h"

namespace google::protobuf {
class Message;
}

namespace penstock::config {

// On one line, with every field, under the names that the protos and YAML use.
std::string to_json(const google::protobuf::Message& message);
Result<void> from_json(std::string_view json, google::protobuf::Message& message);

}  // namespace penstock::config
