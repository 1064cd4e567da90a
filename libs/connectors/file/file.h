#pragma once

#include "connectors/connector.h"
#include "formats/csv/scanner.h"

namespace penstock::connectors::file {

const SourceConnector& source_connector();
const TargetConnector& target_connector();

// Calls `visit` with those columns of each record of a file other than the source. Any fault in the
// file is an error. `context` gives the folder and the time; with `blobs`, its payload stands in
// for the file.
using VisitRow = std::function<Result<void>(std::span<const record::Cell>)>;
Result<void> read_columns(const v1::Plan& context, const v1::FileSettings& settings,
                          const std::vector<std::string>& wanted, int64_t most_bytes,
                          const VisitRow& visit, blobs::Blobs* blobs = nullptr);

inline formats::csv::Dialect dialect_of(const v1::Input& input) {
  return {static_cast<char>(input.csv().delimiter()), input.csv().space_after_delimiter()};
}

}  // namespace penstock::connectors::file
