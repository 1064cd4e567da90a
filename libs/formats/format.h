#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "record/table.h"

namespace penstock::formats {

constexpr size_t kMaxRecordBytes = 64 << 20;

// As many records as stay in the processor's cache.
struct Slice {
  // A record that could not be cut into the columns. Its cells in the table are empty.
  struct Malformed {
    uint32_t position;
    std::string reason;
    std::string_view text;
  };

  record::Table table;
  std::vector<Malformed> malformed;  // In order.
};

// Turns a chunk into slices. Cells point into the chunk or the decoder, until the next slice.
class Decoder {
 public:
  virtual ~Decoder() = default;

  virtual void start(std::string_view chunk, int64_t first_line) = 0;
  // Fills just the `wanted` columns. False at the end. After an error, no more records follow.
  virtual Result<bool> next(const std::vector<int>& wanted, Slice& slice) = 0;

  // Of a record in the latest slice; cheapest in ascending order. 0 if the format has no lines.
  virtual int64_t line_of(uint32_t position) = 0;
  virtual std::vector<record::Cell> cells_of(uint32_t position) = 0;
};

// Writes rows. It is immutable, so threads may share it.
class Encoder {
 public:
  // A file is the head, then runs of rows with the joint between any two, then the tail.
  struct Frame {
    std::string head;
    std::string joint;
    std::string tail;
  };

  virtual ~Encoder() = default;
  virtual Frame frame() const { return {}; }
  // Continues the run of rows in `out`.
  virtual void encode(const record::Selection& rows, ByteBuffer& out) const = 0;
};

}  // namespace penstock::formats
