#include "config/settings.h"

#include <set>

namespace penstock::config {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Value;

std::vector<const FieldDescriptor*> fields_given(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

Result<void> check_scalars(const Message& message, const Place& place) {
  if (const auto* value = dynamic_cast<const Value*>(&message)) {
    if (value->has_string_value() || value->has_null_value()) return {};
    return place.error("the value must be a text or null").hint("put quotes around a number");
  }
  const auto& access = *message.GetReflection();
  for (const FieldDescriptor* field : fields_given(message)) {
    if (field->is_repeated()) continue;
    const auto type = field->cpp_type();
    if ((type == FieldDescriptor::CPPTYPE_INT32 && access.GetInt32(message, field) < 0) ||
        (type == FieldDescriptor::CPPTYPE_INT64 && access.GetInt64(message, field) < 0))
      return (place / field->name()).error("{} must be a whole number, 0 or more", field->name());
    if (type == FieldDescriptor::CPPTYPE_ENUM &&
        field->enum_type()->FindValueByNumber(access.GetEnumValue(message, field)) == nullptr)
      return (place / field->name()).error("{} has no such choice", field->name());
  }
  if (!access.GetUnknownFields(message).empty())
    return place.error("there is a setting that this version does not know");
  return {};
}

}  // namespace

Result<void> each_part(Message& settings, const Place& place,
                       const std::function<Result<void>(Message&, const Place&)>& visit) {
  TRY(visit(settings, place));
  const auto& access = *settings.GetReflection();
  for (const FieldDescriptor* field : fields_given(settings)) {
    if ((field->is_map() ? field->message_type()->map_value() : field)->message_type() == nullptr)
      continue;
    const Place inner = place / field->name();
    if (!field->is_repeated())
      TRY(each_part(*access.MutableMessage(&settings, field), inner, visit));
    for (int i = 0; field->is_repeated() && i < access.FieldSize(settings, field); ++i) {
      Message& item = *access.MutableRepeatedMessage(&settings, field, i);
      const auto& entry = *item.GetReflection();
      TRY(field->is_map()
              ? each_part(*entry.MutableMessage(&item, item.GetDescriptor()->map_value()),
                          inner / entry.GetString(item, item.GetDescriptor()->map_key()), visit)
              : each_part(item, inner[i], visit));
    }
  }
  return {};
}

Result<void> check_like_file(Message& settings, const Place& place) {
  return each_part(settings, place, check_scalars);
}

Result<void> check_system(const v1::System& system, const Place& place) {
  if (system.name().empty()) return place.error("a system needs a `name`");
  if (!system.postgres().has_url() && !system.mysql().has_url() && !system.odbc().has_url() &&
      system.sqlite().path().empty())
    return place.error(
        "a system needs `postgres`, `mysql` or `odbc` with a `url`, or `sqlite` with a `path`");
  return {};
}

void fill_defaults(v1::Connection& connection) {
  // A database needs a table's name even for a plain copy.
  if (!connection.target().system().empty() && connection.sections().empty())
    connection.add_sections()->set_name(connection.name());
}

std::vector<v1::Entity> entities_of(const v1::SourceSettings& source) {
  std::vector<v1::Entity> entities(source.entities().begin(), source.entities().end());
  if (!source.has_group()) return entities;
  entities.emplace_back().set_name(source.group().as());
  *entities.back().mutable_fields() = source.fields();
  return entities;
}

std::vector<std::string> systems_used_by(const v1::Connection& connection) {
  std::set<std::string> names{connection.source().system(), connection.target().system()};
  names.insert(connection.source().systems().begin(), connection.source().systems().end());
  for (const v1::Section& section : connection.sections()) {
    for (const v1::FieldMapping& field : section.fields()) names.insert(field.lookup().system());
  }
  names.erase("");
  return {names.begin(), names.end()};
}

}  // namespace penstock::config
