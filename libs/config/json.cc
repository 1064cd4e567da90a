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
  // The library repeats the value and the text around it, which may hold a secret.
  std::string problem = status.message().ToString();
  problem.resize(std::min({problem.size(), problem.find('\n'), size_t{100'000}}));
  const bool is_about_secret = problem.ends_with("Secret");
  if (const size_t value = problem.find("invalid value "); value != std::string::npos)
    problem.resize(value + std::string_view("invalid value").size());
  return Error::invalid("this is not the JSON of a {}: {}", message.GetDescriptor()->name(),
                        valid_utf8(problem.substr(0, 200)))
      .hint(is_about_secret
                ? R"(write a secret as {"plain": …}, {"secret": …}, {"env": …} or {"file": …})"
                : "");
}

}  // namespace penstock::config
