#pragma once

#include "mapping/mapper.h"
#include "runtime/context.h"

namespace penstock::transformer {

// Decodes, maps and encodes the chunks of one input, a slice at a time while it is in the cache.
// One thread uses it.
class Transformation {
 public:
  Transformation(std::shared_ptr<const runtime::Job> job, int input, mapping::Binding binding);

  int input() const { return input_; }
  // Fills the batch from its chunk. After an error, it holds the records before the fault.
  Result<void> run(v1::Batch& batch);

 private:
  Result<void> map_slices(v1::Batch& batch);
  void add_rows(const mapping::Mapped::Section& mapped, int section, v1::Batch& batch);

  void add_notes(const mapping::Mapped& mapped, int64_t rows_before, v1::Batch& batch) const;

  std::shared_ptr<const runtime::Job> job_;
  int input_;
  mapping::Binding binding_;
  mapping::Mapper mapper_;
  std::unique_ptr<formats::Decoder> decoder_;
  formats::Slice slice_;
  std::vector<ByteBuffer> encoded_;
};

}  // namespace penstock::transformer
