#include "base/text.h"
#include "datetime/pattern.h"

// The short cut for patterns whose characters, or those at the start, all have a fixed place.
namespace penstock::datetime {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

constexpr auto kPairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i)
    pairs[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
  return pairs;
}();

}  // namespace

void Pattern::find_fixed_layout() {
  static constexpr std::array kFields{Field::kYear, Field::kYearOfEra, Field::kMonth, Field::kDay,
                                      Field::kHour, Field::kMinute,    Field::kSecond};
  constexpr uint8_t kAbsent = 255;
  std::string text;
  std::string limits;
  places_.fill(kAbsent);
  for (const Element& element : elements_) {
    if (element.pad > 0 || text.size() > kStride) break;
    if (element.type == Element::Type::kLiteral) {
      // The elements would read a digit as part of the number before it.
      if (!is_ascii(element.text) || std::ranges::any_of(element.text, is_digit)) break;
      ++fixed_elements_;
      text += element.text;
      limits.resize(text.size(), 0);
      continue;
    }
    const size_t part = std::max<size_t>(
        std::ranges::find(kFields, element.field) - kFields.begin(), kYearInCentury);
    const int digits = part == kYearInCentury ? 4 : 2;
    if (element.type != Element::Type::kNumber || part == kParts || element.width != digits ||
        places_[part] != kAbsent)
      break;
    ++fixed_elements_;
    if (digits == 4) places_[kCentury] = text.size();
    text.append(digits, '0');
    limits.resize(text.size(), 9);
    places_[part] = text.size() - 2;
  }
  const auto lacks = [&](Part part) { return places_[part] == kAbsent; };
  if (text.size() > kStride || lacks(kCentury) || lacks(kMonth) || lacks(kDay) ||
      lacks(kHour) != lacks(kMinute) || (lacks(kHour) && !lacks(kSecond)))
    return;
  std::ranges::replace(places_, kAbsent, text.size());
  fixed_text_ = text;
  if (fixed_elements_ == elements_.size()) fixed_limits_ = limits;
}

bool Pattern::format_fixed(const Moment& moment, ByteBuffer& out) const {
  const auto year = static_cast<uint32_t>(moment.local.date.year);
  if (fixed_text_.empty() || year < 1 || year > 9999 || !moment.has_date ||
      (has_time() && !moment.has_time))
    return false;
  char* text = out.room(2 * kStride);
  out.commit(copy_loosely(text, fixed_text_));
  const auto write = [&](Part part, uint32_t number) {
    std::memcpy(text + places_[part], kPairs[number].data(), 2);
  };
  write(kCentury, year / 100);
  write(kYearInCentury, year % 100);
  write(kMonth, moment.local.date.month);
  write(kDay, moment.local.date.day);
  if (!has_time()) return true;
  const auto seconds =
      static_cast<uint32_t>(static_cast<uint64_t>(moment.local.nano_of_day) / kNanosPerSecond);
  write(kHour, seconds / 3600);
  write(kMinute, seconds / 60 % 60);
  write(kSecond, seconds % 60);
  return true;
}

Pattern::FixedReading Pattern::read_fixed(std::string_view text) const {
  constexpr FixedReading kUndecided{0, -1};
  if (text.size() != fixed_limits_.size() || text.empty()) return kUndecided;
  // A byte fits if it differs from the template's by at most its limit. A date has eight or more.
  constexpr uint64_t kHighBits = 0x8080808080808080;
  uint64_t misfits = 0;
  const auto test = [&](size_t at) {
    const uint64_t difference =
        load<uint64_t>(text.data() + at) ^ load<uint64_t>(fixed_text_.data() + at);
    misfits |= difference | ~((load<uint64_t>(fixed_limits_.data() + at) | kHighBits) -
                              (difference & ~kHighBits));
  };
  for (size_t at = 0; at + kWord < text.size(); at += kWord) test(at);
  test(text.size() - kWord);
  if ((misfits & kHighBits) != 0) return kUndecided;

  const auto read = [&](Part part) -> int64_t {
    return (text[places_[part]] & 15) * 10 + (text[places_[part] + 1] & 15);
  };
  const int64_t year = read(kCentury) * 100 + read(kYearInCentury);
  const int64_t month = read(kMonth);
  const int64_t day = read(kDay);
  if (year == 0 || !Date::of(year, month, day)) return kUndecided;
  const uint64_t date = year | month << 32 | day << 48;
  static_assert(std::bit_cast<Date>(1 | 2L << 32 | 3L << 48) == Date{1, 2, 3});
  if (!has_time()) return {date, 0};
  const int64_t hour = read(kHour);
  const int64_t minute = read(kMinute);
  const int64_t second = has(Field::kSecond) ? read(kSecond) : 0;
  if (hour > 23 || minute > 59 || second > 59) return kUndecided;
  return {date, (hour * 3600 + minute * 60 + second) * kNanosPerSecond};
}

}  // namespace penstock::datetime
