#include <set>
#include <span>

#include "formats/json/walker.h"
#include "formats/xml/text.h"

namespace penstock::formats::xml {
namespace {

constexpr std::string_view kJsonNamespace = "http://james.newtonking.com/projects/json";

// An attribute may come after the children, so the whole text is read first.
struct Value {
  enum class Shape { kScalar, kArray, kObject };

  std::string_view key;
  Shape shape = Shape::kScalar;
  record::Cell cell;
  std::vector<Value> parts;
};

struct TreeBuilder {
  using State = Value*;

  Value* member(Value* object, std::string_view key) const {
    return &object->parts.emplace_back(Value{arena.copy(key)});
  }
  static Value* element(Value* array) { return &array->parts.emplace_back(Value{array->key}); }
  static void open(Value* value, bool is_array) {
    value->shape = is_array ? Value::Shape::kArray : Value::Shape::kObject;
  }
  static void close(Value* /*value*/, std::string_view /*text*/) {}
  static void value(Value* value, record::Cell cell) { value->cell = cell; }

  Arena& arena;
};

bool is_reserved(std::string_view key) {
  return key == "$id" || key == "$ref" || key == "$type" || key == "$value" || key == "$values";
}
bool is_attribute(std::string_view key) {
  return key.starts_with('@') || (is_reserved(key) && key != "$values");
}

class Printer {
 public:
  // Gives the number of elements.
  Result<size_t> print_member(const Value& member) {
    if (member.key.starts_with('?')) return 0;
    if (equals_ignoring_case(member.key, "!DOCTYPE"))
      return Error::fatal("a message cannot have a !DOCTYPE");
    if (member.shape != Value::Shape::kArray) return print_item(member);
    size_t count = 0;
    for (const Value& item : member.parts) count += TRY(print_item(item));
    return count;
  }

  ByteBuffer out;

 private:
  Result<void> print_text(const Value& value) {
    if (value.shape != Value::Shape::kScalar)
      return Error::fatal("{} needs a single value", cite(value.key));
    if (!can_hold(value.cell.text()))
      return Error::fatal("{} has a control character, which XML cannot hold", cite(value.key));
    append_escaped(out, value.cell.text());
    return {};
  }

  // A prefix that nothing declares is dropped.
  Result<std::string> name_for(std::string_view key) const {
    if (is_reserved(key)) return "json:" + std::string(key.substr(1));
    const size_t colon = key.find(':');
    const std::string_view prefix = colon == std::string_view::npos ? "" : key.substr(0, colon);
    const std::string_view local = key.substr(prefix.empty() ? 0 : colon + 1);
    if (local.empty()) return Error::fatal("a key is empty, so it cannot name an element");
    const bool is_declared =
        prefix == "xml" || prefix == "xmlns" || std::ranges::count(prefixes_, prefix) > 0;
    return (is_declared ? encode_name(prefix) + ":" : "") + encode_name(local);
  }

  Result<void> print_attributes(const Value& element) {
    std::set<std::string> names;
    const auto needs_namespace = [](const Value& value) { return is_reserved(value.key); };
    if (needs_namespace(element) || (element.shape == Value::Shape::kObject &&
                                     std::ranges::any_of(element.parts, needs_namespace))) {
      out.append(fmt::format(" xmlns:json=\"{}\"", kJsonNamespace));
      names.insert("xmlns:json");
    }
    for (const Value& part : element.parts) {
      if (!is_attribute(part.key)) continue;
      const std::string name = TRY(name_for(part.key.substr(part.key.starts_with('@') ? 1 : 0)));
      if (!names.insert(name).second)
        return Error::fatal("the attribute {} is given twice", cite(part.key));
      out.append(" " + name + "=\"");
      TRY(print_text(part));
      out.push('"');
    }
    return {};
  }

  Result<size_t> print_item(const Value& item) {
    if (item.key == "#text" || item.key == "#cdata-section") {
      TRY(print_text(item));
      return 0;
    }
    const size_t outer_prefixes = prefixes_.size();
    for (const Value& part : item.parts) {
      if (std::string_view key = part.key; consume(key, "@xmlns:")) prefixes_.push_back(key);
    }
    const std::string name = TRY(name_for(item.key));
    out.append("<" + name);
    TRY(print_attributes(item));
    out.push('>');
    if (item.shape == Value::Shape::kScalar) TRY(print_text(item));
    for (const Value& part : item.parts) {
      if (!is_attribute(part.key))
        TRY(item.shape == Value::Shape::kArray ? print_item(part) : print_member(part));
    }
    out.append("</" + name + ">");
    prefixes_.resize(outer_prefixes);
    return 1;
  }

  std::vector<std::string_view> prefixes_;
};

}  // namespace

Result<std::string> from_json(std::string json, const std::string& root) {
  constexpr const char* kHint = "`xml: {root: NAME}` puts an object's members into one element";
  const size_t size = json.size();
  json.append(json::Walker::kPadding, ' ');
  Arena arena;
  TreeBuilder builder{arena};
  Value top{root};
  if (const Result<void> read = json::Walker().walk({json.data(), size}, arena, builder, &top);
      !read)
    return read.error().as(Error::Kind::kFatal);
  if (top.shape != Value::Shape::kObject)
    return Error::fatal("only a JSON object can be read as XML");
  Printer printer;
  size_t elements = 0;
  for (const Value& member : root.empty() ? std::span(top.parts) : std::span(&top, 1)) {
    if (is_attribute(member.key))
      return Error::fatal("the attribute {} belongs to no element", cite(member.key)).hint(kHint);
    elements += TRY(printer.print_member(member));
  }
  if (elements != 1)
    return Error::fatal("as XML, the JSON would have {} root elements", elements).hint(kHint);
  return std::string(printer.out.view());
}

}  // namespace penstock::formats::xml
