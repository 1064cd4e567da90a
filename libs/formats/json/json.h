#pragma once

#include <memory>

#include "formats/fields.h"
#include "formats/format.h"

// A path is dotted, as split_dotted() reads it. The empty path is the record itself.
namespace penstock::formats::json {

// Each record of a chunk ends in `record_end`. An array or an object that is no child is one value.
std::unique_ptr<Decoder> make_decoder(const Fields& fields, char record_end);

// Finds the fields that records have, in the order in which they first appear.
class Survey {
 public:
  virtual ~Survey() = default;
  // Malformed records add what comes before their fault.
  virtual Result<void> add(std::string chunk, char record_end) = 0;
  virtual Fields fields() const = 0;
};
// It also looks into those children.
std::unique_ptr<Survey> make_survey(const std::vector<Fields::Child>& children);

}  // namespace penstock::formats::json
