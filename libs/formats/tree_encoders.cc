#include "formats/tree_encoders.h"

#include <algorithm>

#include "formats/fields.h"
#include "formats/text_encoders.h"
#include "formats/xml/text.h"
#include "record/packed.h"

namespace penstock::formats {
namespace {

using record::Cell;
using record::CellKind;
using Row = std::span<const Cell>;

struct Node {
  std::string key;
  std::string written;  // The key as the format spells it.
  int column = -1;
  bool is_list = false;  // Its members then take their cells from its own rows.
  std::vector<Node> members;
};

// In XML, an element can have both a text and attributes.
Result<void> grow(Node& root, const std::vector<Branch>& columns, bool is_xml) {
  for (int column = 0; column < std::ssize(columns); ++column) {
    const Branch& branch = columns[column];
    const auto clash = [&] {
      return Error::fatal(
                 "the field {} clashes with another that has its name, or that it lies within",
                 cite(branch.path))
          .hint("write \\. for a dot that is part of a name");
    };
    Node* node = &root;
    for (const std::string& key : split_dotted(branch.path)) {
      const bool is_attribute = is_xml && key.starts_with('@');
      if (node != &root &&
          (node->is_list || (is_xml ? node->key.starts_with('@') : node->column >= 0)))
        return clash();
      if (is_xml && key.size() == (is_attribute ? 1 : 0))
        return Error::fatal("a field of XML needs a name");
      const auto known = std::ranges::find(node->members, key, &Node::key);
      node = known != node->members.end()
                 ? &*known
                 : &node->members.emplace_back(
                       Node{key, is_xml ? xml::encode_name(key.substr(is_attribute ? 1 : 0))
                                        : json_string(key) + ":"});
    }
    node->is_list = !branch.inner.empty();
    if (node->column >= 0 || ((!is_xml || node->is_list) && !node->members.empty()) ||
        (is_xml && node->is_list && node->key.starts_with('@')))
      return clash();
    node->column = column;
    TRY(grow(*node, branch.inner, is_xml));
  }
  return {};
}

void each_row(const record::Selection& rows, const auto& visit) {
  std::vector<Cell> cells(rows.columns.size());
  for (const uint32_t row : rows.rows) {
    for (size_t i = 0; i < cells.size(); ++i) cells[i] = rows.columns[i][row];
    visit(cells);
  }
}

class JsonTreeEncoder final : public Encoder {
 public:
  JsonTreeEncoder(Node root, bool as_array) : root_(std::move(root)), as_array_(as_array) {}

  Frame frame() const override { return make_json_encoder({}, as_array_)->frame(); }
  void encode(const record::Selection& rows, ByteBuffer& out) const override {
    each_row(rows, [&](Row row) {
      if (as_array_ && out.size() > 0) out.append(",\n");
      write_object(root_, row, out);
      if (!as_array_) out.push('\n');
    });
  }

 private:
  static void write_object(const Node& node, Row row, ByteBuffer& out) {
    for (const Node& member : node.members) {
      out.push(&member == node.members.data() ? '{' : ',');
      out.append(member.written);
      member.column < 0 ? write_object(member, row, out)
                        : write_value(member, row[member.column], out);
    }
    out.push('}');
  }

  static void write_value(const Node& node, Cell cell, ByteBuffer& out) {
    if (!cell.has_value()) return out.append("null");
    if (cell.kind != CellKind::kRows)
      return cell.is_json() ? out.append(cell.text()) : append_json_string(out, cell.text());
    const record::NestedRows rows(cell);
    out.push('[');
    for (size_t i = 0; i < rows.size(); ++i) {
      if (i > 0) out.push(',');
      write_object(node, rows[i], out);
    }
    out.push(']');
  }

  Node root_;
  bool as_array_;
};

class XmlEncoder final : public Encoder {
 public:
  XmlEncoder(Node row, XmlStyle style) : row_(std::move(row)), style_(std::move(style)) {}

  Frame frame() const override {
    const std::string root = xml::encode_name(style_.root);
    return {fmt::format("<?xml version=\"1.0\" encoding=\"{}\"?>\n<{}>\n", style_.encoding, root),
            "", fmt::format("</{}>\n", root)};
  }
  void encode(const record::Selection& rows, ByteBuffer& out) const override {
    each_row(rows, [&](Row row) {
      write_element(row_, {}, row, out);
      out.push('\n');
    });
  }

 private:
  static bool has_content(const Node& node, Row row) {
    if (node.column >= 0 && (node.is_list || row[node.column].has_value()))
      return row[node.column].has_value();
    return std::ranges::any_of(node.members,
                               [&](const Node& member) { return has_content(member, row); });
  }

  static void write_element(const Node& node, std::string_view text, Row row, ByteBuffer& out) {
    out.push('<');
    out.append(node.written);
    for (const Node& member : node.members) {
      if (!member.key.starts_with('@') || !has_content(member, row)) continue;
      out.append(" " + member.written + "=\"");
      xml::append_escaped(out, row[member.column].text());
      out.push('"');
    }
    out.push('>');
    xml::append_escaped(out, text);
    for (const Node& member : node.members) {
      if (member.key.starts_with('@') || !has_content(member, row)) continue;
      if (!member.is_list) {
        write_element(member, member.column >= 0 ? row[member.column].text() : "", row, out);
        continue;
      }
      const record::NestedRows rows(row[member.column]);
      for (size_t i = 0; i < rows.size(); ++i) write_element(member, {}, rows[i], out);
    }
    out.append("</");
    out.append(node.written);
    out.push('>');
  }

  Node row_;
  XmlStyle style_;
};

}  // namespace

Result<std::unique_ptr<Encoder>> make_nested_json_encoder(const std::vector<Branch>& columns,
                                                          bool as_array) {
  Node root;
  TRY(grow(root, columns, false));
  if (!std::ranges::all_of(root.members, [](const Node& member) { return member.members.empty(); }))
    return std::make_unique<JsonTreeEncoder>(std::move(root), as_array);
  std::vector<std::string> names;
  for (const Node& member : root.members) names.push_back(member.key);
  return make_json_encoder(names, as_array);
}

Result<std::unique_ptr<Encoder>> make_xml_encoder(const std::vector<Branch>& columns,
                                                  const XmlStyle& style) {
  Node row{.written = xml::encode_name(style.row)};
  TRY(grow(row, columns, true));
  return std::make_unique<XmlEncoder>(std::move(row), style);
}

}  // namespace penstock::formats
