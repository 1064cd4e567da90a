#include <deque>

#include "formats/json/json.h"
#include "formats/json/key_tree.h"
#include "formats/json/walker.h"
#include "record/packed.h"

namespace penstock::formats::json {
namespace {

using record::Cell;
using record::CellKind;

constexpr size_t kSliceCells = 4096;

struct Child;
struct Uses {
  std::vector<Cell*> cells;  // Those that take the value here.
  Child* child = nullptr;    // Whose rows are here.
  uint64_t visit = 0;
};
using Node = KeyTree<Uses>;

// The cells of one row, and the tree that leads to them.
struct Row {
  explicit Row(const std::vector<Field>& fields) : cells(fields.size()) {
    for (size_t i = 0; i < fields.size(); ++i)
      root.add_path(fields[i].path).data.cells.push_back(&cells[i]);
  }

  std::vector<Cell> cells;
  Node root;
};

struct Child {
  Row row;
  ByteBuffer packed;
  size_t names_bytes = 0;
};

class RowFiller {
 public:
  struct State {
    Node* node = nullptr;
    Child* row_of = nullptr;  // The value is one of this child's rows.
    uint64_t visit = 0;       // Tells this object from every other.
  };

  RowFiller(const Fields& fields, Arena& arena) : row_(fields.own), arena_(arena) {
    for (const Fields::Child& settings : fields.children) {
      Child& child = children_.emplace_back(Row(settings.own));
      pack_names(settings.own, child.packed);
      child.names_bytes = child.packed.size();
      row_.root.add_path(settings.path).data.child = &child;
    }
  }

  Result<void> read(std::string_view text, Cell* cells) {
    std::ranges::fill(row_.cells, Cell());
    for (Child& child : children_) {
      std::ranges::fill(child.row.cells, Cell());
      child.packed.truncate(child.names_bytes);
    }
    if (!text.starts_with('{')) return Error::bad_record("it is not a JSON object");
    TRY(walker_.walk(text, arena_, *this, State{&row_.root}));
    cells = std::ranges::copy(row_.cells, cells).out;
    for (const Child& child : children_) {
      if (child.packed.size() > kMaxRecordBytes)
        return Error::bad_record("its child rows are longer than {} MiB", kMaxRecordBytes >> 20);
      *cells++ = Cell::of(arena_.copy(child.packed.view()), CellKind::kRows);
    }
    return {};
  }

  State member(const State& object, std::string_view key) {
    Node* node = object.node != nullptr ? object.node->find(key) : nullptr;
    if (node != nullptr && std::exchange(node->data.visit, object.visit) == object.visit)
      throw Refusal{fmt::format("the key {} is given twice", cite(key))};
    return {node};
  }
  static State element(const State& array) {
    Child* child = array.node != nullptr ? array.node->data.child : nullptr;
    return {child != nullptr ? &child->row.root : nullptr, child};
  }
  void open(State& state, bool is_array) {
    state.visit = ++visits_;
    // A lone object stands for a list of one.
    if (!is_array && state.node != nullptr && state.node->data.child != nullptr)
      state = {&state.node->data.child->row.root, state.node->data.child, visits_};
  }
  void close(const State& state, std::string_view text) {
    if (state.node == nullptr || state.node->data.cells.empty()) return end_row(state);
    char* compact = arena_.allocate(text.size() + Walker::kPadding);
    size_t size = 0;
    if (simdjson::minify(text.data(), text.size(), compact, size) != simdjson::SUCCESS)
      throw Refusal{"it is not valid JSON"};
    give(*state.node, Cell::of({compact, size}, CellKind::kJson));
    end_row(state);
  }
  static void value(const State& state, Cell cell) {
    if (state.node == nullptr) return;
    give(*state.node, cell);
    if (state.node->data.child != nullptr && cell.has_value()) return value(element(state), cell);
    end_row(state);
  }

 private:
  // What lies within a null is null too.
  static void give(const Node& node, Cell cell) {
    for (Cell* to : node.data.cells) *to = cell;
    for (size_t i = 0; cell.kind == CellKind::kNull && i < node.members.size(); ++i)
      give(*node.members[i], cell);
  }
  static void end_row(const State& state) {
    if (state.row_of == nullptr) return;
    for (Cell& cell : state.row_of->row.cells) {
      if (state.row_of->packed.size() <= kMaxRecordBytes) record::pack(cell, state.row_of->packed);
      cell = {};
    }
  }

  Row row_;
  std::deque<Child> children_;
  Arena& arena_;
  Walker walker_;
  uint64_t visits_ = 0;
};

class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const Fields& fields, char record_end)
      : columns_(fields.own.size() + fields.children.size()),
        record_end_(record_end),
        filler_(fields, arena_) {}

  void start(std::string_view chunk, int64_t first_line) override {
    padded_.reserve(chunk.size() + Walker::kPadding);
    padded_.assign(chunk).append(Walker::kPadding, ' ');
    rest_ = {padded_.data(), chunk.size()};
    counted_to_ = padded_.data();
    counted_line_ = first_line;
  }

  Result<bool> next(const std::vector<int>& wanted, Slice& slice) override {
    arena_.reset();
    starts_.clear();
    slice.malformed.clear();
    cells_.resize(kSliceCells + columns_);
    while (!rest_.empty() && starts_.size() * columns_ < kSliceCells) {
      const std::string_view text = Walker::trim_spaces(take_until(rest_, record_end_));
      if (text.empty()) continue;
      Cell* cells = &cells_[starts_.size() * columns_];
      if (const Result<void> read = filler_.read(text, cells); !read) {
        slice.malformed.push_back({static_cast<uint32_t>(starts_.size()),
                                   valid_utf8(read.error().message()),
                                   arena_.copy(valid_utf8(text))});
        std::fill_n(cells, columns_, Cell::null());
      }
      starts_.push_back(text.data());
    }
    slice.table.resize(columns_, starts_.size());
    for (const int column : wanted) {
      Cell* to = slice.table.column(column);
      for (size_t row = 0; row < starts_.size(); ++row) to[row] = cells_[row * columns_ + column];
    }
    return !starts_.empty();
  }

  int64_t line_of(uint32_t position) override {
    const char* start = starts_[position];
    counted_line_ += start < counted_to_ ? -std::count(start, counted_to_, '\n')
                                         : std::count(counted_to_, start, '\n');
    counted_to_ = start;
    return counted_line_;
  }
  std::vector<Cell> cells_of(uint32_t position) override {
    const Cell* first = cells_.data() + position * columns_;
    return {first, first + columns_};
  }

 private:
  const size_t columns_;
  const char record_end_;
  Arena arena_;
  RowFiller filler_;
  std::string padded_;
  std::string_view rest_;
  std::vector<const char*> starts_;
  std::vector<Cell> cells_;
  const char* counted_to_ = nullptr;
  int64_t counted_line_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(const Fields& fields, char record_end) {
  return std::make_unique<JsonDecoder>(fields, record_end);
}

}  // namespace penstock::formats::json
