#pragma once

#include <memory>
#include <vector>

#include "formats/streams.h"
#include "record/cell.h"

namespace penstock::formats::xlsx {

constexpr int64_t kMostRows = 1 << 20;
constexpr int kMostColumns = 1 << 14;

// A sheet as CSV, so that titles, headers and blank rows are treated alike in both. Only numbers
// are without quotes, and dates are in ISO 8601. With no name, it is the first visible sheet, and
// `others` gets the names of the rest. The file must outlive the stream.
Result<std::unique_ptr<ByteStream>> open_sheet(File& file, const std::string& name,
                                               int least_columns, std::vector<std::string>& others);

// A kBadRecord if a cell cannot hold it.
Result<void> check_fits(record::Cell cell);
// Makes a workbook of packed rows, the first of which is the header. No cell becomes a formula.
Result<void> write_workbook(File& packed, size_t columns, const std::string& sheet, File& out);

}  // namespace penstock::formats::xlsx
