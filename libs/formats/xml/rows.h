#pragma once

#include <libxml/pattern.h>
#include <libxml/xmlreader.h>

#include "formats/xml/path.h"

namespace penstock::formats::xml {

// Finds the elements that are a document's records.
class Rows {
 public:
  Rows(ByteStream& stream, Options options) : stream_(stream), options_(std::move(options)) {}

  // Unless it `may_stream`, it holds the whole document.
  Result<void> open(bool may_stream);
  // It lasts until the next call. Null at the end.
  Result<xmlNode*> next();

 private:
  int read(char* into, int size);
  void note_error(const xmlError& error);
  void compile_pattern();
  Result<bool> find_more();
  Result<void> collect(xmlNode* element);
  void collect_matches(xmlNode* element);
  void note_near_miss(const xmlNode* element);
  Result<void> check_sound(bool has_worked) const;

  ByteStream& stream_;
  const Options options_;
  std::string held_;  // What has been read ahead, or converted.
  size_t held_used_ = 0;
  bool more_ = true;
  std::optional<size_t> expanded_bytes_;
  std::optional<Error> fault_;
  std::unique_ptr<xmlPattern, FreeWith<xmlFreePattern>> pattern_;  // Null if it does not stream.
  std::unique_ptr<xmlTextReader, FreeWith<xmlFreeTextReader>> reader_;
  std::vector<xmlNode*> found_;
  size_t given_ = 0;
  bool is_expanded_ = false;
  bool has_found_any_ = false;
  std::string near_miss_;
};

}  // namespace penstock::formats::xml
