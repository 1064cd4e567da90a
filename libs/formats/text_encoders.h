#pragma once

#include <memory>

#include "formats/format.h"

namespace penstock::formats {

struct CsvStyle {
  char delimiter = ',';
  bool header = true;
  bool quote_all = false;
  bool crlf = false;
};
std::unique_ptr<Encoder> make_csv_encoder(const std::vector<std::string>& names, CsvStyle style);

// One object a row: in an array, or each on a line of its own.
std::unique_ptr<Encoder> make_json_encoder(const std::vector<std::string>& names, bool as_array);

}  // namespace penstock::formats
