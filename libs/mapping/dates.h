#pragma once

#include "datetime/pattern.h"
#include "mapping/step.h"

namespace penstock::mapping {

// How a source writes numbers and dates.
struct Conventions {
  const datetime::Locale* locale = nullptr;
  int century_start = datetime::Pattern::kDefaultCenturyStart;

  const datetime::Locale& language() const {
    return locale != nullptr ? *locale : datetime::Locale::us();
  }
};

// Reads dates by the user's patterns, and failing those, in the spellings that mean only one thing.
class DateReader {
 public:
  static Result<DateReader> make(std::span<const std::string> patterns,
                                 const Conventions& conventions);

  // The cell must not be blank, and the moment must be new.
  Result<void> read(Cell cell, datetime::Moment& moment) const {
    if (cell.kind == CellKind::kText && !patterns_.empty() &&
        patterns_[0].parse(cell.text(), *language_, moment))
      return {};
    moment = TRY(read_other(cell));
    return {};
  }

 private:
  Result<datetime::Moment> read_other(Cell cell) const;

  const datetime::Locale* language_ = nullptr;
  std::vector<datetime::Pattern> patterns_;
  std::vector<datetime::Pattern> respellings_;
};

// ISO 8601, with a T or a space before the time.
std::optional<datetime::Moment> read_iso(std::string_view text);
// The moment in ISO 8601.
Cell iso_cell(const datetime::Moment& moment, Workspace& work);

}  // namespace penstock::mapping
