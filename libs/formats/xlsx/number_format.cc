#include "formats/xlsx/number_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "base/text.h"

namespace penstock::formats::xlsx {
namespace {

constexpr int64_t kMillisInDay = 86'400'000;

void append_time(int64_t millis, ByteBuffer& out) {
  out.append(fmt::format("{:02}:{:02}:{:02}", millis / 3'600'000, millis / 60'000 % 60,
                         millis / 1000 % 60));
  if (millis % 1000 != 0) out.append(fmt::format(".{:03}", millis % 1000));
}

void append_date(int64_t day, bool counts_from_1904, ByteBuffer& out) {
  // Excel has a 29 February 1900, which never was.
  if (!counts_from_1904 && day == 60) return out.append("1900-02-29");
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(day - kDayOf1970 +
                                              (counts_from_1904      ? 1462
                                               : day > 0 && day < 60 ? 1
                                                                     : 0))));
  out.append_digits(static_cast<int>(date.year()), 4);
  for (const unsigned part :
       {static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day())}) {
    out.push('-');
    out.append_digits(part, 2);
  }
}

}  // namespace

NumberFormat NumberFormat::of(int id, std::string_view code) {
  const auto among = [&](int low, int high) { return id >= low && id <= high; };
  if (code.empty())
    return {among(14, 17) || id == 22 || among(27, 31) || among(34, 36) || among(50, 58),
            among(18, 22) || among(32, 33) || among(45, 47), id == 46};
  NumberFormat format;
  if (code.size() > 1 && code.find_first_not_of('0') == std::string_view::npos)
    format.digits = code.size();
  bool has_m = false;
  for (const std::string lower = ascii_lower(code);
       !(code = std::string_view(lower).substr(lower.size() - code.size())).empty() &&
       code[0] != ';';) {
    const char c = code[0];
    code.remove_prefix(1);
    if (c == '"') take_until(code, '"');
    if (is_one_of(c, "\\_*")) code.remove_prefix(std::min<size_t>(1, code.size()));
    if (c == '[')
      format.is_duration |=
          take_until(code, ']').find_first_not_of("hms") == std::string_view::npos;
    format.has_date |= c == 'd' || c == 'y';
    format.has_time |= c == 'h' || c == 's' || format.is_duration;
    has_m |= c == 'm';
  }
  format.has_date |= has_m && !format.has_time;
  return format;
}

bool NumberFormat::append(std::string_view stored, bool counts_from_1904, ByteBuffer& out) const {
  constexpr double kFirstDay = -693'593;
  constexpr double kLastDay = 2'957'003;
  const bool is_whole =
      std::ranges::all_of(stored, is_digit) && (stored[0] != '0' || stored.size() == 1);
  if (is_whole && !has_date && !has_time) {
    out.append(stored.size() < digits ? fmt::format("\"{:0>{}}\"", stored, digits) : stored);
    return true;
  }
  double number = 0;
  if (const auto [end, error] =
          std::from_chars(stored.data(), stored.data() + stored.size(), number);
      error != std::errc() || end != stored.data() + stored.size() || !std::isfinite(number))
    return false;
  if ((!has_date && !has_time) || number < (has_date ? kFirstDay : 0) ||
      number > kLastDay + (counts_from_1904 ? 0 : 1463)) {
    // The fewest digits that give the same number: 18.07 is stored as 18.069999999999999.
    constexpr size_t kRoom = 400;
    char* to = out.room(kRoom);
    out.commit(std::to_chars(to, to + kRoom, number, std::chars_format::fixed).ptr);
    return true;
  }
  const int64_t millis = std::llround(number * kMillisInDay);
  const int64_t day = millis / kMillisInDay - (millis % kMillisInDay < 0 ? 1 : 0);
  const bool shows_date = !is_duration && (has_date || day > 0);
  const int64_t time = shows_date ? millis - day * kMillisInDay : millis;
  out.push('"');
  if (shows_date) append_date(day, counts_from_1904, out);
  if (shows_date && (has_time || time != 0)) out.push('T');
  if (has_time || time != 0) append_time(time, out);
  out.push('"');
  return true;
}

}  // namespace penstock::formats::xlsx
