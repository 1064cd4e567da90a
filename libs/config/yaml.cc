#include "config/yaml.h"

#include <simdjson.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "config/secrets.h"
#include "config/settings.h"

namespace penstock::config {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Aliases can make a small file stand for a huge one.
constexpr int kMaxValues = 2'000'000;

bool is_reference(const YAML::Node& node) {
  return node.IsMap() && node.size() == 1 && node["env"].IsDefined() && node["env"].IsScalar();
}

Error wrong_shape(const YAML::Node& node, const Place& place, std::string_view wanted) {
  const char* found = node.IsMap()        ? "settings in { }"
                      : node.IsSequence() ? "a list"
                      : node.IsNull()     ? "nothing"
                                          : "a single value";
  return place
      .error("{} needs {}, not {}", place.path().empty() ? "the document" : place.path(), wanted,
             found)
      .hint(wanted == "a value" && !node.IsNull()
                ? "put quotes around a text that starts with { or [, or that has ': ' in it"
                : "");
}

class Reader {
 public:
  Reader(std::string_view text, std::string owner) : text_(text), owner_(std::move(owner)) {}

  Result<void> read_message(const YAML::Node& node, Message& message, const Place& place) {
    TRY(admit(node, place));
    if (auto* value = dynamic_cast<google::protobuf::Value*>(&message)) {
      node.IsNull() ? value->set_null_value({}) : value->set_string_value(TRY(scalar(node, place)));
      return {};
    }
    if (auto* secret = dynamic_cast<v1::Secret*>(&message)) {
      if (node.IsMap() && (node["plain"].IsDefined() || node["given_at"].IsDefined()))
        return place.error("a secret is a text, or has one of `env`, `file` and `secret`");
      if (node.IsScalar())
        *secret = keep_secret(fmt::format("{} of {}", place.path(), owner_), node.Scalar());
      if (node.IsScalar()) return {};
    }
    // `missing: {}` must not pass for it.
    if (dynamic_cast<v1::Missing*>(&message) != nullptr) {
      if (node.IsScalar() && node.Scalar() == "delete") return {};
      if (!node.IsMap() || !node["set"].IsDefined() || node["set"].size() == 0)
        return place.error("missing must be `delete` or `{{set: {{COLUMN: VALUE}}}}`");
    }
    return for_each_key(
        node, place,
        [&](const std::string& key, const YAML::Node& value, const Place& inner) -> Result<void> {
          if (place.path().empty() &&
              (key == "kind" ||
               (key == "server_folder" && message.GetDescriptor() == v1::Connection::descriptor())))
            return {};
          const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(key);
          if (field == nullptr) return unknown_key(key, value, message, inner);
          const auto* choice = field->real_containing_oneof();
          if (const auto* rival =
                  choice != nullptr
                      ? message.GetReflection()->GetOneofFieldDescriptor(message, choice)
                      : nullptr) {
            return inner.error("give either {} or {}, not both", rival->name(), key);
          }
          return read_field(value, message, field, inner);
        });
  }

 private:
  Result<void> admit(const YAML::Node& node, const Place& place) {
    if (++values_ > kMaxValues) return place.error("the file has more than {} values", kMaxValues);
    // yaml-cpp tags a plain scalar "?" and a quoted one "!", which a lone ! in the file also gives.
    const bool tagged = node.Tag().size() > 1 || (node.Tag() == "!" && starts_with_bang(node));
    if (tagged)
      return place.error("YAML reads a leading ! as a tag")
          .hint("put quotes around the value, or write `not` for `!`");
    return {};
  }

  bool starts_with_bang(const YAML::Node& node) const {
    const auto at = static_cast<size_t>(node.Mark().pos);
    return at < text_.size() && text_[at] == '!';
  }

  template <class Visit>
  Result<void> for_each_key(const YAML::Node& node, const Place& place, const Visit& visit) {
    if (!node.IsMap()) return wrong_shape(node, place, "settings, as `key: value`");
    std::set<std::string> seen;
    for (const auto& entry : node) {
      const std::string key =
          entry.first.IsNull() ? spelling_of_null(entry.first) : entry.first.Scalar();
      const Place inner = place / key;
      inner.set_line(entry.first.Mark().line + 1);
      TRY(admit(entry.first, inner));
      if (entry.first.IsMap() || entry.first.IsSequence())
        return wrong_shape(entry.first, inner, "a value");
      if (!seen.insert(key).second) return inner.error("{} is given twice", cite(key));
      TRY(visit(key, entry.second, inner));
    }
    return {};
  }

  // yaml-cpp forgets how a null was spelt, but NULL is a fine key in a picklist.
  std::string spelling_of_null(const YAML::Node& node) const {
    const std::string_view rest = text_.substr(std::min<size_t>(node.Mark().pos, text_.size()));
    return std::string(rest.substr(0, rest.find_first_not_of("nulNUL~")));
  }

  static Error unknown_key(const std::string& key, const YAML::Node& value, const Message& message,
                           const Place& place) {
    std::vector<std::string> known;
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i)
      known.push_back(message.GetDescriptor()->field(i)->name());
    std::string hint = did_you_mean(key, known);
    if (hint.empty())
      hint = value.IsNull() ? "within { }, put quotes around a value that has a comma"
                            : "the keys here are " + list_names(known);
    return place.error("unknown key {}", cite(key)).hint(hint);
  }

  Result<std::string> scalar(const YAML::Node& node, const Place& place) {
    TRY(admit(node, place));
    if (is_reference(node)) return place.check(environment_variable(node["env"].Scalar()));
    if (!node.IsScalar()) return wrong_shape(node, place, "a value");
    if (!simdjson::validate_utf8(node.Scalar())) return place.error("the value is not UTF-8");
    return node.Scalar();
  }

  Result<void> read_field(const YAML::Node& node, Message& message, const FieldDescriptor* field,
                          const Place& place) {
    if (field->is_map()) {
      return for_each_key(
          node, place, [&](const std::string& key, const YAML::Node& value, const Place& inner) {
            Message& entry = *message.GetReflection()->AddMessage(&message, field);
            entry.GetReflection()->SetString(&entry, entry.GetDescriptor()->map_key(), key);
            return read_one(value, entry, entry.GetDescriptor()->map_value(), inner);
          });
    }
    // One text may stand for a list of one.
    if (!field->is_repeated() || (!node.IsSequence() && field->message_type() == nullptr))
      return read_one(node, message, field, place);
    if (!node.IsSequence()) return wrong_shape(node, place, "a list");
    for (size_t i = 0; const auto& item : node) {
      const Place inner = place[i++];
      inner.set_line(item.Mark().line + 1);
      TRY(read_one(item, message, field, inner));
    }
    return {};
  }

  Result<void> read_one(const YAML::Node& node, Message& message, const FieldDescriptor* field,
                        const Place& place) {
    const auto& access = *message.GetReflection();
    if (field->message_type() != nullptr) {
      return read_message(node,
                          field->is_repeated() ? *access.AddMessage(&message, field)
                                               : *access.MutableMessage(&message, field),
                          place);
    }
    const std::string value = TRY(scalar(node, place));
    const auto wrong = [&](std::string_view wanted) {
      return place.error("{} must be {}, not {}", field->name(), wanted, cite(value));
    };
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      field->is_repeated() ? access.AddString(&message, field, value)
                           : access.SetString(&message, field, value);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
      if (!equals_ignoring_case(value, "true") && !equals_ignoring_case(value, "false"))
        return wrong("true or false");
      access.SetBool(&message, field, equals_ignoring_case(value, "true"));
    } else if (const auto* type = field->enum_type()) {
      std::vector<std::string> names;
      for (int i = 0; i < type->value_count(); ++i)
        names.push_back(ascii_lower(type->value(i)->name()));
      const auto found = std::find(names.begin(), names.end(), ascii_lower(value));
      if (found == names.end())
        return wrong("one of " + list_names(names)).hint(did_you_mean(value, names));
      access.SetEnum(&message, field, type->value(static_cast<int>(found - names.begin())));
    } else {
      const bool narrow = field->cpp_type() == FieldDescriptor::CPPTYPE_INT32;
      const auto number = parse_integer<int64_t>(value);
      if (!number || *number < 0 || (narrow && *number > INT32_MAX))
        return wrong("a whole number, 0 or more");
      narrow ? access.SetInt32(&message, field, static_cast<int32_t>(*number))
             : access.SetInt64(&message, field, *number);
    }
    return {};
  }

  std::string_view text_;
  std::string owner_;
  int values_ = 0;
};

Result<void> add_system(Reader& reader, const YAML::Node& document, const Place& place,
                        ConnectionFile& file) {
  v1::System system;
  TRY(reader.read_message(document, system, place));
  TRY(check_system(system, place));
  if (std::ranges::count(file.systems, system.name(), &v1::System::name) > 0)
    return place.error("two systems are named {}", cite(system.name()));
  file.systems.push_back(std::move(system));
  return {};
}

Result<ConnectionFile> read_documents(std::string_view yaml, const std::string& file_name,
                                      bool needs_connection) {
  ConnectionFile file{.folder = folder_of(file_name)};
  bool has_connection = false;
  for (const YAML::Node& document : YAML::LoadAll(std::string(yaml))) {
    if (document.IsNull()) continue;
    const Place place(std::make_shared<Place::Lines>(Place::Lines{file_name}));
    place.set_line(document.Mark().line + 1);
    const auto setting = [&](const char* key) {
      return document.IsMap() && document[key].IsDefined() ? document[key].Scalar() : "";
    };
    const std::string kind = setting("kind");
    Reader reader(yaml, cite(setting("name")));
    if (kind == "System") {
      TRY(add_system(reader, document, place, file));
      continue;
    }
    if (!kind.empty() && kind != "Connection")
      return (place / "kind").error("kind must be Connection or System, not {}", cite(kind));
    if (std::exchange(has_connection, true))
      return place.error("a file may hold only one connection")
          .hint("a system's document needs `kind: System`");
    file.place = place;
    file.server_folder = setting("server_folder");
    TRY(reader.read_message(document, file.connection, place));
  }
  fill_defaults(file.connection);
  if (needs_connection && !has_connection)
    return Error::invalid("{} holds no connection", file_name);
  return file;
}

Result<ConnectionFile> parse(std::string_view yaml, const std::string& file_name,
                             bool needs_connection) {
  if (!simdjson::validate_utf8(yaml)) return Error::invalid("{} is not UTF-8", file_name);
  consume(yaml, "\xEF\xBB\xBF");
  try {
    return read_documents(yaml, file_name, needs_connection);
  } catch (const YAML::Exception& error) {
    return Error::invalid("{}:{}: this is not YAML: {}", file_name, error.mark.line + 1, error.msg)
        .hint(
            "check the indentation, and put quotes around a value that has any of : # { } [ ] ! ?");
  }
}

Result<ConnectionFile> load(const std::string& path, bool needs_connection) {
  const auto yaml = read_file(path, kMaxFileBytes);
  if (!yaml) return yaml.error().as(Error::Kind::kInvalid);
  return parse(*yaml, path, needs_connection);
}

}  // namespace

Result<ConnectionFile> parse_connection(const std::string& yaml, const std::string& file_name) {
  return parse(yaml, file_name, true);
}
Result<ConnectionFile> load_connection(const std::string& path) { return load(path, true); }
Result<ConnectionFile> load_systems(const std::string& path) { return load(path, false); }

}  // namespace penstock::config
