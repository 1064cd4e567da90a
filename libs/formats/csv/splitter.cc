#include "formats/csv/splitter.h"

#include "formats/format.h"

namespace penstock::formats::csv {

Result<Cut> Splitter::next(size_t bytes, std::string& chunk) {
  chunk.reserve(rest_.size() + bytes + 1);
  chunk = rest_;
  while (true) {
    if (more_) more_ = TRY(stream_.append_to(chunk, bytes));
    const size_t size = chunk.size();
    if (!more_ && !chunk.ends_with('\n') && !chunk.ends_with('\r')) chunk += '\n';
    Cut cut = cut_rows(chunk, dialect_, more_);
    if (cut.bytes > 0) {
      rest_.assign(chunk, std::min(cut.bytes, size), size - std::min(cut.bytes, size));
      chunk.resize(cut.bytes);
      cut.bytes = std::min(cut.bytes, size);
      return cut;
    }
    if (!more_)
      return Error::fatal("a quote is opened and never closed")
          .hint("within a quoted value, a quote is written twice");
    if (size > kMaxRecordBytes + 1)
      return Error::fatal("a record is longer than {} MiB", kMaxRecordBytes >> 20)
          .hint("is a quote opened and never closed?");
    bytes = std::min(size, kMaxRecordBytes + 2 - size);
  }
}

}  // namespace penstock::formats::csv
