#include "formats/streams.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <vector>

#include "base/text.h"
#include "base/transcoder.h"

namespace penstock::formats {
namespace {

constexpr size_t kBlockBytes = 128 << 10;

class FileStream final : public ByteStream {
 public:
  explicit FileStream(File& file) : file_(file) {}
  Result<size_t> read(char* into, size_t size) override { return file_.read(into, size); }
  Result<void> skip(int64_t size) override { return file_.seek(size); }

 private:
  File& file_;
};

// Reads one or more compressed members in a row.
class Unpacker : public ByteStream {
 public:
  explicit Unpacker(std::unique_ptr<ByteStream> packed) : packed_(std::move(packed)) {}

  Result<size_t> read(char* into, size_t size) final {
    size_t done = 0;
    while (done < size) {
      if (input_.empty())
        input_ = {block_.data(), TRY(packed_->read(block_.data(), block_.size()))};
      const bool starved = input_.empty();
      if (starved && between_members_) break;
      const size_t made = TRY(unpack(into + done, size - done));
      if (starved && made == 0 && !between_members_)
        return Error::fatal("the compressed data is cut short");
      done += made;
    }
    return done;
  }

 protected:
  // Uses up some of input_, and sets between_members_.
  virtual Result<size_t> unpack(char* into, size_t size) = 0;

  std::string_view input_;
  bool between_members_ = true;

 private:
  std::unique_ptr<ByteStream> packed_;
  std::string block_ = std::string(kBlockBytes, '\0');
};

uint8_t* bytes_at(const char* data) { return reinterpret_cast<uint8_t*>(const_cast<char*>(data)); }

class GzipStream final : public Unpacker {
 public:
  using Unpacker::Unpacker;

 private:
  Result<size_t> unpack(char* into, size_t size) override {
    if (between_members_) {
      isal_inflate_init(&state_);
      isal_gzip_header_init(&header_);
      in_header_ = true;
    }
    state_.next_in = bytes_at(input_.data());
    state_.avail_in = input_.size();
    state_.next_out = bytes_at(into);
    state_.avail_out = size;
    // isal_inflate would read the header too, but not one that spans two blocks.
    const int outcome =
        in_header_ ? isal_read_gzip_header(&state_, &header_) : isal_inflate(&state_);
    if (outcome < 0 || outcome > ISAL_END_INPUT)
      return Error::fatal("the data is not gzip, or is damaged");
    in_header_ = in_header_ && outcome == ISAL_END_INPUT;
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    input_.remove_prefix(input_.size() - state_.avail_in);
    between_members_ = state_.block_state == ISAL_BLOCK_FINISH;
    return size - state_.avail_out;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool in_header_ = false;
};

class ZstdStream final : public Unpacker {
 public:
  using Unpacker::Unpacker;

 private:
  Result<size_t> unpack(char* into, size_t size) override {
    ZSTD_inBuffer in{input_.data(), input_.size(), 0};
    ZSTD_outBuffer out{into, size, 0};
    const size_t outcome = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(outcome) != 0)
      return Error::fatal("the data is not zstd, or is damaged: {}", ZSTD_getErrorName(outcome));
    input_.remove_prefix(in.pos);
    between_members_ = outcome == 0;
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, FreeWith<ZSTD_freeDCtx>> context_{ZSTD_createDCtx()};
};

class DecodingStream final : public ByteStream {
 public:
  DecodingStream(std::unique_ptr<ByteStream> encoded, Transcoder transcoder)
      : encoded_(std::move(encoded)), transcoder_(std::move(transcoder)) {}

  Result<size_t> read(char* into, size_t size) override {
    size_t done = 0;
    while (done < size && (!ready_.empty() || more_)) {
      if (ready_.empty()) TRY(refill());
      const size_t taken = ready_.copy(into + done, size - done);
      ready_.remove_prefix(taken);
      done += taken;
    }
    return done;
  }

 private:
  Result<void> refill() {
    block_.clear();
    text_.clear();
    more_ = TRY(encoded_->append_to(block_, kBlockBytes));
    if (!transcoder_.convert(block_, !more_, text_)) {
      text_.push('\xFF');
      more_ = false;
    }
    ready_ = text_.view();
    return {};
  }

  std::unique_ptr<ByteStream> encoded_;
  Transcoder transcoder_;
  std::string block_;
  ByteBuffer text_;
  std::string_view ready_;
  bool more_ = true;
};

void gzip(std::string_view plain, ByteBuffer& out) {
  thread_local std::vector<uint8_t> workspace(ISAL_DEF_LVL2_DEFAULT);
  thread_local const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->level = 2;
  stream->level_buf = workspace.data();
  stream->level_buf_size = workspace.size();
  stream->next_in = bytes_at(plain.data());
  stream->avail_in = plain.size();
  stream->avail_out = plain.size() + plain.size() / 8 + 1024;
  stream->next_out = bytes_at(out.room(stream->avail_out));
  PENSTOCK_CHECK(isal_deflate_stateless(stream.get()) == COMP_OK);
  out.commit(reinterpret_cast<char*>(stream->next_out));
}

void zstd(std::string_view plain, ByteBuffer& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, FreeWith<ZSTD_freeCCtx>> context(ZSTD_createCCtx());
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t most = ZSTD_compressBound(plain.size());
  char* to = out.room(most);
  const size_t size = ZSTD_compress2(context.get(), to, most, plain.data(), plain.size());
  PENSTOCK_CHECK(ZSTD_isError(size) == 0);
  out.commit(to + size);
}

}  // namespace

Compression take_compression(std::string& name) {
  for (const auto& [extension, compression] :
       {std::pair{".gz", Compression::kGzip}, {".zst", Compression::kZstd}}) {
    if (!ascii_lower(name).ends_with(extension)) continue;
    name.resize(name.rfind('.'));
    return compression;
  }
  return Compression::kNone;
}

Result<void> ByteStream::skip(int64_t size) {
  std::string block(kBlockBytes, '\0');
  while (const size_t got = TRY(read(block.data(), std::min<size_t>(size, block.size()))))
    size -= static_cast<int64_t>(got);
  return {};
}

Result<bool> ByteStream::append_to(std::string& text, size_t size) {
  const size_t before = text.size();
  text.resize(before + size);
  const size_t got = TRY(read(text.data() + before, size));
  text.resize(before + got);
  return got == size;
}

Result<std::unique_ptr<ByteStream>> open_text(File& file, const Wrapping& wrapping) {
  std::unique_ptr<ByteStream> stream = std::make_unique<FileStream>(file);
  if (wrapping.compression == Compression::kGzip)
    stream = std::make_unique<GzipStream>(std::move(stream));
  if (wrapping.compression == Compression::kZstd)
    stream = std::make_unique<ZstdStream>(std::move(stream));
  if (wrapping.encoding.empty()) return stream;
  return std::make_unique<DecodingStream>(std::move(stream),
                                          TRY(Transcoder::open(wrapping.encoding, "UTF-8")));
}

Result<std::string> wrap(std::string_view text, const Wrapping& wrapping) {
  thread_local ByteBuffer encoded;
  thread_local ByteBuffer packed;
  encoded.clear();
  packed.clear();
  if (!wrapping.encoding.empty()) {
    if (!TRY(Transcoder::open("UTF-8", wrapping.encoding)).convert(text, true, encoded)) {
      return Error::bad_record("the target's encoding, {}, lacks one of the characters",
                               wrapping.encoding);
    }
    text = encoded.view();
  }
  if (wrapping.compression == Compression::kNone) return std::string(text);
  (wrapping.compression == Compression::kGzip ? gzip : zstd)(text, packed);
  return std::string(packed.view());
}

}  // namespace penstock::formats
