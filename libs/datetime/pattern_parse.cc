#include <map>

#include "base/names.h"
#include "base/text.h"
#include "datetime/iso.h"
#include "datetime/pattern.h"

namespace penstock::datetime {

using Type = Element::Type;

class PatternReader {
 public:
  PatternReader(const Pattern& pattern, std::string_view text, const Locale& locale,
                ParsedFields& fields)
      : pattern_(pattern),
        locale_(locale),
        exact_(pattern.dialect_ == Dialect::kJavaTime),
        joda_(pattern.dialect_ == Dialect::kJoda),
        rest_(text),
        fields_(fields) {}

  bool read_all() { return read(0, pattern_.elements_.size()) && rest_.empty(); }

 private:
  bool read(size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Element& element = pattern_.elements_[i];
      if (element.type == Type::kOptional) {
        const std::tuple before{rest_, fields_.present, fields_.offset, fields_.zone};
        if (!read(i + 1, element.end)) {
          std::tie(rest_, fields_.present, fields_.offset, fields_.zone) = before;
        }
        i = element.end - 1;
        continue;
      }
      const size_t size = rest_.size();
      while (element.pad > 0 && consume(rest_, " ")) continue;
      if (!read(element)) return false;
      if (element.pad > 0 && exact_ && static_cast<int>(size - rest_.size()) != element.pad)
        return false;
    }
    return true;
  }

  bool read(const Element& element) {
    switch (element.type) {
      case Type::kLiteral:
        return skip(match(element.text));
      case Type::kNumber:
        return read_number(element);
      case Type::kTwoDigitYear:
        return read_two_digit_year(element);
      case Type::kFraction:
        return read_fraction(element);
      case Type::kName:
        return read_name(element);
      case Type::kOffset:
        return read_offset_element(element);
      case Type::kGmtOffset:
        return read_gmt_offset();
      case Type::kZoneId:
        return read_zone_id();
      case Type::kZoneName:
        return read_zone_abbreviation() || read_zone_id();
      default:
        return false;
    }
  }

  bool skip(size_t size) {
    rest_.remove_prefix(size);
    return size > 0;
  }

  // The size of `word` if the text starts with it, else 0.
  size_t match(std::string_view word) const {
    const std::string_view start = rest_.substr(0, word.size());
    if (same_bytes(start, word)) return word.size();
    if (exact_ || start.size() != word.size()) return 0;
    const bool same =
        is_ascii(word) ? equals_ignoring_case(start, word) : fold_case(start) == fold_case(word);
    return same ? word.size() : 0;
  }

  int digits_ahead(int most) const {
    int count = 0;
    while (count < most && count < std::ssize(rest_) && is_digit(rest_[count])) ++count;
    return count;
  }

  int64_t take_digits(int count) {
    uint64_t value = 0;
    for (int i = 0; i < count; ++i) value = value * 10 + (rest_[i] - '0');
    rest_.remove_prefix(count);
    return static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX));
  }

  bool read_number(const Element& element) {
    const bool is_signed = element.sign != Element::Sign::kNever;
    const bool minus = is_signed && consume(rest_, "-");
    const bool plus = is_signed && !minus && consume(rest_, "+");
    const int found = digits_ahead(element.max_digits + element.reserved);
    // Outside java.time 9/6/1987 fits dd/MM/yyyy, but 87 is no year and 1987069 no yyyyMMdd.
    const bool full_width = exact_ || (!joda_ && (is_signed || element.reserved > 0 || packed_));
    const int least = full_width ? element.width : 1;
    const int count = std::min(found, std::max(found - element.reserved, least));
    if (count < least) return false;
    const bool needs_plus =
        element.sign == Element::Sign::kIfNegativeOrWide && count > element.width;
    if (!joda_ && !minus && plus != needs_plus) return false;
    packed_ = element.reserved > 0;
    const int64_t value = take_digits(count);
    return set(element.field, minus ? -value : value);
  }

  bool set(Field field, int64_t value) {
    if (joda_) fields_.present &= ~bit_of(field);
    return fields_.set(field, value);
  }

  bool read_two_digit_year(const Element& element) {
    const bool any_length =
        !exact_ && element.reserved == 0 && !(joda_ && followed_by_number(element));
    const int count = digits_ahead(any_length ? (joda_ ? 9 : 4) : 2);
    if (count != 2)
      return any_length && (joda_ ? count > 0 : count == 4) &&
             set(element.field, take_digits(count));
    const int start = pattern_.century_start_;
    return set(element.field, start + floor_mod(take_digits(2) - start, 100));
  }

  bool followed_by_number(const Element& element) const {
    return &element != &pattern_.elements_.back() && (&element + 1)->max_digits > 0;
  }

  bool read_fraction(const Element& element) {
    const int count = digits_ahead(exact_ || joda_ ? element.max_digits : 9);
    if (count < (exact_ ? element.width : 1)) return false;
    int64_t nanos = take_digits(count);
    for (int i = count; i < 9; ++i) nanos *= 10;
    for (int i = count; i > 9; --i) nanos /= 10;
    return set(Field::kNano, joda_ ? nanos - nanos % kNanosPerMilli : nanos);
  }

  bool read_name(const Element& element) {
    size_t longest = 0;
    int64_t index = 0;
    const auto search = [&](NameKind kind, NameStyle style) {
      const auto& names = locale_.names(kind, style);
      for (size_t i = 0; i < names.size(); ++i) {
        size_t size = match(names[i]);
        if (size == 0 && !exact_ && !joda_) size = match_abbreviation(names[i], style);
        if (size > longest) std::tie(longest, index) = std::pair(size, i);
      }
    };
    search(element.names, element.style);
    if (!exact_) {
      search(element.names,
             element.style == NameStyle::kFull ? NameStyle::kShort : NameStyle::kFull);
      if (element.names == NameKind::kMonth && !joda_) {
        search(NameKind::kStandaloneMonth, NameStyle::kShort);
        search(NameKind::kStandaloneMonth, NameStyle::kFull);
      }
    }
    const bool from_zero = element.field == Field::kEra || element.field == Field::kAmPm;
    return skip(longest) && set(element.field, from_zero ? index : index + 1);
  }

  // People leave the dot off "janv.", and write "Sep" where the locale has "Sept".
  size_t match_abbreviation(std::string_view name, NameStyle style) const {
    if (style != NameStyle::kShort) return 0;
    if (name.ends_with('.')) name.remove_suffix(1);
    const size_t size = match(name);
    return size == 0 && equals_ignoring_case(name, "Sept") ? match("Sep") : size;
  }

  bool read_offset_element(const Element& element) {
    const std::string_view before = rest_;
    fields_.offset = read_offset(rest_);
    if (!fields_.offset || !exact_) return fields_.offset.has_value();
    const std::string_view text = before.substr(0, before.size() - rest_.size());
    if (text.size() == 1) return text == element.text;
    const bool colons = element.width == 3 || element.width == 5;
    const size_t parts = text.size() > 3 && text[3] == ':' ? text.size() / 3 : text.size() / 2;
    if (parts == 1) return element.width == 1;
    return colons == (text[3] == ':') && (parts == 2 || element.width > 3);
  }

  bool read_gmt_offset() {
    if (!skip(match("GMT"))) return false;
    fields_.offset = 0;
    if (rest_.empty() || !is_one_of(rest_[0], "+-")) return true;
    std::string id(rest_.substr(0, rest_.find_first_not_of("0123456789:", 1)));
    rest_.remove_prefix(id.size());
    if (id.find(':') == 2) id.insert(1, "0");
    const Zone* zone = Zone::find(id);
    if (zone != nullptr) fields_.offset = zone->offset_at(0);
    return zone != nullptr;
  }

  bool read_zone_id() {
    constexpr size_t kLongestId = 40;
    size_t size = 0;
    while (size < std::min(rest_.size(), kLongestId) &&
           (is_letter(rest_[size]) || is_digit(rest_[size]) || is_one_of(rest_[size], "/_+-:"))) {
      ++size;
    }
    for (; size > 0; --size) {
      fields_.zone = Zone::find(rest_.substr(0, size));
      if (fields_.zone != nullptr) return skip(size);
    }
    return false;
  }

  bool read_zone_abbreviation() {
    struct Meaning {
      const char* zone;
      int hours;
    };
    static const std::map<std::string_view, Meaning> kAbbreviations{
        {"EST", {"America/New_York", -5}},    {"EDT", {"America/New_York", -4}},
        {"CST", {"America/Chicago", -6}},     {"CDT", {"America/Chicago", -5}},
        {"MST", {"America/Denver", -7}},      {"MDT", {"America/Denver", -6}},
        {"PST", {"America/Los_Angeles", -8}}, {"PDT", {"America/Los_Angeles", -7}},
        {"CET", {"Europe/Paris", 1}},         {"CEST", {"Europe/Paris", 2}},
        {"EET", {"Europe/Bucharest", 2}},     {"EEST", {"Europe/Bucharest", 3}},
        {"BST", {"Europe/London", 1}},        {"JST", {"Asia/Tokyo", 9}},
        {"AEST", {"Australia/Sydney", 10}},   {"AEDT", {"Australia/Sydney", 11}}};
    const size_t size = std::find_if_not(rest_.begin(), rest_.end(), is_upper) - rest_.begin();
    const auto found = kAbbreviations.find(rest_.substr(0, size));
    if (found == kAbbreviations.end()) return false;
    // java.time reads EST in July as New York's summer time; a mapping takes it at its word.
    if (exact_ || joda_) {
      fields_.zone = Zone::find(found->second.zone);
    } else {
      fields_.offset = found->second.hours * 3600;
    }
    return skip(size);
  }

  const Pattern& pattern_;
  const Locale& locale_;
  bool exact_;
  bool joda_;
  bool packed_ = false;  // The number before this one had no separator after it.
  std::string_view rest_;
  ParsedFields& fields_;
};

bool Pattern::read_elements(std::string_view text, const Locale& locale, Moment& moment) const {
  ParsedFields fields;
  if (!PatternReader(*this, text, locale, fields).read_all()) return false;
  const auto resolved = resolve(fields, dialect_);
  if (resolved) moment = *resolved;
  return resolved.has_value();
}

}  // namespace penstock::datetime
