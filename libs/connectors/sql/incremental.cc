#include "connectors/sql/incremental.h"

#include "base/identity.h"
#include "connectors/sql/catalog.h"
#include "datetime/iso.h"
#include "mapping/dates.h"
#include "record/packed.h"

namespace penstock::connectors::sql {
namespace {

constexpr int64_t kUsualSeconds = 300;
constexpr int64_t kUsualNumbers = 1000;
constexpr int64_t kWidestOffset = 15 * 3600;

Cell bound(const v1::Cursor& cursor, const std::string& text) {
  return Cell::of(text, static_cast<CellKind>(cursor.kind()));
}

// For SQLite, whose own functions keep only milliseconds.
std::string in_utc(const std::string& column) {
  const std::string zone = fmt::format("ltrim(substr({}, 21), '0123456789')", column);
  return fmt::format(
      "coalesce(CASE WHEN substr({0}, 20, 1) = '.' THEN strftime({2}, substr({0}, 1, 19) || {1}) "
      "|| "
      "substr({0}, 20, length({0}) - 19 - length({1})) ELSE strftime({2}, {0}) END, {0})",
      column, zone, "'%Y-%m-%dT%H:%M:%S'");
}

std::optional<int64_t> whole_part(std::string_view number) {
  return parse_integer<int64_t>(number.substr(0, number.find('.')));
}

std::string earlier_time(const std::string& high, datetime::Moment moment, int64_t seconds,
                         const v1::Cursor& old) {
  int64_t low = moment.local.seconds() - seconds;
  // One row dated in the future must not make the cursor leap over all that come until then.
  if (const int64_t now = now_millis() / 1000; moment.local.seconds() > now + kWidestOffset)
    low = now - kWidestOffset - seconds;
  const auto old_low = mapping::read_iso(old.low());
  const auto earlier = datetime::DateTime::of_seconds(low, 0);
  if (!earlier || (old_low && old_low->local.seconds() >= low)) return old_low ? old.low() : high;
  ByteBuffer text;
  moment.has_time ? datetime::append_date_time(text, *earlier, true)
                  : datetime::append_date(text, earlier->date);

  if (moment.offset && static_cast<CellKind>(old.kind()) == CellKind::kDateTime)
    datetime::append_offset(text, *moment.offset);
  return std::string(text.view());
}

// Never below the old one, as the rows down there have been forgotten.
Result<std::string> find_low(const std::string& high, const v1::Cursor& old,
                             const v1::Incremental& settings) {
  const auto given = settings.look_back().empty()
                         ? std::nullopt
                         : std::optional(TRY(read_look_back(settings.look_back())));
  const auto kind = static_cast<CellKind>(old.kind());
  if (const auto number = kind == CellKind::kInteger || kind == CellKind::kDecimal
                              ? whole_part(high)
                              : std::nullopt;
      number && *number > INT64_MIN / 2) {
    return std::to_string(std::max(*number - given.value_or(kUsualNumbers) - (*number < 0 ? 1 : 0),
                                   whole_part(old.low()).value_or(INT64_MIN)));
  }
  if (const auto moment = mapping::read_iso(high))
    return earlier_time(high, *moment, given.value_or(kUsualSeconds), old);
  if (kind == CellKind::kBinary) return high;
  return Error::fatal("the highest {} is {}, which is neither a number nor a time in ISO 8601 form",
                      settings.field(), cite(high));
}

}  // namespace

Result<int64_t> read_look_back(const std::string& text) {
  const size_t unit = text.empty() ? std::string::npos : std::string_view("smhd").find(text.back());
  const auto count = parse_integer<uint32_t>(
      std::string_view(text).substr(0, text.size() - (unit == std::string::npos ? 0 : 1)));
  if (!count)
    return Error::invalid("{} is neither a time such as 30s, 15m, 2h or 1d, nor a whole number",
                          cite(text));
  return int64_t{*count} *
         (unit == std::string::npos ? 1 : std::array{1, 60, 3600, 86'400}.at(unit));
}

Result<Incremental> Incremental::start(Session& session, const v1::Incremental& settings,
                                       const v1::Input& input, const std::vector<int>& selected,
                                       bool may_stop_early) {
  const v1::Table& table = input.table();
  const int field = TRY(find_column(table, settings.field()));
  Incremental self;
  self.column_ = session.dialect().quote(table.columns(field).name());
  // SQLite compares times as texts, so they are brought into one spelling and zone.
  if (session.dialect().family == Family::kSqlite && table.columns(field).type() == v1::TEXT &&
      !TRY(session.texts(
               session.sql(fmt::format("SELECT 1 FROM {} WHERE {} LIKE '____-__-__%' LIMIT 1",
                                       table.sql_name(), self.column_))))
           .empty())
    self.column_ = in_utc(self.column_);
  self.may_stop_early_ = may_stop_early;
  self.next_ = self.old_ = input.cursor();
  std::string names;
  for (size_t i = 0; i < selected.size(); ++i) {
    const std::string& name = table.columns(selected[i]).name();
    if (selected[i] == field || std::ranges::count(table.primary_key(), name) > 0)
      self.identity_.push_back(i);
    names += name + '\0';
  }
  self.next_.set_columns(fingerprint(names));
  self.next_.clear_identities();
  self.next_.clear_contents();
  for (const uint64_t hash :
       self.old_.columns() == self.next_.columns() ? self.old_.contents() : self.old_.identities())
    ++self.seen_[hash];
  TRY(self.find_bounds(session, settings, table));
  return self;
}

// The highest value is found first, so that the database can say which rows the next window will
// hold.
Result<void> Incremental::find_bounds(Session& session, const v1::Incremental& settings,
                                      const v1::Table& table) {
  Statement highest = session.sql("SELECT max(") << column_ << ") FROM " << table.sql_name();
  if (old_.has_high()) highest << " WHERE " << column_ << " >= " << bound(old_, old_.high());
  TRY(session.each_row(highest, [&](const std::vector<Cell>& row) {
    if (!row[0].has_value()) return;
    next_.set_high(std::string(row[0].text()));
    next_.set_kind(static_cast<int>(row[0].kind));
  }));
  if (next_.has_high()) next_.set_low(TRY(find_low(next_.high(), next_, settings)));
  return {};
}

void Incremental::add_window_flag(Statement& select) const {
  if (!next_.has_low()) {
    select << ", 1";
  } else {
    select << ", CASE WHEN " << column_ << " < " << bound(next_, next_.low())
           << " THEN 0 ELSE 1 END";
  }
}

// A row with no value is always in the window, so it too arrives once.
void Incremental::add_condition(Statement& select) const {
  if (old_.has_low())
    select << " AND (" << column_ << " >= " << bound(old_, old_.low()) << " OR " << column_
           << " IS NULL)";
}

bool Incremental::is_new(std::span<const Cell> row) {
  const bool in_window = row.back().text() == "1";
  if (!in_window && seen_.empty() && !may_stop_early_) return true;
  spelling_.clear();
  for (const size_t place : identity_) record::pack(row[place], spelling_);
  const uint64_t identity = hash_bytes(spelling_.view());
  for (const Cell cell : row.first(row.size() - 1)) record::pack(cell, spelling_);
  const uint64_t content = hash_bytes(spelling_.view());
  const auto note = [&](v1::Cursor& cursor) {
    cursor.add_identities(identity);
    cursor.add_contents(content);
  };
  if (in_window) note(next_);
  const auto seen = seen_.find(old_.columns() == next_.columns() ? content : identity);
  if (seen != seen_.end() && seen->second-- > 0) return false;
  if (may_stop_early_) note(delivered_);
  return true;
}

v1::Cursor Incremental::finish(bool read_everything) {
  if (read_everything) return std::move(next_);
  // The next run reads from the same place, and passes over what has been delivered.
  if (old_.columns() != next_.columns())
    old_.set_columns(old_.identities().empty() ? next_.columns() : "");
  old_.MergeFrom(delivered_);
  return std::move(old_);
}

}  // namespace penstock::connectors::sql
