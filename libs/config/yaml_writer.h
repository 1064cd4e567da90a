#pragma once

#include <string>

namespace google::protobuf {
class Message;
}

namespace penstock::config {

// A system or a connection as a document that reads back the same, but for its `kind`.
std::string to_yaml(const google::protobuf::Message& settings);

// A text as a YAML scalar that is safe within { } too.
std::string yaml_scalar(std::string_view text);

}  // namespace penstock::config
