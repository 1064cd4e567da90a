#include <deque>

#include "formats/json/json.h"
#include "formats/json/key_tree.h"
#include "formats/json/walker.h"

namespace penstock::formats::json {
namespace {

struct Seen;
using Node = KeyTree<Seen>;
struct Seen {
  bool is_there = false;
  bool has_value = false;  // Something other than an object or null.
  Node* rows = nullptr;    // A child's.
};

void list_fields(const Node& node, const Field& outer, std::vector<Field>& fields) {
  for (const auto& member : node.members) {
    if (!member->data.is_there || member->data.rows != nullptr) continue;
    const std::string dot = outer.path.empty() ? "" : ".";
    Field field{outer.name + dot + member->key, outer.path + dot + escape_dots(member->key),
                outer.is_spare};
    const bool is_leaf = member->data.has_value || member->members.empty();
    fields.push_back({field.name, field.path, field.is_spare || !is_leaf});
    field.is_spare |= is_leaf;
    list_fields(*member, field, fields);
  }
}

class JsonSurvey final : public Survey {
 public:
  using State = Node*;

  explicit JsonSurvey(const std::vector<Fields::Child>& children) : children_(children) {
    for (const Fields::Child& child : children)
      root_.add_path(child.path).data.rows = &rows_.emplace_back();
  }

  Result<void> add(std::string chunk, char record_end) override {
    const size_t size = chunk.size();
    chunk.append(Walker::kPadding, ' ');
    for (std::string_view rest(chunk.data(), size); !rest.empty(); arena_.reset())
      (void)walker_.walk(take_until(rest, record_end), arena_, *this, &root_);
    if (keys_ < kMostFields) return {};
    return Error::fatal("it has more than {} different keys", kMostFields)
        .hint("declare the fields to read, each with its `path`");
  }

  Fields fields() const override {
    Fields found{.children = children_};
    list_fields(root_, {}, found.own);
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i].data.has_value) found.children[i].own.push_back({"value", ""});
      list_fields(rows_[i], {}, found.children[i].own);
    }
    return found;
  }

  Node* member(Node* object, std::string_view key) {
    if (object == nullptr || keys_ == kMostFields) return nullptr;
    Node& node = object->add(key);
    keys_ += std::exchange(node.data.is_there, true) ? 0 : 1;
    return &node;
  }
  static Node* element(Node* array) { return array != nullptr ? array->data.rows : nullptr; }
  static void open(Node*& node, bool is_array) {
    if (node != nullptr && is_array) node->data.has_value = true;
    if (node != nullptr && !is_array && node->data.rows != nullptr) node = node->data.rows;
  }
  static void close(Node* /*node*/, std::string_view /*text*/) {}
  static void value(Node* node, record::Cell cell) {
    if (node != nullptr && cell.has_value())
      (node->data.rows != nullptr ? node->data.rows : node)->data.has_value = true;
  }

 private:
  std::vector<Fields::Child> children_;
  Node root_;
  std::deque<Node> rows_;
  size_t keys_ = 0;
  Walker walker_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<Survey> make_survey(const std::vector<Fields::Child>& children) {
  return std::make_unique<JsonSurvey>(children);
}

}  // namespace penstock::formats::json
