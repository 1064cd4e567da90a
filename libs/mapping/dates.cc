#include "mapping/dates.h"

#include "base/text.h"
#include "datetime/iso.h"

namespace penstock::mapping {
namespace {

using datetime::Dialect;
using datetime::Moment;
using datetime::Pattern;

constexpr std::string_view kAnyTime = "[ H:mm[:ss[.SSS]]]";

const std::vector<Pattern>& unambiguous_patterns() {
  static const std::vector<Pattern> all = [] {
    std::vector<Pattern> patterns;
    for (const char* date : {"yyyy-M-d", "yyyy/M/d", "yyyy.M.d", "d MMM yyyy", "d. MMM yyyy",
                             "d-MMM-yyyy", "MMM d, yyyy", "MMM d yyyy"}) {
      patterns.push_back(Pattern::compile(date + std::string(kAnyTime), Dialect::kMapping).take());
    }
    return patterns;
  }();
  return all;
}

// A spreadsheet may save the same order with other separators, or add a time. Points are never
// written month first, so such a pattern keeps its own separator.
std::vector<std::string> respell(const std::string& pattern) {
  for (const char* day_first :
       {"dd/MM/yyyy", "d/M/yyyy", "dd.MM.yyyy", "d.M.yyyy", "dd-MM-yyyy", "d-M-yyyy"}) {
    if (!pattern.starts_with(day_first)) continue;
    const std::string time =
        pattern == day_first ? std::string(kAnyTime) : pattern.substr(std::strlen(day_first));
    return {"d/M/yyyy" + time, "d.M.yyyy" + time, "d-M-yyyy" + time};
  }
  if (pattern == "MM/dd/yyyy" || pattern == "M/d/yyyy") return {pattern + std::string(kAnyTime)};
  return {};
}

}  // namespace

std::optional<Moment> read_iso(std::string_view text) {
  constexpr size_t kDateBytes = 10;
  if (text.size() <= kDateBytes || text[kDateBytes] != ' ') return datetime::parse_moment(text);
  std::string joined(text);
  joined[kDateBytes] = 'T';
  return datetime::parse_moment(joined);
}

Result<DateReader> DateReader::make(std::span<const std::string> patterns,
                                    const Conventions& conventions) {
  DateReader reader;
  reader.language_ = &conventions.language();
  for (const std::string& text : patterns) {
    reader.patterns_.push_back(
        TRY(Pattern::compile(text, Dialect::kMapping, conventions.century_start)));
    // The missing part would silently be taken for January, or be dropped.
    using enum datetime::Field;
    const Pattern& pattern = reader.patterns_.back();
    if ((pattern.has(kDay) && !pattern.has(kMonth)) ||
        (pattern.has(kMinute) && !pattern.has_hour())) {
      return Error::invalid("the pattern {} has a day but no month, or a minute but no hour",
                            cite(text))
          .hint("MM is the month, and mm the minute");
    }
  }
  // With several patterns, the separator may be what tells them apart.
  for (const std::string& text :
       patterns.size() == 1 ? respell(patterns[0]) : std::vector<std::string>()) {
    reader.respellings_.push_back(TRY(Pattern::compile(text, Dialect::kMapping)));
  }
  return reader;
}

Result<Moment> DateReader::read_other(Cell cell) const {
  const std::string_view text = trim(cell.text());
  const bool is_typed = cell.kind == CellKind::kDate || cell.kind == CellKind::kDateTime;
  for (const Pattern& pattern : is_typed ? std::span<const Pattern>() : patterns_) {
    if (Moment moment; pattern.parse(text, *language_, moment)) return moment;
  }
  // A pattern such as yyyy-dd-MM makes even ISO 8601 ambiguous.
  const auto swaps_day = [](const Pattern& pattern) {
    return pattern.text().starts_with("yy") && pattern.text().find('d') < pattern.text().find('M');
  };
  if (is_typed || std::ranges::none_of(patterns_, swaps_day)) {
    if (const auto moment = read_iso(text)) return *moment;
    for (const auto* others : {&respellings_, &unambiguous_patterns()}) {
      for (const Pattern& pattern : *others) {
        Moment moment;
        if (pattern.parse(text, *language_, moment) ||
            pattern.parse(text, datetime::Locale::us(), moment))
          return moment;
      }
    }
  }
  if (patterns_.empty())
    return Error::bad_record("{} is not a date in ISO 8601 form; give a pattern such as dd/MM/yyyy",
                             cite(text));
  std::string forms;
  for (const Pattern& pattern : patterns_) forms += (forms.empty() ? "" : " or ") + pattern.text();
  return Error::bad_record("{} is not a valid date of the form {}", cite(text), forms);
}

Cell iso_cell(const Moment& moment, Workspace& work) {
  if (!moment.has_date) {
    datetime::append_time(work.scratch, moment.local.nano_of_day, true);
    return work.keep(CellKind::kText);
  }
  if (!moment.has_time) {
    datetime::append_date(work.scratch, moment.local.date);
    return work.keep(CellKind::kDate);
  }
  datetime::append_date_time(work.scratch, moment.local, true);
  if (moment.offset) datetime::append_offset(work.scratch, *moment.offset);
  return work.keep(CellKind::kDateTime);
}

}  // namespace penstock::mapping
