#include "formats/xlsx/part.h"

#include "formats/format.h"
#include "formats/xml/path.h"

namespace penstock::formats::xlsx {

using xml::text_of;

// Each has five pointers: its name, prefix, namespace, and the start and end of its value.
std::string_view Part::Attributes::operator[](std::string_view name) const {
  for (size_t at = 0; at < given_.size(); at += 5) {
    if (text_of(given_[at]) == name)
      return {reinterpret_cast<const char*>(given_[at + 3]),
              reinterpret_cast<const char*>(given_[at + 4])};
  }
  return {};
}

void Part::note(const Result<void>& outcome) {
  if (outcome || fault_) return;
  fault_ = outcome.error();
  xmlStopParser(parser_.get());
}

Result<std::unique_ptr<Part>> Part::open(zip_t* archive, const std::string& name,
                                         Handlers handlers) {
  constexpr uint64_t kMostGrowth = 200;
  constexpr uint64_t kAlwaysAllowedBytes = 256 << 20;
  xml::set_up_library();
  auto part = std::make_unique<Part>();
  zip_stat_t about{};
  part->file_.reset(zip_fopen(archive, name.c_str(), ZIP_FL_NOCASE));
  if (!part->file_ || zip_stat(archive, name.c_str(), ZIP_FL_NOCASE, &about) != 0)
    return Error::fatal("this is not an xlsx workbook: its {} cannot be read", name);
  if (about.size > std::max(kAlwaysAllowedBytes, about.comp_size * kMostGrowth))
    return Error::fatal("its {} would unpack to over 256 MiB and {} times its size", name,
                        kMostGrowth);
  part->bytes_left_ = about.size;
  part->name_ = name;
  part->handlers_ = std::move(handlers);
  xmlSAXHandler sax{.initialized = XML_SAX2_MAGIC};
  sax.internalSubset = [](void* self, const xmlChar*, const xmlChar*, const xmlChar*) {
    static_cast<Part*>(self)->note(Error::fatal("a workbook may not have a DOCTYPE"));
  };
  sax.startElementNs = [](void* given, const xmlChar* element, const xmlChar*, const xmlChar*, int,
                          const xmlChar**, int count, int, const xmlChar** attributes) {
    auto& self = *static_cast<Part*>(given);
    self.text_.clear();
    if (self.handlers_.start)
      self.note(self.handlers_.start(text_of(element), Attributes({attributes, 5UL * count})));
  };
  sax.endElementNs = [](void* given, const xmlChar* element, const xmlChar*, const xmlChar*) {
    auto& self = *static_cast<Part*>(given);
    if (self.handlers_.end) self.note(self.handlers_.end(text_of(element), self.text_));
  };
  sax.characters = [](void* given, const xmlChar* text, int size) {
    auto& self = *static_cast<Part*>(given);
    if (self.text_.append(reinterpret_cast<const char*>(text), size).size() > kMaxRecordBytes)
      self.note(Error::fatal("a cell is longer than {} MiB", kMaxRecordBytes >> 20));
  };
  sax.serror = [](void*, auto*) {};
  part->parser_.reset(xmlCreatePushParserCtxt(&sax, part.get(), nullptr, 0, nullptr));
  // Only the five built-in entities can occur, and without this an attribute keeps &#38;.
  xmlCtxtUseOptions(part->parser_.get(), XML_PARSE_NONET | XML_PARSE_NOENT);
  return part;
}

Result<bool> Part::read_more() {
  std::array<char, 64 << 10> block;
  const zip_int64_t size = zip_fread(file_.get(), block.data(), block.size());
  if (size < 0 || static_cast<uint64_t>(size) > bytes_left_)
    return Error::fatal("the workbook is damaged: its {} cannot be unpacked", name_);
  bytes_left_ -= size;
  xmlParseChunk(parser_.get(), block.data(), static_cast<int>(size), size == 0 ? 1 : 0);
  if (fault_) return *fault_;
  if (parser_->wellFormed == 0)
    return Error::fatal("the workbook is damaged: its {} is not well-formed XML", name_);
  return size > 0;
}

Result<void> Part::read_whole(zip_t* archive, const std::string& name, Handlers handlers) {
  for (const auto part = TRY(open(archive, name, std::move(handlers))); TRY(part->read_more());) {
  }
  return {};
}

}  // namespace penstock::formats::xlsx
