#include "datetime/iso.h"

#include <array>

#include "base/text.h"

namespace penstock::datetime {
namespace {

bool consume_letter(std::string_view& text, char upper) {
  if (text.empty() || to_upper(text[0]) != upper) return false;
  text.remove_prefix(1);
  return true;
}

size_t count_digits(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

// Two digits after `separator`; if they are not there, -1 and the text is unchanged.
int read_pair(std::string_view& text, std::string_view separator) {
  const size_t at = separator.size();
  if (text.size() < at + 2 || (at == 1 && text[0] != separator[0]) || !is_digit(text[at]) ||
      !is_digit(text[at + 1])) {
    return -1;
  }
  const int pair = (text[at] - '0') * 10 + (text[at + 1] - '0');
  text.remove_prefix(at + 2);
  return pair;
}

int64_t read_nanos(std::string_view& text) {
  int64_t nanos = 0;
  for (int64_t unit = kNanosPerSecond / 10; unit > 0 && !text.empty() && is_digit(text[0]);
       unit /= 10) {
    nanos += (text[0] - '0') * unit;
    text.remove_prefix(1);
  }
  return nanos;
}

// Returns whether the sign was a minus.
bool read_sign(std::string_view& text) { return !consume(text, "+") && consume(text, "-"); }

// A signed number and its unit letter, in billionths. Only seconds may have a fraction.
std::optional<__int128> read_amount(std::string_view& text, char unit) {
  std::string_view rest = text;
  const bool negative = read_sign(rest);
  const size_t digits = count_digits(rest);
  const auto whole = parse_integer<int64_t>(rest.substr(0, digits));
  if (!whole) return std::nullopt;
  rest.remove_prefix(digits);
  __int128 amount = __int128{*whole} * kNanosPerSecond;
  if (unit == 'S' && (consume(rest, ".") || consume(rest, ","))) amount += read_nanos(rest);
  if (!consume_letter(rest, unit)) return std::nullopt;
  text = rest;
  return negative ? -amount : amount;
}

void append_amount(ByteBuffer& out, int64_t amount, char unit) {
  if (amount == 0) return;
  out.append_number(amount);
  out.push(unit);
}

}  // namespace

void append_date(ByteBuffer& out, Date date) {
  if (date.year > 9999) out.push('+');
  out.append_number(date.year, 4);
  out.push('-');
  out.append_digits(date.month, 2);
  out.push('-');
  out.append_digits(date.day, 2);
}

void append_time(ByteBuffer& out, int64_t nano_of_day, bool always_seconds) {
  out.append_digits(nano_of_day / kNanosPerHour, 2);
  out.push(':');
  out.append_digits(nano_of_day / kNanosPerMinute % 60, 2);
  if (nano_of_day % kNanosPerMinute == 0 && !always_seconds) return;
  out.push(':');
  out.append_digits(nano_of_day / kNanosPerSecond % 60, 2);
  int64_t fraction = nano_of_day % kNanosPerSecond;
  if (fraction == 0) return;
  int digits = 9;
  for (; fraction % 1000 == 0; digits -= 3) fraction /= 1000;
  out.push('.');
  out.append_digits(fraction, digits);
}

void append_date_time(ByteBuffer& out, DateTime local, bool always_seconds) {
  append_date(out, local.date);
  out.push('T');
  append_time(out, local.nano_of_day, always_seconds);
}

void append_offset(ByteBuffer& out, int seconds) {
  out.push(seconds == 0 ? 'Z' : seconds < 0 ? '-' : '+');
  if (seconds != 0) append_time(out, std::abs(seconds) * kNanosPerSecond);
}

void append_duration(ByteBuffer& out, Seconds duration) {
  const __int128 total = duration.total_nanos();
  const auto rest = static_cast<int64_t>(total % kNanosPerMinute);
  out.append("PT");
  append_amount(out, static_cast<int64_t>(total / kNanosPerHour), 'H');
  append_amount(out, static_cast<int64_t>(total / kNanosPerMinute % 60), 'M');
  if (rest == 0 && total != 0) return;
  if (rest < 0) out.push('-');
  out.append_digits(std::abs(rest) / kNanosPerSecond);
  if (rest % kNanosPerSecond != 0) {
    out.push('.');
    out.append_digits(std::abs(rest) % kNanosPerSecond, 9);
    while (out.view().back() == '0') out.truncate(out.size() - 1);
  }
  out.push('S');
}

void append_period(ByteBuffer& out, Period period) {
  out.append(period == Period{} ? "P0D" : "P");
  append_amount(out, period.years, 'Y');
  append_amount(out, period.months, 'M');
  append_amount(out, period.days, 'D');
}

std::optional<Date> read_date(std::string_view& text) {
  const bool plus = consume(text, "+");
  const bool minus = !plus && consume(text, "-");
  const size_t digits = count_digits(text);
  if (digits < 4 || digits > 10 || (!minus && plus != (digits > 4))) return std::nullopt;
  const int64_t year = *parse_integer<int64_t>(text.substr(0, digits));
  if (minus && year == 0) return std::nullopt;
  text.remove_prefix(digits);
  const int month = read_pair(text, "-");
  return Date::of(minus ? -year : year, month, read_pair(text, "-"));
}

std::optional<int64_t> read_time(std::string_view& text) {
  const int hour = read_pair(text, "");
  const int minute = read_pair(text, ":");
  const int second = read_pair(text, ":");
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second > 59) return std::nullopt;
  int64_t time = hour * kNanosPerHour + minute * kNanosPerMinute;
  if (second >= 0) time += second * kNanosPerSecond + (consume(text, ".") ? read_nanos(text) : 0);
  return time;
}

std::optional<int> read_offset(std::string_view& text) {
  if (consume_letter(text, 'Z')) return 0;
  if (text.empty() || !is_one_of(text[0], "+-")) return std::nullopt;
  const bool negative = read_sign(text);
  const int hours = read_pair(text, "");
  const std::string_view separator = text.starts_with(':') ? ":" : "";
  const int minutes = read_pair(text, separator);
  const int seconds = minutes < 0 ? -1 : read_pair(text, separator);
  const int total = hours * 3600 + std::max(minutes, 0) * 60 + std::max(seconds, 0);
  if (hours < 0 || minutes > 59 || seconds > 59 || total > kMaxOffsetSeconds) return std::nullopt;
  return negative ? -total : total;
}

std::optional<Moment> parse_moment(std::string_view text) {
  const auto date = read_date(text);
  if (!date) return std::nullopt;
  if (text.empty()) return Moment::of(*date);
  const auto time = consume_letter(text, 'T') ? read_time(text) : std::nullopt;
  if (!time) return std::nullopt;
  Moment moment = Moment::of(DateTime{*date, *time});
  if (text.empty()) return moment;
  if (text.size() > 3 && is_digit(text[3])) return std::nullopt;  // The offset needs its colon.
  moment.offset = read_offset(text);
  if (!moment.offset) return std::nullopt;
  if (text.empty()) return moment;
  if (!consume(text, "[") || !text.ends_with(']')) return std::nullopt;
  moment.zone = Zone::find(text.substr(0, text.size() - 1));
  return moment.zone ? std::optional(moment) : std::nullopt;
}

std::optional<Seconds> parse_duration(std::string_view text) {
  const bool negative = read_sign(text);
  if (!consume_letter(text, 'P') || text.empty()) return std::nullopt;
  __int128 total = read_amount(text, 'D').value_or(0) * kSecondsPerDay;
  if (consume_letter(text, 'T')) {
    if (text.empty()) return std::nullopt;
    total += read_amount(text, 'H').value_or(0) * 3600;
    total += read_amount(text, 'M').value_or(0) * 60;
    total += read_amount(text, 'S').value_or(0);
  }
  return text.empty() ? Seconds::of_nanos(negative ? -total : total) : std::nullopt;
}

std::optional<Period> parse_period(std::string_view text) {
  const int sign = read_sign(text) ? -1 : 1;
  if (!consume_letter(text, 'P') || text.empty()) return std::nullopt;
  const auto next = [&](char unit) {
    return sign * read_amount(text, unit).value_or(0) / kNanosPerSecond;
  };
  std::array<__int128, 3> parts{next('Y'), next('M'), next('W') * 7};
  parts[2] += next('D');
  const auto fits = [](__int128 part) { return part == static_cast<int32_t>(part); };
  if (!text.empty() || !std::all_of(parts.begin(), parts.end(), fits)) return std::nullopt;
  return Period{static_cast<int32_t>(parts[0]), static_cast<int32_t>(parts[1]),
                static_cast<int32_t>(parts[2])};
}

}  // namespace penstock::datetime
