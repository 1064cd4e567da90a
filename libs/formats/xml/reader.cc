#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/format.h"
#include "formats/xml/rows.h"
#include "record/packed.h"

namespace penstock::formats::xml {
namespace {

using record::Cell;
using record::CellKind;

bool is_nil(const xmlNode* node) {
  for (const xmlAttr* each = node->type == XML_ELEMENT_NODE ? node->properties : nullptr;
       each != nullptr; each = each->next) {
    if (text_of(each->name) == "nil" && each->ns != nullptr && each->children != nullptr)
      return text_of(each->children->content) == "true" || text_of(each->children->content) == "1";
  }
  return false;
}

void append_content(const xmlNode* node, ByteBuffer& out) {
  if (node->type != XML_ELEMENT_NODE && node->type != XML_ATTRIBUTE_NODE &&
      node->type != XML_DOCUMENT_NODE)
    return out.append(text_of(node->content));
  for (const xmlNode* child = node->children; child != nullptr; child = child->next) {
    if (child->type == XML_TEXT_NODE || child->type == XML_ELEMENT_NODE) append_content(child, out);
  }
}

class XmlReader final : public Reader {
 public:
  XmlReader(ByteStream& stream, const Options& options) : rows_(stream, options) {}

  Result<void> open(const Options& options, const Fields& fields) {
    bool may_stream = true;
    const auto compile = [&](const std::vector<Field>& own,
                             int levels) -> Result<std::vector<Path>> {
      std::vector<Path> paths;
      for (const Field& field : own)
        may_stream &=
            paths.emplace_back(TRY(Path::compile(field.path, options))).stays_within(levels);
      return paths;
    };
    own_ = TRY(compile(fields.own, 0));
    for (const Fields::Child& child : fields.children) {
      children_.push_back({TRY(compile({{child.name, child.path}}, 0))[0],
                           TRY(compile(child.own, child.path == "." ? 0 : 1)), child.own});
    }
    return rows_.open(may_stream);
  }

  Result<bool> next() override { return (row_ = TRY(rows_.next())) != nullptr; }

  Result<void> pack(ByteBuffer& out) override {
    TRY(pack_fields(own_, row_, out));
    for (const Child& child : children_) {
      ByteBuffer rows;
      pack_names(child.fields, rows);
      for (xmlNode* element : TRY(rows_of(child))) TRY(pack_fields(child.own, element, rows));
      if (rows.size() > kMaxRecordBytes) return too_long();
      record::pack(Cell::of(rows.view(), CellKind::kRows), out);
    }
    return {};
  }

  Result<void> survey(Fields& found) override {
    known_.resize(1 + children_.size());
    std::set<const xmlNode*> of_children;
    for (size_t i = 0; i < children_.size(); ++i) {
      for (xmlNode* element : TRY(rows_of(children_[i]))) {
        of_children.insert(element);
        survey_element(element, {}, {}, known_[i + 1], found.children[i].own);
      }
    }
    survey_element(row_, {}, of_children, known_[0], found.own);
    if (std::ranges::all_of(known_, [](const auto& paths) { return paths.size() < kMostFields; }))
      return {};
    return Error::fatal("it has more than {} different fields", kMostFields)
        .hint("declare the fields to read, each with its `path`");
  }

 private:
  struct Child {
    Path rows;
    std::vector<Path> own;
    std::vector<Field> fields;
  };

  static Error too_long() {
    return Error::fatal("a record's fields are longer than {} MiB", kMaxRecordBytes >> 20);
  }

  Result<std::vector<xmlNode*>> rows_of(const Child& child) const {
    std::vector<xmlNode*> elements;
    TRY(child.rows.select(row_, elements));
    std::erase_if(elements, [](const xmlNode* node) { return node->type != XML_ELEMENT_NODE; });
    return elements;
  }

  Cell cell_of_nodes() {
    text_.clear();
    if (nodes_.empty()) return {};
    if (nodes_.size() == 1) {
      append_content(nodes_[0], text_);
      return is_nil(nodes_[0]) ? Cell::null() : Cell::of(text_.view());
    }
    for (const xmlNode* node : nodes_) {
      ByteBuffer content;
      append_content(node, content);
      text_.push(text_.size() == 0 ? '[' : ',');
      is_nil(node) ? text_.append("null") : append_json_string(text_, content.view());
      if (text_.size() > kMaxRecordBytes) break;
    }
    text_.push(']');
    return Cell::of(text_.view(), CellKind::kJson);
  }

  Result<void> pack_fields(const std::vector<Path>& paths, xmlNode* element, ByteBuffer& out) {
    for (const Path& path : paths) {
      nodes_.clear();
      const std::optional<std::string> value = TRY(path.select(element, nodes_));
      const Cell cell = value ? Cell::of(*value) : cell_of_nodes();
      if (cell.size > kMaxRecordBytes || out.size() > 2 * kMaxRecordBytes) return too_long();
      record::pack(cell, out);
    }
    return {};
  }

  // `outer` is empty for the record's own element.
  static void survey_element(const xmlNode* element, const Field& outer,
                             const std::set<const xmlNode*>& left_out, std::set<std::string>& known,
                             std::vector<Field>& fields) {
    const auto inner = [&](const xmlChar* name, const char* mark) {
      return outer.path.empty()
                 ? Field{std::string(text_of(name)), fmt::format("~{}{}", mark, text_of(name))}
                 : Field{fmt::format("{}.{}", outer.name, text_of(name)),
                         fmt::format("{}/{}{}", outer.path, mark, text_of(name))};
    };
    const auto note = [&](Field field) {
      if (known.size() >= kMostFields || !known.insert(field.path).second) return;
      if (std::ranges::count(fields, field.path, &Field::path) > 0) return;
      if (std::ranges::count(fields, field.name, &Field::name) > 0)
        field.name = field.path.substr(1);
      fields.push_back(std::move(field));
    };
    bool has_text = false;
    bool has_elements = false;
    for (const xmlAttr* attribute = element->properties; attribute != nullptr;
         attribute = attribute->next) {
      if (attribute->ns == nullptr || !text_of(attribute->ns->href).ends_with("XMLSchema-instance"))
        note(inner(attribute->name, "@"));
    }
    for (const xmlNode* child = element->children; child != nullptr; child = child->next) {
      has_text |= child->type == XML_TEXT_NODE && !trim(text_of(child->content)).empty();
      has_elements |= child->type == XML_ELEMENT_NODE;
      if (child->type == XML_ELEMENT_NODE && !left_out.contains(child))
        survey_element(child, inner(child->name, ""), left_out, known, fields);
    }
    if (outer.path.empty() && has_text) note({std::string(text_of(element->name)), "~."});
    if (!outer.path.empty() &&
        (has_text || (!has_elements && (element->properties == nullptr || is_nil(element)))))
      note(outer);
  }

  Rows rows_;
  std::vector<Path> own_;
  std::vector<Child> children_;
  xmlNode* row_ = nullptr;
  std::vector<xmlNode*> nodes_;
  ByteBuffer text_;
  std::vector<std::set<std::string>>
      known_;  // The paths of the record's fields, then of each child's.
};

}  // namespace

Result<std::unique_ptr<Reader>> Reader::open(ByteStream& stream, const Options& options,
                                             const Fields& fields) {
  auto reader = std::make_unique<XmlReader>(stream, options);
  TRY(reader->open(options, fields));
  return reader;
}

}  // namespace penstock::formats::xml
