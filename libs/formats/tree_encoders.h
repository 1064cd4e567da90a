#pragma once

#include <memory>

#include "formats/format.h"

// Encoders for rows whose dotted names and lists make them trees.
namespace penstock::formats {

struct Branch {
  std::string path;           // As split_dotted() reads it.
  std::vector<Branch> inner;  // The columns of a list's rows; none for a value.
};

// One object a row: in an array, or each on a line of its own.
Result<std::unique_ptr<Encoder>> make_nested_json_encoder(const std::vector<Branch>& columns,
                                                          bool as_array);

struct XmlStyle {
  std::string root;
  std::string row;
  std::string encoding;
};
// A name that starts with @ is an attribute. Null and unset are left out.
Result<std::unique_ptr<Encoder>> make_xml_encoder(const std::vector<Branch>& columns,
                                                  const XmlStyle& style);

}  // namespace penstock::formats
