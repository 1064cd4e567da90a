#pragma once

#include "base/file.h"
#include "record/cell.h"
#include "runtime/runs.h"

// A run's failures as a CSV file that a person corrects in a spreadsheet and hands back.
namespace penstock::runtime {

// A record's cell for people: child rows as JSON.
std::string cell_json(record::Cell cell);

// Calls `write` with the header, and then with a row for each failed record.
Result<void> export_failures(const Runs& runs, const std::string& run,
                             const std::function<Result<void>(const std::string&)>& write);

// The run that the file was exported from; nothing if it is no such file.
std::optional<std::string> exported_from(const std::string& path);
// Gives the failures the corrected records in a file or, with `blobs`, in the blob of that name,
// and marks them for that rerun.
Result<void> import_corrections(const Runs& runs, const std::string& run, const std::string& path,
                                const std::string& rerun, blobs::Blobs* blobs = nullptr);

}  // namespace penstock::runtime
