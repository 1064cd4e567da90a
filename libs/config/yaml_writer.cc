#include "config/yaml_writer.h"

#include "base/result.h"
#include "base/text.h"
#include "penstock/v1/connection.pb.h"

namespace penstock::config {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kLongestFlowBytes = 90;

// A value on one line and, if it has parts, on several.
struct Written {
  std::string flow;
  std::vector<std::string> block;

  bool needs_block() const { return !block.empty() && flow.size() > kLongestFlowBytes; }
};

Written write_message(const Message& message);

Written join(const std::vector<std::pair<std::string, Written>>& parts, bool is_list) {
  Written whole;
  for (const auto& [key, part] : parts) {
    whole.flow += (whole.flow.empty() ? "" : ", ") + (is_list ? "" : key + ": ") + part.flow;
    if (!part.needs_block()) whole.block.push_back((is_list ? "- " : key + ": ") + part.flow);
    if (part.needs_block() && !is_list) whole.block.push_back(key + ":");
    for (size_t i = 0; part.needs_block() && i < part.block.size(); ++i)
      whole.block.push_back((is_list && i == 0 ? "- " : "  ") + part.block[i]);
  }
  whole.flow = is_list ? "[" + whole.flow + "]" : "{" + whole.flow + "}";
  return whole;
}

Written write_field(const Message& message, const FieldDescriptor* field) {
  const auto& access = *message.GetReflection();
  if (field->is_repeated()) {
    std::vector<std::pair<std::string, Written>> items;
    for (int i = 0; i < access.FieldSize(message, field); ++i) {
      if (field->message_type() == nullptr) {
        items.emplace_back("", Written{yaml_scalar(access.GetRepeatedString(message, field, i))});
        continue;
      }
      const Message& item = access.GetRepeatedMessage(message, field, i);
      field->is_map() ? items.emplace_back(write_field(item, item.GetDescriptor()->map_key()).flow,
                                           write_field(item, item.GetDescriptor()->map_value()))
                      : items.emplace_back("", write_message(item));
    }
    std::ranges::stable_sort(items, {}, [](const auto& item) { return item.first; });
    return join(items, !field->is_map());
  }
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return write_message(access.GetMessage(message, field));
    case FieldDescriptor::CPPTYPE_STRING:
      return {yaml_scalar(access.GetString(message, field))};
    case FieldDescriptor::CPPTYPE_BOOL:
      return {access.GetBool(message, field) ? "true" : "false"};
    case FieldDescriptor::CPPTYPE_ENUM:
      return {ascii_lower(access.GetEnum(message, field)->name())};
    case FieldDescriptor::CPPTYPE_INT32:
      return {std::to_string(access.GetInt32(message, field))};
    default:
      return {std::to_string(access.GetInt64(message, field))};
  }
}

Written write_message(const Message& message) {
  if (const auto* value = dynamic_cast<const google::protobuf::Value*>(&message))
    return {value->has_string_value() ? yaml_scalar(value->string_value()) : "null"};
  if (const auto* missing = dynamic_cast<const v1::Missing*>(&message);
      missing != nullptr && missing->set().empty())
    return {"delete"};
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::vector<std::pair<std::string, Written>> parts;
  for (const FieldDescriptor* field : fields)
    parts.emplace_back(field->name(), write_field(message, field));
  return join(parts, false);
}

}  // namespace

std::string to_yaml(const Message& settings) {
  std::string text;
  for (const std::string& line : write_message(settings).block) text += line + "\n";
  return text;
}

std::string yaml_scalar(std::string_view text) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || is_one_of(c, " _-./"); };
  const bool plain = !text.empty() && is_letter(text[0]) && text.back() != ' ' &&
                     std::ranges::all_of(text, is_plain) && !equals_ignoring_case(text, "null");
  if (plain) return std::string(text);
  // YAML forbids, or takes for line ends, some characters that JSON leaves as they are.
  const std::string json = json_string(text);
  std::string quoted;
  for (size_t at = 0; at < json.size();) {
    const size_t start = at;
    const auto code = static_cast<uint32_t>(next_code_point(json, at));
    const bool is_unsafe = (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029 ||
                           code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
    quoted += is_unsafe ? fmt::format("\\u{:04x}", code) : json.substr(start, at - start);
  }
  return quoted;
}

}  // namespace penstock::config
