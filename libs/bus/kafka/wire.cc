#include "bus/kafka/wire.h"

#include <lz4.h>

#include "base/identity.h"
#include "base/text.h"

namespace penstock::bus::kafka {
namespace {

constexpr size_t kFewestBytesToCompress = 4 << 10;
constexpr size_t kMostMessageBytes = 900'000;  // Under the defaults of brokers and clients.
constexpr size_t kMostEnvelopeBytes = 1 << 30;

// The data lives for milliseconds, so speed counts for more than size. Its own size comes first.
std::string compress(std::string_view plain) {
  const auto size = static_cast<int32_t>(plain.size());
  std::string message(1 + sizeof(size) + LZ4_compressBound(size), 'L');
  std::memcpy(message.data() + 1, &size, sizeof(size));
  message.resize(1 + sizeof(size) +
                 LZ4_compress_default(plain.data(), message.data() + 1 + sizeof(size), size,
                                      LZ4_compressBound(size)));
  return message;
}

Result<v1::Envelope> parse(std::string_view message, Topic topic) {
  std::unique_ptr<char[]> plain;
  if (message.size() > sizeof(uint32_t) && consume(message, "L")) {
    const auto size = load<uint32_t>(message.data());
    message.remove_prefix(sizeof(size));
    if (size <= kMostEnvelopeBytes) plain = std::make_unique_for_overwrite<char[]>(size);
    if (!plain || LZ4_decompress_safe(message.data(), plain.get(), static_cast<int>(message.size()),
                                      static_cast<int>(size)) != static_cast<int>(size))
      return Error::invalid("it cannot be decompressed");
    message = {plain.get(), size};
  } else if (!consume(message, "P")) {
    return Error::invalid("it is not in Penstock's format");
  }
  v1::Envelope envelope;
  if (!envelope.ParseFromArray(message.data(), static_cast<int>(message.size())) ||
      envelope.body_case() != topic)
    return Error::invalid("it is no envelope of this topic");
  return envelope;
}

}  // namespace

Result<std::string> to_wire(const v1::Envelope& envelope, blobs::Blobs& blobs) {
  std::string message = "P";
  if (!envelope.AppendToString(&message) || message.size() > kMostEnvelopeBytes)
    return Error::fatal("a message is larger than 1 GiB");
  if (message.size() >= kFewestBytesToCompress)
    message = compress(std::string_view(message).substr(1));
  if (message.size() <= kMostMessageBytes) return message;
  const std::string name = fmt::format("{}/{:x}", blob_prefix(envelope.run()), random_number());
  TRY(blobs.put(name, message));
  return "B" + name;
}

Result<std::optional<v1::Envelope>> from_wire(std::string_view message, Topic topic,
                                              blobs::Blobs& blobs) {
  if (!consume(message, "B")) return TRY(parse(message, topic));
  const std::string name(message);
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '/'; };
  if (!name.starts_with(blob_prefix("")) || !std::ranges::all_of(name, is_plain))
    return Error::invalid("it names no blob of the bus");
  auto blob = blobs.open(name);
  if (!blob) return std::nullopt;
  v1::Envelope envelope = TRY(parse(TRY(blob->read_rest(2 * kMostEnvelopeBytes)), topic));
  TRY(blobs.remove(name));
  return envelope;
}

}  // namespace penstock::bus::kafka
