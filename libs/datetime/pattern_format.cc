#include "base/text.h"
#include "datetime/iso.h"
#include "datetime/pattern.h"

namespace penstock::datetime {

using Type = Element::Type;

class PatternPrinter {
 public:
  PatternPrinter(const Pattern& pattern, const Moment& moment, const Locale& locale,
                 ByteBuffer& out)
      : pattern_(pattern), moment_(moment), locale_(locale), out_(out) {}

  bool print(size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Element& element = pattern_.elements_[i];
      const size_t start = out_.size();
      if (element.type == Type::kOptional) {
        if (!print(i + 1, element.end)) out_.truncate(start);
        i = element.end - 1;
        continue;
      }
      if (!print(element)) return false;
      if (element.pad > 0) {
        const int missing = element.pad - static_cast<int>(out_.size() - start);
        if (missing < 0) return false;
        out_.insert(start, ' ', missing);
      }
    }
    return true;
  }

 private:
  bool joda() const { return pattern_.dialect_ == Dialect::kJoda; }

  bool print(const Element& element) {
    if (element.type == Type::kLiteral) {
      out_.append(element.text);
      return true;
    }
    if (element.field == Field::kCount) return print_place(element);
    if (!(is_date_field(element.field) ? moment_.has_date : moment_.has_time)) return false;
    const int64_t value = field_value(moment_.local, element.field);
    switch (element.type) {
      case Type::kNumber:
        print_number(element, value);
        break;
      case Type::kTwoDigitYear:
        out_.append_digits(std::abs(value) % 100, 2);
        break;
      case Type::kFraction: {
        const size_t start = out_.size();
        out_.append_digits(joda() ? value - value % kNanosPerMilli : value, 9);
        out_.fill('0', std::max(element.width - 9, 0));
        out_.truncate(start + element.width);
        break;
      }
      case Type::kName: {
        const bool from_zero = element.field == Field::kEra || element.field == Field::kAmPm;
        out_.append(locale_.names(element.names, element.style).at(from_zero ? value : value - 1));
        break;
      }
      default:
        out_.append(day_period());
    }
    return true;
  }

  void print_number(const Element& element, int64_t value) {
    const size_t start = out_.size();
    out_.append_number(value, element.width);
    const bool wide = static_cast<int>(out_.size() - start) > element.width;
    if (element.sign == Element::Sign::kIfNegativeOrWide && wide && value > 0) {
      out_.insert(start, '+', 1);
    }
  }

  std::string_view day_period() const {
    const int64_t minute = moment_.local.nano_of_day / kNanosPerMinute;
    if (minute % 720 == 0) return minute == 0 ? "midnight" : "noon";
    if (minute < 360 || minute >= 1260) return "at night";
    return minute < 720 ? "in the morning" : minute < 1080 ? "in the afternoon" : "in the evening";
  }

  bool print_place(const Element& element) {
    if (element.type == Type::kZoneId || element.type == Type::kZoneName) {
      const Zone* zone = moment_.zone;
      if (zone == nullptr) return false;
      if (joda() && zone == Zone::utc()) zone = Zone::find("UTC");
      if (element.type == Type::kZoneId) {
        out_.append(zone->id());
      } else {
        const int64_t instant = moment_.local.seconds() - moment_.offset.value_or(0);
        out_.append(zone->name_at(instant, element.style == NameStyle::kFull, locale_.id()));
      }
      return true;
    }
    if (!moment_.offset) return false;
    if (element.type == Type::kOffset) {
      print_offset(element, *moment_.offset);
    } else {
      print_gmt_offset(element, *moment_.offset);
    }
    return true;
  }

  void print_offset(const Element& element, int offset) {
    if (offset == 0 && !element.text.empty()) {
      out_.append(element.text);
      return;
    }
    const int size = std::abs(offset);
    const auto part = [&](int number) {
      if (element.width == 3 || element.width == 5) out_.push(':');
      out_.append_digits(number, 2);
    };
    out_.push(offset < 0 ? '-' : '+');
    out_.append_digits(size / 3600, 2);
    const bool optional_minutes = size / 60 % 60 != 0 && pattern_.dialect_ != Dialect::kSimple;
    if (element.width > 1 || optional_minutes) part(size / 60 % 60);
    if (element.width > 3 && size % 60 != 0) part(size % 60);
  }

  void print_gmt_offset(const Element& element, int offset) {
    out_.append("GMT");
    if (offset == 0) return;
    ByteBuffer full;
    append_offset(full, offset);
    std::string_view digits = full.view().substr(1);
    if (element.style == NameStyle::kShort) {
      consume(digits, "0");
      if (offset % 3600 == 0) digits.remove_suffix(3);
    }
    out_.push(full.view()[0]);
    out_.append(digits);
  }

  const Pattern& pattern_;
  const Moment& moment_;
  const Locale& locale_;
  ByteBuffer& out_;
};

bool Pattern::format_elements(size_t first, const Moment& moment, const Locale& locale,
                              ByteBuffer& out) const {
  return PatternPrinter(*this, moment, locale, out).print(first, elements_.size());
}

}  // namespace penstock::datetime
