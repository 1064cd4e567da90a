#pragma once

#include <vector>

#include "base/file.h"
#include "formats/xlsx/number_format.h"
#include "formats/xlsx/part.h"

namespace penstock::formats::xlsx {

// What a workbook holds besides its sheets' cells.
struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool is_visible;
  };

  static Result<Workbook> open(File& file);

  // As a cell of CSV.
  std::optional<std::string_view> shared_text(size_t index) const {
    if (index + 1 >= text_starts.size()) return std::nullopt;
    return texts.view().substr(text_starts[index], text_starts[index + 1] - text_starts[index]);
  }

  std::unique_ptr<zip_t, FreeWith<zip_discard>> archive;
  std::vector<Sheet> sheets;
  bool counts_from_1904 = false;
  std::vector<NumberFormat> styles;
  ByteBuffer texts;
  std::vector<uint32_t> text_starts{0};
};

// Collects the text of a string item, which may come in several runs.
class RichText {
 public:
  void start(std::string_view element) { is_reading_aid_ |= element == "rPh"; }
  void end(std::string_view element, std::string_view text) {
    if (element == "t" && !is_reading_aid_ && text_.size() < (128 << 20)) text_ += text;
    is_reading_aid_ &= element != "rPh";
  }
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  bool is_reading_aid_ = false;
};

// In quotes, and with escapes such as _x000D_ undone.
void append_quoted(std::string_view text, ByteBuffer& out);

}  // namespace penstock::formats::xlsx
