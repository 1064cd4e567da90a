#pragma once

#include <vector>

#include "record/cell.h"

namespace penstock::record {

// Rows of cells, stored column by column. A column that nobody asked for may be left unfilled.
class Table {
 public:
  // Forgets the contents but keeps the memory.
  void resize(size_t columns, size_t rows) {
    columns_ = columns;
    rows_ = rows;
    if (cells_.size() < columns * rows) cells_.resize(columns * rows);
  }

  size_t columns() const { return columns_; }
  size_t rows() const { return rows_; }
  Cell* column(size_t index) { return cells_.data() + index * rows_; }
  const Cell* column(size_t index) const { return cells_.data() + index * rows_; }

 private:
  size_t columns_ = 0;
  size_t rows_ = 0;
  std::vector<Cell> cells_;
};

// Some rows of some columns, which may belong to different tables. It owns no cells.
struct Selection {
  std::vector<const Cell*> columns;
  std::vector<uint32_t> rows;  // Ascending positions in every column.
};

}  // namespace penstock::record
