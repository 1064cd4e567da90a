#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "datetime/field.h"
#include "datetime/locale.h"

namespace penstock::datetime {

// One run of letters, literal text or bracket of a pattern.
struct Element {
  enum class Type : uint8_t {
    kLiteral,
    kNumber,
    kTwoDigitYear,
    kFraction,
    kName,
    kDayPeriod,
    kOffset,
    kGmtOffset,
    kZoneId,
    kZoneName,
    kOptional,  // Covers the elements before `end`.
  };
  enum class Sign : uint8_t { kNever, kIfNegative, kIfNegativeOrWide };

  Type type = Type::kLiteral;
  Field field = Field::kCount;
  int width = 0;       // Least digits printed; for an offset, 1 to 5 as in X to XXXXX.
  int max_digits = 0;  // Most digits read.
  int reserved = 0;    // Digits that the numbers right after this one need.
  int pad = 0;         // Spaces in front make the text this wide.
  Sign sign = Sign::kNever;
  NameKind names = NameKind::kMonth;
  NameStyle style = NameStyle::kShort;
  size_t end = 0;
  std::string text;  // The literal, or what an offset of zero prints.
};

// A compiled date pattern. It is immutable, so threads may share it.
class Pattern {
 public:
  static constexpr int kDefaultCenturyStart = 1950;

  // `century_start` is the first year that two digits can mean; java.time fixes it at 2000.
  static Result<Pattern> compile(std::string_view text, Dialect dialect,
                                 int century_start = kDefaultCenturyStart);

  // A warning if the pattern has YYYY or DD where yyyy or dd was probably meant, else empty.
  static std::string likely_mistake(std::string_view text, Dialect dialect);

  // False, with `out` partly written, if the pattern needs something that the moment lacks.
  bool format(const Moment& moment, const Locale& locale, ByteBuffer& out) const {
    const size_t done = format_fixed(moment, out) ? fixed_elements_ : 0;
    return done == elements_.size() || format_elements(done, moment, locale, out);
  }

  // False unless the whole text fits the pattern and names a possible time. `moment` must be new;
  // it is filled in place, as copying one that was just written stalls the processor.
  bool parse(std::string_view text, const Locale& locale, Moment& moment) const {
    const FixedReading fixed = read_fixed(text);
    if (fixed.nano_of_day < 0) return read_elements(text, locale, moment);
    moment.local.date = std::bit_cast<Date>(fixed.date);
    moment.local.nano_of_day = fixed.nano_of_day;
    moment.has_date = true;
    moment.has_time = has_time() || dialect_ == Dialect::kJoda;
    return true;
  }

  const std::string& text() const { return text_; }
  bool has_date() const { return (fields_ & kDateFields) != 0; }
  bool has_time() const { return (fields_ & ~kDateFields) != 0; }
  bool has(Field field) const { return (fields_ & bit_of(field)) != 0; }
  bool has_hour() const {
    return has(Field::kHour) || has(Field::kClockHour) || has(Field::kHourOfAmPm) ||
           has(Field::kClockHourOfAmPm);
  }

 private:
  friend class PatternPrinter;
  friend class PatternReader;

  // Most patterns are only literals and numbers of two or four digits. Their text has every
  // character at a fixed place, and is printed and read without walking the elements.
  enum Part { kCentury, kYearInCentury, kMonth, kDay, kHour, kMinute, kSecond, kParts };
  struct FixedReading {  // Plain words, which are returned in registers.
    uint64_t date;
    int64_t nano_of_day;  // Negative if the elements must decide.
  };
  void find_fixed_layout();
  bool format_fixed(const Moment& moment, ByteBuffer& out) const;
  FixedReading read_fixed(std::string_view text) const;
  bool format_elements(size_t first, const Moment& moment, const Locale& locale,
                       ByteBuffer& out) const;
  bool read_elements(std::string_view text, const Locale& locale, Moment& moment) const;

  std::string text_;
  Dialect dialect_ = Dialect::kJavaTime;
  int century_start_ = 0;
  uint32_t fields_ = 0;
  std::vector<Element> elements_;
  std::string fixed_text_;  // Empty if the layout is not fixed.
  size_t fixed_elements_ = 0;
  std::string fixed_limits_;              // How far each byte may lie above that of fixed_text_.
  std::array<uint8_t, kParts> places_{};  // Of two digits; the text's end if the part is absent.
};

}  // namespace penstock::datetime
