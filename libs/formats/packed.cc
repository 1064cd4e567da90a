#include "formats/packed.h"

#include "record/packed.h"

namespace penstock::formats {
namespace {

class PackedDecoder final : public Decoder {
 public:
  explicit PackedDecoder(size_t columns) : columns_(columns) {}

  void start(std::string_view chunk, int64_t /*first_line*/) override {
    next_ = chunk.data();
    end_ = next_ + chunk.size();
  }

  Result<bool> next(const std::vector<int>& wanted, Slice& slice) override {
    constexpr size_t kSliceCells = 4096;
    cells_.clear();
    while (next_ < end_ && cells_.size() < kSliceCells) {
      for (size_t i = 0; i < columns_; ++i) cells_.push_back(record::unpack(next_));
    }
    const size_t rows = cells_.size() / columns_;
    slice.malformed.clear();
    slice.table.resize(columns_, rows);
    for (const int column : wanted) {
      record::Cell* to = slice.table.column(column);
      for (size_t row = 0; row < rows; ++row) to[row] = cells_[row * columns_ + column];
    }
    return rows > 0;
  }

  int64_t line_of(uint32_t /*position*/) override { return 0; }
  std::vector<record::Cell> cells_of(uint32_t position) override {
    const record::Cell* first = cells_.data() + position * columns_;
    return {first, first + columns_};
  }

 private:
  size_t columns_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::vector<record::Cell> cells_;
};

class PackedEncoder final : public Encoder {
 public:
  explicit PackedEncoder(std::vector<std::string> names) : names_(std::move(names)) {}

  Frame frame() const override {
    ByteBuffer head;
    for (const std::string& name : names_) record::pack(record::Cell::of(name), head);
    return {.head = std::string(head.view())};
  }
  void encode(const record::Selection& rows, ByteBuffer& out) const override {
    for (const uint32_t row : rows.rows) {
      for (const record::Cell* column : rows.columns) record::pack(column[row], out);
    }
  }

 private:
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<Encoder> make_packed_encoder(std::vector<std::string> names) {
  return std::make_unique<PackedEncoder>(std::move(names));
}

std::unique_ptr<Decoder> make_packed_decoder(size_t columns) {
  return std::make_unique<PackedDecoder>(columns);
}

}  // namespace penstock::formats
