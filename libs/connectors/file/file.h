#pragma once

#include "connectors/connector.h"
#include "formats/csv/scanner.h"

namespace penstock::connectors::file {

const SourceConnector& source_connector();
const TargetConnector& target_connector();

inline formats::csv::Dialect dialect_of(const v1::Input& input) {
  return {static_cast<char>(input.csv().delimiter()), input.csv().space_after_delimiter()};
}

}  // namespace penstock::connectors::file
