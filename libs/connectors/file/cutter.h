#pragma once

#include "connectors/file/settings.h"
#include "formats/csv/scanner.h"
#include "formats/fields.h"
#include "formats/json/splitter.h"
#include "formats/xml/xml.h"

// Reading one input in its format.
namespace penstock::connectors::file {

Result<File> open_input(const v1::Input& input, blobs::Blobs* blobs);
// The file's text; for a workbook, that of its sheet as CSV, and `other_sheets` names the rest.
Result<std::unique_ptr<formats::ByteStream>> open_text(File& file, const v1::FileSettings& settings,
                                                       const FileKind& kind,
                                                       std::vector<std::string>& other_sheets);

formats::Fields fields_of(const v1::Input& input);
formats::json::Layout json_layout_of(const v1::Input& input);
formats::xml::Options xml_options_of(const v1::FileSettings& settings);

// Cuts an input into chunks of whole records.
class Cutter {
 public:
  // It goes on from `at`, which it moves to the first record if it is before that. The file must
  // outlive it.
  static Result<std::unique_ptr<Cutter>> open(File& file, const v1::FileSettings& settings,
                                              const v1::Input& input, v1::Position& at);

  virtual ~Cutter() = default;
  // Fills `data` with about so many bytes, and moves `at` past them.
  virtual Result<void> next(size_t bytes, std::string& data, v1::Position& at) = 0;
  virtual bool at_end() const = 0;
};

}  // namespace penstock::connectors::file
