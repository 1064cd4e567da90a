#pragma once

#include "connectors/connector.h"

namespace penstock::connectors::file {

// UTF-16 and UTF-32 would start every piece with a byte-order mark.
bool needs_byte_order(const std::string& encoding);

// For a workbook, the rows are packed, to be made into one at the end.
Result<Encoding> encoding_of(const v1::Plan& plan, int section);

}  // namespace penstock::connectors::file
