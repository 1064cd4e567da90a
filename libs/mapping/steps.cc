#include "mapping/steps.h"

#include "base/base64.h"
#include "base/text.h"
#include "base/transcoder.h"
#include "mapping/numbers.h"
#include "record/packed.h"

namespace penstock::mapping {
namespace {

using datetime::Moment;
using datetime::Zone;

// `convert` gets a trimmed cell that is not blank.
template <class Convert>
StepPointer make_typed(Convert convert) {
  return make_step([convert = std::move(convert)](Cell cell, Workspace& work) -> Result<Cell> {
    const std::string_view text = trim(cell.text());
    if (text.empty()) return Cell::null();
    return convert(Cell::of(text, cell.kind), work);
  });
}

Result<Cell> to_binary(Cell cell, Workspace& work) {
  const auto bytes = base64_decode(cell.text());
  if (!bytes) return Error::bad_record("{} is not base64", cite(cell.text()));
  return Cell::of(work.arena.copy(base64_encode(*bytes)), CellKind::kBinary);
}

Result<Cell> to_time(const DateReader& reader, CellKind kind, Cell cell, Workspace& work) {
  Moment moment;
  TRY(reader.read(cell, moment));
  if (!moment.has_date)
    return Error::bad_record("{} lacks a year, a month or a day", cite(cell.text()));
  if (kind == CellKind::kDate && moment.local.nano_of_day != 0) {
    return Error::bad_record("{} has a time of day, which a date would lose; declare it a datetime",
                             cite(cell.text()));
  }
  if (const auto zoned = moment.zone != nullptr ? moment.zoned() : std::nullopt)
    moment = Moment::of(*zoned);
  moment.has_time = kind == CellKind::kDateTime;
  return iso_cell(moment, work);
}

Result<const Zone*> find_zone(const std::string& id) {
  const Zone* zone = id.empty() ? nullptr : Zone::find(id);
  if (zone == nullptr && !id.empty())
    return Error::invalid("{} is not a time zone such as Europe/Paris, UTC or +01:00", cite(id));
  return zone;
}

struct DateTransform {
  DateReader reader;
  std::optional<datetime::Pattern> pattern;
  const datetime::Locale* language;
  const Zone* from_zone;
  const Zone* to_zone;

  Result<Cell> operator()(Cell cell, Workspace& work) const {
    if (trim(cell.text()).empty()) return cell;
    Moment moment;
    TRY(reader.read(cell, moment));
    if (moment.has_date && moment.has_time && (to_zone != nullptr || moment.zone != nullptr)) {
      auto zoned = moment.zoned(from_zone);
      if (zoned && !moment.offset && zoned->local != moment.local)
        return Error::bad_record("the clocks in {} skip {}", zoned->zone->id(), cite(cell.text()));
      if (zoned && to_zone != nullptr)
        zoned = datetime::ZonedTime::of_instant(zoned->instant(), to_zone);
      if (!zoned)
        return Error::bad_record("{} has no offset; `zone` says where it was written",
                                 cite(cell.text()));
      moment = Moment::of(*zoned);
    }
    if (!pattern) return iso_cell(moment, work);
    if (!moment.has_time && moment.has_date) {
      // A day is written as its start, in the zone of the output.
      if (to_zone != nullptr && !moment.offset) {
        if (const auto start = moment.zoned(to_zone)) moment = Moment::of(*start);
      }
      moment.has_time = true;
    }
    if (pattern->format(moment, *language, work.scratch)) return work.keep(CellKind::kText);
    return Error::bad_record("{} lacks a part of {}, such as a date or a zone", cite(cell.text()),
                             pattern->text());
  }
};

}  // namespace

Result<Cell> to_boolean(Cell cell, Workspace& /*work*/) {
  for (const auto& [yes, no] :
       {std::pair{"true", "false"}, {"1", "0"}, {"yes", "no"}, {"y", "n"}, {"t", "f"}}) {
    if (equals_ignoring_case(cell.text(), yes)) return Cell::of("true", CellKind::kBoolean);
    if (equals_ignoring_case(cell.text(), no)) return Cell::of("false", CellKind::kBoolean);
  }
  return Error::bad_record("{} is neither true nor false", cite(cell.text()));
}

CellKind kind_of(v1::ValueType type) {
  static constexpr std::array kKinds{CellKind::kText,    CellKind::kInteger, CellKind::kDecimal,
                                     CellKind::kBoolean, CellKind::kDate,    CellKind::kDateTime,
                                     CellKind::kBinary};
  return kKinds.at(type);
}

StepPointer make_trim() {
  return make_step([](Cell cell, Workspace&) -> Result<Cell> {
    return cell.kind == CellKind::kText ? Cell::of(trim(cell.text())) : cell;
  });
}

Result<StepPointer> make_conversion(v1::ValueType type, std::span<const std::string> patterns,
                                    const Conventions& conventions) {
  const CellKind kind = kind_of(type);
  if (kind == CellKind::kDate || kind == CellKind::kDateTime) {
    DateReader reader = TRY(DateReader::make(patterns, conventions));
    return make_typed([reader = std::move(reader), kind](Cell cell, Workspace& work) {
      return to_time(reader, kind, cell, work);
    });
  }
  if (!patterns.empty()) return Error::invalid("only a date or a datetime takes a pattern");
  if (kind == CellKind::kBoolean) return make_typed(to_boolean);
  if (kind == CellKind::kBinary) return make_typed(to_binary);
  if (kind == CellKind::kText) {
    return make_step([](Cell cell, Workspace&) -> Result<Cell> {
      return cell.has_value() ? Cell::of(cell.text()) : cell;
    });
  }
  // What is already a number is not written in the source's locale.
  return make_typed([local = NumberReader(conventions.locale), plain = NumberReader(nullptr), kind](
                        Cell cell, Workspace& work) {
    return (cell.kind == CellKind::kText ? local : plain).read(cell.text(), kind, work);
  });
}

Result<StepPointer> make_date_transform(const v1::DateTransform& settings,
                                        const Conventions& conventions) {
  const std::vector<std::string> patterns(settings.from().begin(), settings.from().end());
  DateTransform transform{.language = &conventions.language()};
  transform.reader = TRY(DateReader::make(patterns, conventions));
  transform.from_zone = TRY(find_zone(settings.zone()));
  transform.to_zone =
      TRY(find_zone(settings.to_zone().empty() ? settings.zone() : settings.to_zone()));
  if (!settings.to().empty())
    transform.pattern = TRY(datetime::Pattern::compile(settings.to(), datetime::Dialect::kMapping));
  return make_step(std::move(transform));
}

StepPointer make_check(std::function<Result<void>(Cell)> check) {
  return make_step([check = std::move(check)](Cell cell, Workspace& /*work*/) -> Result<Cell> {
    if (cell.kind != CellKind::kRows) TRY(check(cell));
    for (const Cell inner : record::unpack_all(cell.kind == CellKind::kRows ? cell.text() : ""))
      TRY(check(inner));
    return cell;
  });
}

StepPointer make_encoding_check(const std::string& encoding) {
  return make_check([encoding](Cell cell) -> Result<void> {
    if (is_ascii(cell.text())) return {};
    if (ByteBuffer converted;
        TRY(Transcoder::open("UTF-8", encoding)).convert(cell.text(), true, converted))
      return {};
    return Error::bad_record("{} has a character that the target's encoding, {}, lacks",
                             cite(cell.text()), encoding);
  });
}

}  // namespace penstock::mapping
