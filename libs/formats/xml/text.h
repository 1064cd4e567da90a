#pragma once

#include <string>

#include "base/bytes.h"
#include "base/result.h"

// Writing XML.
namespace penstock::formats::xml {

// With _xHHHH_ for each character that a name cannot have there, as .NET writes it.
std::string encode_name(std::string_view name);
// Safe in an element and in an attribute. Line ends and tabs stay as they are when it is read.
void append_escaped(ByteBuffer& out, std::string_view text);
// XML has no way to write most control characters.
bool can_hold(std::string_view text);

// The XML that Newtonsoft's DeserializeXmlNode would make, except that values stay as they are
// written and broken JSON is refused. With a `root`, the object's members go into that element.
Result<std::string> from_json(std::string json, const std::string& root);

}  // namespace penstock::formats::xml
