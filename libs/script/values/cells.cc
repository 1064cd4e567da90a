#include "script/values/cells.h"

#include <cmath>

#include "base/base64.h"
#include "datetime/iso.h"
#include "record/packed.h"
#include "script/values/collections.h"
#include "script/values/decimal.h"
#include "script/values/objects.h"
#include "script/values/strings.h"
#include "script/values/times.h"

namespace penstock::script {

using record::Cell;
using record::CellKind;

namespace {

Value list_of_maps(Machine& m, const record::NestedRows& rows) {
  List* list = List::make(m, rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    Map* map = Map::make(m, 0, true);
    for (size_t i = 0; i < rows.names().size(); ++i)
      map->put(m, Value::of_text(rows.names()[i].text()), from_cell(m, rows[row][i]));
    list->push(m, Value::pointing(Kind::kMap, map));
  }
  return Value::pointing(Kind::kList, list);
}

}  // namespace

Value from_typed_cell(Machine& m, Cell cell) {
  if (cell.kind == CellKind::kRows) return list_of_maps(m, record::NestedRows(cell));
  if (cell.has_value() && !cell.declared) return Value::of_text(cell.text());
  switch (cell.kind) {
    case CellKind::kUnset:
    case CellKind::kNull:
      return {};
    case CellKind::kBoolean:
      return Value::of(cell.text() == "true");
    case CellKind::kDecimal:
      return decimal::parse(m, cell.text()).value();
    case CellKind::kBinary:
      return Value::of_bytes(m.arena.copy(base64_decode(cell.text()).value()));
    case CellKind::kInteger: {
      const Value number = decimal::parse_integer(m, cell.text()).value();
      if (!decimal::is_small(number)) return number;
      return Value::make(
          number.integer() == static_cast<int32_t>(number.bits) ? Kind::kInt : Kind::kLong,
          number.bits);
    }
    case CellKind::kDate:
    case CellKind::kDateTime: {
      const datetime::Moment moment = datetime::parse_moment(cell.text()).value();
      return value_of(m,
                      moment.offset     ? Kind::kZonedDateTime
                      : moment.has_time ? Kind::kDateTime
                                        : Kind::kDate,
                      moment);
    }
    default:
      return Value::of_text(cell.text());
  }
}

Kinds kinds_of_cell(CellKind kind) {
  switch (kind) {
    case CellKind::kInteger:
      return kinds(Kind::kNull, Kind::kInt, Kind::kLong, Kind::kBigInteger);
    case CellKind::kRows:
      return kinds(Kind::kList);
    case CellKind::kDecimal:
      return kinds(Kind::kNull, Kind::kDecimal);
    case CellKind::kBoolean:
      return kinds(Kind::kNull, Kind::kBoolean);
    case CellKind::kDate:
      return kinds(Kind::kNull, Kind::kDate);
    case CellKind::kDateTime:
      return kinds(Kind::kNull, Kind::kDateTime, Kind::kZonedDateTime);
    case CellKind::kBinary:
      return kinds(Kind::kNull, Kind::kBytes);
    default:
      return kinds(Kind::kNull, Kind::kText);
  }
}

Value all_fields(Machine& m) {
  const auto& names = m.row->schema->names();
  m.spend(std::ssize(names));
  Map* fields = Map::make(m, names.size(), true);
  for (int column = 0; column < std::ssize(names); ++column) {
    if (names[column] != kParentField)
      fields->put(m, Value::of_text(names[column]), column_value(m, column));
  }
  return Value::pointing(Kind::kMap, fields);
}

Cell to_cell(Machine& m, Value value) {
  if (value.is_null()) return Cell::null();
  if (value.is(Kind::kBytes))
    return Cell::of(m.arena.copy(base64_encode(value.text())), CellKind::kBinary);
  if (value.in(kinds(Kind::kSecret, Kind::kFunction)))
    fail("the result is a {}, not a value", class_name(value.kind()));
  CellKind kind = CellKind::kText;
  if (value.in(kLongs | kinds(Kind::kBigInteger))) {
    kind = CellKind::kInteger;
  } else if (value.is(Kind::kDecimal) || (value.in(kFloating) && std::isfinite(value.real()))) {
    kind = CellKind::kDecimal;
  } else if (value.is(Kind::kBoolean)) {
    kind = CellKind::kBoolean;
  } else if (value.in(kWithDate | kinds(Kind::kInstant))) {
    kind = value.is(Kind::kDate) ? CellKind::kDate : CellKind::kDateTime;
  }
  return Cell::of(without_lone_surrogates(m, to_text(m, value)), kind);
}

}  // namespace penstock::script
