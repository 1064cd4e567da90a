// Compiles pattern letters; pattern_format.cc and pattern_parse.cc use the result.
#include "datetime/pattern.h"

#include "base/text.h"

namespace penstock::datetime {
namespace {

using enum Field;
using Type = Element::Type;
using Sign = Element::Sign;
using Letter = std::optional<Element>;

constexpr int kMostDigits = 19;

Element number(Field field, int width, int max_digits, Sign sign = Sign::kNever) {
  return {.type = Type::kNumber,
          .field = field,
          .width = width,
          .max_digits = max_digits,
          .sign = sign};
}

Element name(Field field, NameKind names, int count, bool has_narrow) {
  const NameStyle style = count < 4                  ? NameStyle::kShort
                          : count == 5 && has_narrow ? NameStyle::kNarrow
                                                     : NameStyle::kFull;
  return {.type = Type::kName, .field = field, .names = names, .style = style};
}

Element offset(int width, std::string zero) {
  return {.type = Type::kOffset, .width = width, .text = std::move(zero)};
}

Element styled(Type type, int count) {
  return {.type = type, .style = count < 4 ? NameStyle::kShort : NameStyle::kFull};
}

Element two_digit_year(Field field) {
  return {.type = Type::kTwoDigitYear, .field = field, .width = 2, .max_digits = 2};
}

Element fraction(int width, int max_digits) {
  return {.type = Type::kFraction, .field = kNano, .width = width, .max_digits = max_digits};
}

Letter when(bool allowed, Element element) {
  return allowed ? Letter(std::move(element)) : Letter();
}

// The letters that mean the same one- or two-digit number in every dialect.
std::optional<Field> common_field(char letter) {
  switch (letter) {
    case 'd':
      return kDay;
    case 'H':
      return kHour;
    case 'k':
      return kClockHour;
    case 'K':
      return kHourOfAmPm;
    case 'h':
      return kClockHourOfAmPm;
    case 'm':
      return kMinute;
    case 's':
      return kSecond;
    default:
      return std::nullopt;
  }
}

Letter java_time_letter(char letter, int count) {
  const auto small = [count](Field field) {
    return when(count <= 2, number(field, count, count == 1 ? kMostDigits : 2));
  };
  const auto named = [count](Field field, NameKind names) {
    return when(count <= 5, name(field, names, count, true));
  };
  const auto year = [count](Field field) {
    if (count == 2) return Letter(two_digit_year(field));
    const Sign sign = count < 4 ? Sign::kIfNegative : Sign::kIfNegativeOrWide;
    return when(count <= kMostDigits, number(field, count, kMostDigits, sign));
  };
  const auto wide = [count](Field field) {
    return when(count <= kMostDigits, number(field, count, kMostDigits));
  };
  if (const auto field = common_field(letter)) return small(*field);
  switch (letter) {
    case 'G':
      return named(kEra, NameKind::kEra);
    case 'u':
      return year(kYear);
    case 'y':
      return year(kYearOfEra);
    case 'Y':
      return year(kUsWeekYear);
    case 'Q':
    case 'q':
      return count <= 2 ? small(kQuarter) : named(kQuarter, NameKind::kQuarter);
    case 'M':
      return count <= 2 ? small(kMonth) : named(kMonth, NameKind::kMonth);
    case 'L':
      return count <= 2 ? small(kMonth) : named(kMonth, NameKind::kStandaloneMonth);
    case 'w':
      return when(count <= 2, number(kUsWeek, count, 2));
    case 'W':
      return when(count == 1, number(kWeekOfMonth, 1, 1));
    case 'F':
      return when(count == 1, number(kAlignedWeekday, 1, kMostDigits));
    case 'D':
      return when(count <= 3, number(kDayOfYear, count, count == 1 ? kMostDigits : 3));
    case 'c':
      if (count == 2) return std::nullopt;
      [[fallthrough]];
    case 'e':
      if (count <= 2) return number(kUsWeekday, count, count);
      [[fallthrough]];
    case 'E':
      return named(kWeekday, NameKind::kWeekday);
    case 'g':
      return when(count <= kMostDigits,
                  number(kModifiedJulianDay, count, kMostDigits, Sign::kIfNegative));
    case 'a':
      return when(count == 1, name(kAmPm, NameKind::kAmPm, 1, false));
    case 'B':
      return when(count == 1 || count == 4 || count == 5,
                  {.type = Type::kDayPeriod, .field = kAmPm});
    case 'S':
      return when(count <= 9, fraction(count, count));
    case 'n':
      return wide(kNano);
    case 'A':
      return wide(kMilliOfDay);
    case 'N':
      return wide(kNanoOfDay);
    case 'V':
      return when(count == 2, {.type = Type::kZoneId});
    case 'z':
      return when(count <= 4, styled(Type::kZoneName, count));
    case 'O':
      return when(count == 1 || count == 4, styled(Type::kGmtOffset, count));
    case 'X':
      return when(count <= 5, offset(count, "Z"));
    case 'x':
      return when(count <= 5, offset(count, ""));
    case 'Z':
      if (count == 4) return styled(Type::kGmtOffset, count);
      return when(count <= 5, count == 5 ? offset(5, "Z") : offset(2, ""));
    default:
      return std::nullopt;
  }
}

// Joda took its letters from SimpleDateFormat, and neither limits their count.
Letter classic_letter(char letter, int count, bool joda) {
  const auto digits = [count](Field field, int most) {
    return number(field, count, std::max(count, most));
  };
  const auto year = [count](Field field) {
    return count == 2 ? two_digit_year(field) : number(field, count, 9, Sign::kIfNegative);
  };
  if (const auto field = common_field(letter)) return digits(*field, 2);
  switch (letter) {
    case 'G':
      return name(kEra, NameKind::kEra, 1, false);
    case 'y':
      return year(joda ? kYear : kYearOfEra);
    case 'Y':
      return year(joda ? kYearOfEra : kUsWeekYear);
    case 'M':
      return count <= 2 ? digits(kMonth, 2) : name(kMonth, NameKind::kMonth, count, false);
    case 'w':
      return digits(joda ? kIsoWeek : kUsWeek, 2);
    case 'D':
      return digits(kDayOfYear, 3);
    case 'E':
      return name(kWeekday, NameKind::kWeekday, count, false);
    case 'a':
      return name(kAmPm, NameKind::kAmPm, 1, false);
    case 'S':
      return joda ? fraction(count, std::min(count, 18)) : digits(kMilli, 3);
    case 'z':
      return styled(Type::kZoneName, count);
    case 'Z':
      if (joda && count > 2) return Element{.type = Type::kZoneId};
      return offset(joda ? count + 1 : 2, "");
    case 'C':
      return when(joda, digits(kCentury, 1));
    case 'x':
      return when(joda, year(kIsoWeekYear));
    case 'e':
      return when(joda, digits(kWeekday, 1));
    case 'u':
      return when(!joda, digits(kWeekday, 1));
    case 'W':
      return when(!joda, digits(kWeekOfMonth, 1));
    case 'F':
      return when(!joda, digits(kWeekdayInMonth, 1));
    case 'L':
      return when(!joda, count <= 2 ? digits(kMonth, 2)
                                    : name(kMonth, NameKind::kStandaloneMonth, count, false));
    case 'X':
      return when(!joda && count <= 3, offset(count, "Z"));
    default:
      return std::nullopt;
  }
}

bool has_letter(std::string_view pattern, char letter) {
  bool in_quotes = false;
  return std::any_of(pattern.begin(), pattern.end(), [&](char c) {
    in_quotes = in_quotes != (c == '\'');
    return c == letter && !in_quotes;
  });
}

bool has_stray_week_year(std::string_view pattern) {
  return has_letter(pattern, 'Y') && !has_letter(pattern, 'w');
}

bool has_stray_day_of_year(std::string_view pattern) {
  return has_letter(pattern, 'D') && has_letter(pattern, 'M') && !has_letter(pattern, 'd');
}

class Compiler {
 public:
  Compiler(std::string_view text, Dialect dialect)
      : rest_(text),
        dialect_(dialect),
        java_letters_(dialect == Dialect::kJavaTime || dialect == Dialect::kMapping),
        mend_year_(dialect == Dialect::kMapping && has_stray_week_year(text)),
        mend_day_(dialect == Dialect::kMapping && has_stray_day_of_year(text)) {}

  Result<std::vector<Element>> compile() {
    while (!rest_.empty()) {
      const char c = rest_[0];
      if (is_letter(c)) {
        TRY(add_letters());
      } else if (c == '\'') {
        TRY(add_quoted());
      } else if (java_letters_ && is_one_of(c, "[]{}#")) {
        TRY(add_bracket(c));
      } else {
        add_literal(c);
        rest_.remove_prefix(1);
      }
    }
    for (const size_t start : open_) elements_[start].end = elements_.size();
    reserve_digits();
    return std::move(elements_);
  }

 private:
  int take_run() {
    const size_t count = std::min(rest_.find_first_not_of(rest_[0]), rest_.size());
    rest_.remove_prefix(count);
    return static_cast<int>(count);
  }

  Result<void> add_letters() {
    const int pad = java_letters_ && rest_[0] == 'p' ? take_run() : 0;
    if (rest_.empty()) return Error::invalid("'p' must be followed by the letters that it pads");
    char letter = rest_[0];
    const int count = take_run();
    if ((letter == 'Y' && mend_year_) || (letter == 'D' && mend_day_)) letter = to_lower(letter);
    Letter element = java_letters_ ? java_time_letter(letter, count)
                                   : classic_letter(letter, count, dialect_ == Dialect::kJoda);
    if (!element) {
      return Error::invalid("{} has no meaning", cite(std::string(count, letter)))
          .hint("put plain letters in single quotes, as in yyyy-MM-dd'T'HH:mm");
    }
    element->pad = pad;
    elements_.push_back(std::move(*element));
    return {};
  }

  Result<void> add_quoted() {
    if (consume(rest_, "''")) {
      add_literal('\'');
      return {};
    }
    for (rest_.remove_prefix(1); !rest_.empty(); rest_.remove_prefix(1)) {
      if (consume(rest_, "'") && !rest_.starts_with('\'')) return {};
      add_literal(rest_[0]);
    }
    if (dialect_ == Dialect::kJoda) return {};
    return Error::invalid("a quote is not closed");
  }

  Result<void> add_bracket(char c) {
    rest_.remove_prefix(1);
    if (c == '[') {
      open_.push_back(elements_.size());
      elements_.push_back({.type = Type::kOptional});
    } else if (c == ']' && !open_.empty()) {
      closed_at_ = elements_[open_.back()].end = elements_.size();
      open_.pop_back();
    } else {
      return Error::invalid("'{}' must be in single quotes", c);
    }
    return {};
  }

  void add_literal(char c) {
    if (elements_.size() == closed_at_ || elements_.back().type != Type::kLiteral) {
      elements_.emplace_back();
    }
    elements_.back().text += c;
  }

  // With no separator, as in yyyyMMdd, a number must leave digits for those after it.
  void reserve_digits() {
    const auto is_numeric = [](const Element& element) { return element.max_digits > 0; };
    for (size_t i = elements_.size(); i-- > 1;) {
      Element& first = elements_[i - 1];
      Element& second = elements_[i];
      if (!is_numeric(first) || !is_numeric(second)) continue;
      if (dialect_ == Dialect::kJoda) {
        if (first.sign != Sign::kNever) first.max_digits = first.width;
      } else if (second.width == second.max_digits) {
        first.reserved = second.width + second.reserved;
      }
    }
  }

  std::string_view rest_;
  Dialect dialect_;
  bool java_letters_;
  bool mend_year_;
  bool mend_day_;
  std::vector<Element> elements_;
  std::vector<size_t> open_;
  size_t closed_at_ = 0;
};

}  // namespace

Result<Pattern> Pattern::compile(std::string_view text, Dialect dialect, int century_start) {
  constexpr size_t kLongestPattern = 1000;
  if (text.size() > kLongestPattern) {
    return Error::invalid("a date pattern has at most {} characters", kLongestPattern);
  }
  if (text.empty() && dialect != Dialect::kJavaTime)
    return Error::invalid("the date pattern is empty");
  Pattern pattern;
  pattern.text_ = text;
  pattern.dialect_ = dialect;
  pattern.century_start_ = dialect == Dialect::kJavaTime ? 2000 : century_start;
  pattern.elements_ = TRY_WITHIN(Compiler(text, dialect).compile(), "date pattern {}", cite(text));
  for (const Element& element : pattern.elements_)
    pattern.fields_ |= element.field == kCount ? 0 : bit_of(element.field);
  pattern.find_fixed_layout();
  return pattern;
}

std::string Pattern::likely_mistake(std::string_view text, Dialect dialect) {
  std::string warning;
  if (dialect != Dialect::kJoda && has_stray_week_year(text)) {
    warning = "YYYY is the year of the week, which differs around New Year; use yyyy";
  }
  if (has_stray_day_of_year(text)) {
    warning += warning.empty() ? "" : "; ";
    warning += "DD is the day of the year; use dd for the day of the month";
  }
  if (const auto pattern = compile(text, dialect);
      pattern && pattern->has(Field::kMinute) && pattern->has_date() && !pattern->has_hour()) {
    warning += warning.empty() ? "" : "; ";
    warning += "mm is the minute; use MM for the month";
  } else if (text.find("H:MM") != std::string_view::npos ||
             text.find("h:MM") != std::string_view::npos) {
    warning += warning.empty() ? "" : "; ";
    warning += "MM is the month; use mm for the minute";
  }
  if (text.find("h:mm") != std::string_view::npos &&
      text.find_first_of("aB") == std::string_view::npos) {
    warning += warning.empty() ? "" : "; ";
    warning += "hh is the hour from 1 to 12, which needs an a for AM or PM; use HH";
  }
  return warning.empty() ? "" : fmt::format("in {}, {}", cite(text), warning);
}

}  // namespace penstock::datetime
