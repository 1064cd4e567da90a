#pragma once

#include <map>

#include "formats/fields.h"
#include "formats/streams.h"

// A path is an XPath from the record's element. One that was found by a survey starts with ~, and
// has plain steps that match in any namespace.
namespace penstock::formats::xml {

struct Options {
  std::string rows;
  std::map<std::string, std::string> namespaces;
  std::string root;         // For JSON.
  bool is_decoded = false;  // The stream is UTF-8, whatever the document says.
};

Result<void> check_xpath(const std::string& path, const Options& options);

// Reads a document's records. It streams if the rows have a plain path, and no field looks at more
// of the outside than its ancestors' attributes. JSON is converted first.
class Reader {
 public:
  // The stream must outlive it.
  static Result<std::unique_ptr<Reader>> open(ByteStream& stream, const Options& options,
                                              const Fields& fields);

  virtual ~Reader() = default;
  // Moves to the next record. False at the end of a document that was whole and well-formed.
  virtual Result<bool> next() = 0;
  // Appends its cells. A path that finds several nodes gives their texts as a JSON array.
  virtual Result<void> pack(ByteBuffer& out) = 0;
  // Adds the fields of it and its children that are not there yet.
  virtual Result<void> survey(Fields& found) = 0;
};

}  // namespace penstock::formats::xml
