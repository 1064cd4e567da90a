#include "config/json.h"

#include <google/protobuf/util/json_util.h>

#include "base/text.h"

namespace penstock::config {

std::string to_json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  PENSTOCK_CHECK(google::protobuf::util::MessageToJsonString(message, &json, options).ok());
  return json;
}

Result<void> from_json(std::string_view json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.case_insensitive_enum_parsing = true;
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message, options);
  if (status.ok()) return {};
  // The later lines repeat the text, which may hold a secret.
  const std::string problem = status.message().ToString();
  return Error::invalid("this is not the JSON of a {}: {}", message.GetDescriptor()->name(),
                        valid_utf8(problem.substr(0, std::min<size_t>(problem.find('\n'), 200))));
}

}  // namespace penstock::config
