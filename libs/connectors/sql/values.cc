#include "connectors/sql/values.h"

#include <cmath>

#include "base/base64.h"
#include "base/text.h"
#include "datetime/iso.h"
#include "mapping/numbers.h"
#include "mapping/steps.h"

namespace penstock::connectors::sql {
namespace {

using Column = v1::Table::Column;
using mapping::Workspace;

// A number without its zeros at either end: `digits` times ten to the `exponent`.
struct Significant {
  bool negative = false;
  std::string digits;
  int exponent = 0;

  explicit Significant(std::string_view text) : negative(consume(text, "-")) {
    const size_t mark = std::min(text.find_first_of("eE"), text.size());
    std::string_view power = text.substr(std::min(mark + 1, text.size()));
    consume(power, "+");
    exponent = parse_integer<int>(power).value_or(0);
    digits = text.substr(0, mark);
    if (const size_t point = digits.find('.'); point != std::string::npos) {
      exponent -= static_cast<int>(digits.size() - point - 1);
      digits.erase(point, 1);
    }
    for (; digits.ends_with('0'); ++exponent) digits.pop_back();
    digits.erase(0, digits.find_first_not_of('0'));
    if (!digits.empty()) return;
    negative = false;
    exponent = 0;
  }
  bool operator==(const Significant&) const = default;
};

bool is_plain_integer(std::string_view text) {
  const bool negative = consume(text, "-");
  return !text.empty() && std::ranges::all_of(text, is_digit) &&
         (text[0] != '0' || (text.size() == 1 && !negative));
}

bool is_named_value(std::string_view text) {
  return equals_ignoring_case(text, "infinity") || equals_ignoring_case(text, "-infinity") ||
         text == "NaN";
}

class Fitting {
 public:
  Fitting(Column column, Family family)
      : column_(std::move(column)),
        family_(family),
        is_text_(holds_text(column_.type_name(), family)),
        decimals_(decimals_kept(ascii_lower(column_.type_name()), family)),
        is_enum_(column_.type_name().starts_with("enum(")) {}

  Result<Cell> operator()(Cell cell, Workspace& work) const {
    if (!cell.has_value()) return cell;
    if (column_.type() == v1::TEXT) {
      if (family_ == Family::kPostgres && std::memchr(cell.data, 0, cell.size) != nullptr)
        return Error::bad_record("PostgreSQL cannot hold the character NUL in a text");
      if (cell.size == 0 && !is_text_) return Cell::null();
      if (decimals_ && most_decimals_in(cell.text()) > *decimals_)
        return changed(cell.text(), "be rounded");
      // MySQL takes a number that is no choice for the place of one.
      if (is_enum_ && parse_integer<int>(trim(cell.text())) &&
          column_.type_name().find(fmt::format("'{}'", trim(cell.text()))) == std::string::npos)
        return changed(cell.text(), "become another value");
      // A SQLite column with no type keeps the kind that it is given.
      return column_.type_name().empty() ? cell : Cell::of(cell.text());
    }
    if (column_.type() == v1::BINARY) {
      if (cell.kind == CellKind::kBinary) return cell;
      return cell.size == 0
                 ? Cell::null()
                 : Cell::of(work.arena.copy(base64_encode(cell.text())), CellKind::kBinary);
    }
    const std::string_view text = trim(cell.text());
    if (text.empty()) return Cell::null();
    if (column_.type() == v1::BOOLEAN) return mapping::to_boolean(Cell::of(text), work);
    if (family_ == Family::kPostgres && column_.type() != v1::INTEGER && is_named_value(text))
      return Cell::of(text);
    return column_.type() == v1::INTEGER || column_.type() == v1::DECIMAL ? fit_number(text, work)
                                                                          : fit_time(text, work);
  }

 private:
  static bool holds_text(const std::string& type_name, Family family) {
    const std::string name = ascii_lower(type_name);
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (family == Family::kSqlite) return !has("date") && !has("time");
    return (has("char") || has("text") || has("clob") || name == "name" ||
            name.starts_with("set(")) &&
           !name.ends_with(']');
  }

  // For types that travel as text, but that round.
  static std::optional<size_t> decimals_kept(std::string_view type, Family family) {
    if (family == Family::kSqlite) return std::nullopt;
    if (type == "money") return 2;
    if (!type.starts_with("time") && !type.starts_with("interval") && !type.starts_with("numeric("))
      return std::nullopt;
    const size_t end = type.find(')');
    if (end == std::string_view::npos)
      return family == Family::kMysql ? 0 : family == Family::kPostgres ? 6 : 7;
    const size_t start = type.find_last_of("(,", end) + 1;
    return parse_integer<size_t>(type.substr(start, end - start));
  }

  // Not counting zeros at the end.
  static size_t most_decimals_in(std::string_view text) {
    size_t most = 0;
    for (take_until(text, '.'); !text.empty(); take_until(text, '.'))
      most = std::max(
          most, text.substr(0, text.find_first_not_of("0123456789")).find_last_not_of('0') + 1);
    return most;
  }

  Error changed(std::string_view text, std::string_view how) const {
    return Error::bad_record("{} would {} in the column {}, of type {}", cite(text), how,
                             cite(column_.name()), column_.type_name());
  }

  bool has_few_decimals(std::string_view text) const {
    const auto last_mark = std::find_if_not(text.rbegin(), text.rend(), is_digit);
    return last_mark == text.rend() ||
           (*last_mark == '.' && last_mark - text.rbegin() <= column_.scale());
  }

  Result<Cell> fit_number(std::string_view text, Workspace& work) const {
    const bool whole = column_.type() == v1::INTEGER;
    // MySQL's boolean is a small integer.
    if (whole && (text == "true" || text == "false"))
      return Cell::of(text == "true" ? "1" : "0", CellKind::kInteger);
    const CellKind kind = whole ? CellKind::kInteger : CellKind::kDecimal;
    Cell number =
        is_plain_integer(text) ? Cell::of(text, kind) : TRY(reader_.read(text, kind, work));
    if (whole && number.text() == "-0") number = Cell::of("0", kind);
    const bool may_lose = family_ == Family::kSqlite
                              ? number.size > 15 && !parse_integer<int64_t>(number.text())
                              : column_.has_scale();
    if (!may_lose || (family_ != Family::kSqlite && has_few_decimals(number.text()))) return number;
    const Significant given(number.text());
    if (family_ == Family::kSqlite
            ? given != Significant(fmt::format(
                           "{}", std::strtod(std::string(number.text()).c_str(), nullptr)))
            : -given.exponent > column_.scale()) {
      return changed(text, "be rounded");
    }
    return number;
  }

  Result<Cell> fit_time(std::string_view text, Workspace& work) const {
    if (std::string_view rest = text;
        column_.type() == v1::DATE && datetime::read_date(rest) && rest.empty())
      return Cell::of(text, CellKind::kDate);
    auto moment = mapping::read_iso(text);
    if (!moment)
      return Error::bad_record(
          "{} is not a valid date in ISO 8601 form; a `date` transform can make it one",
          cite(text));
    if (column_.type() == v1::DATE) {
      if (moment->local.nano_of_day != 0) return changed(text, "lose its time");
      return mapping::iso_cell(datetime::Moment::of(moment->local.date), work);
    }
    // A column with no offset gets the moment in UTC.
    const auto utc = moment->offset
                         ? datetime::DateTime::of_seconds(moment->local.seconds() - *moment->offset,
                                                          moment->local.nanos())
                         : moment->local;
    static constexpr std::array kUnits{1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                       10'000,        1000,        100,        10,        1};
    if (!utc ||
        (column_.has_scale() && utc->nanos() % kUnits.at(std::clamp(column_.scale(), 0, 9)) != 0))
      return changed(text, "be rounded");
    datetime::append_date_time(work.scratch, *utc, true);
    return work.keep(CellKind::kDateTime);
  }

  Column column_;
  Family family_;
  bool is_text_;
  std::optional<size_t> decimals_;
  bool is_enum_;
  mapping::NumberReader reader_{nullptr};
};

}  // namespace

mapping::StepPointer make_fitting(const Column& column, Family family) {
  return mapping::make_step(Fitting(column, family));
}

Result<Cell> fit(const Column& column, Family family, Cell value, Workspace& work) {
  return Fitting(column, family)(value, work);
}

bool is_same_value(const Column& column, Cell stored, Cell fitted) {
  if (!stored.has_value() || !fitted.has_value()) return stored.has_value() == fitted.has_value();
  if (stored.text() == fitted.text()) return true;
  switch (column.type()) {
    case v1::BOOLEAN:
      return stored.text() == (fitted.text() == "true" ? "1" : "0");
    // A column with no scale of its own keeps 1.50 apart from 1.5.
    case v1::DECIMAL:
      return (column.has_scale() || column.type_name() != "numeric") &&
             Significant(stored.text()) == Significant(fitted.text());
    case v1::DATETIME: {
      const auto first = mapping::read_iso(stored.text());
      const auto second = mapping::read_iso(fitted.text());
      return first && second && first->local == second->local && first->offset.value_or(0) == 0;
    }
    default:
      return false;
  }
}

}  // namespace penstock::connectors::sql
