#include <cmath>

#include "script/library/library.h"
#include "script/library/time_bindings.h"
#include "script/values/collections.h"
#include "script/values/decimal.h"
#include "script/values/numbers.h"
#include "script/values/objects.h"
#include "script/values/strings.h"

// String.format, in the locale en_US.
namespace penstock::script {
namespace {

using enum Kind;
using std::string_view;

constexpr string_view kFlags = "-#+ 0,(<";
constexpr auto kFlagBits = [] {
  std::array<uint8_t, 256> bits{};
  for (size_t i = 0; i < kFlags.size(); ++i) bits[kFlags[i]] = 1 << i;
  return bits;
}();
constexpr uint8_t flags_of(string_view flags) {
  uint8_t bits = 0;
  for (const char flag : flags) bits |= kFlagBits[flag];
  return bits;
}

}  // namespace

// %[index$][flags][width][.precision]conversion
struct Specifier {
  int index = 0;
  uint8_t flags = 0;
  int width = -1;
  int precision = -1;
  char conversion = 0;  // In lower case.
  bool upper = false;
  char time_part = 0;

  bool has(char flag) const { return (flags & kFlagBits[flag]) != 0; }
  void allow(uint8_t allowed, bool with_precision) const {
    if ((flags & ~allowed & ~flags_of("-<")) != 0 || (precision >= 0 && !with_precision)) {
      fail("a flag or a precision does not suit %{}", conversion);
    }
  }
};

namespace {

int read_count(string_view& rest) {
  int64_t count = -1;
  for (; !rest.empty() && is_digit(rest[0]); rest.remove_prefix(1)) {
    count = std::max(count, 0L) * 10 + rest[0] - '0';
    if (count > INT32_MAX / 2) fail("a number in the format is too large");
  }
  return static_cast<int>(count);
}

Specifier read_specifier(string_view& rest) {
  Specifier spec;
  string_view ahead = rest;
  if (const int index = read_count(ahead); index > 0 && consume(ahead, "$")) {
    spec.index = index;
    rest = ahead;
  }
  for (; !rest.empty() && kFlagBits[static_cast<uint8_t>(rest[0])] != 0; rest.remove_prefix(1)) {
    if (spec.has(rest[0])) fail("the format repeats the flag '{}'", rest[0]);
    spec.flags |= kFlagBits[rest[0]];
  }
  spec.width = read_count(rest);
  if (consume(rest, ".") && (spec.precision = read_count(rest)) < 0)
    fail("the format lacks a precision after its point");
  if (rest.empty() || (to_lower(rest[0]) == 't' && rest.size() < 2))
    fail("the format ends within a %; write %% for a percent sign");
  spec.conversion = to_lower(rest[0]);
  spec.upper = is_upper(rest[0]);
  if (rest[0] < 0 || (spec.upper && is_one_of(rest[0], "DOFN")))
    fail("the format has an unknown conversion");
  if (spec.conversion == 't') spec.time_part = rest[1];
  rest.remove_prefix(spec.conversion == 't' ? 2 : 1);
  if ((spec.width < 0 && (spec.has('-') || spec.has('0'))) || (spec.has('-') && spec.has('0')) ||
      (spec.has('+') && spec.has(' '))) {
    fail("the flags of %{} conflict or lack a width", spec.conversion);
  }
  return spec;
}

// A number's significant digits. The first stands for a multiple of ten to the `exponent`.
struct Digits {
  std::string digits;
  int64_t exponent = 0;

  void round_to(int64_t count) {
    if (count >= std::ssize(digits)) return;
    bool carry = count >= 0 && digits[count] >= '5';
    digits.resize(std::max(count, 0L));
    while (carry && !digits.empty() && digits.back() == '9') digits.pop_back();
    if (carry && digits.empty()) {
      digits = "1";
      ++exponent;
    } else if (carry) {
      ++digits.back();
    }
  }
  char at_power(int64_t power) const {
    const int64_t index = exponent - power;
    return index >= 0 && index < std::ssize(digits) ? digits[index] : '0';
  }
};

class Formatting {
 public:
  Formatting(Machine& m, TextBuilder& text, const Specifier& spec)
      : m_(m), text_(text), out_(text.out()), spec_(spec), start_(out_.size()) {}

  void write(Value value) {
    text_.expect(std::max(spec_.width, 0) + std::max(spec_.precision, 0));
    convert(value);
    if (spec_.upper) {
      const Value upper = change_case(m_, m_.text(written()), true);
      out_.truncate(start_);
      text_.append(upper.text());
    }
    if (spec_.width < 0) return;
    const bool is_number = spec_.conversion == 'd' || spec_.conversion == 'f';
    if (const int missing = spec_.width - (is_number || (value.is(kText) && value.ascii())
                                               ? static_cast<int>(written().size())
                                               : count_units(written()));
        missing > 0) {
      out_.insert(spec_.has('-') ? out_.size() : start_, ' ', missing);
    }
  }

 private:
  string_view written() const { return out_.view().substr(start_); }
  [[noreturn]] void mismatch(Value value) const {
    fail("%{} cannot show {}", spec_.conversion, describe(m_, value));
  }

  void convert(Value value) {
    switch (spec_.conversion) {
      case 's':
        return general(to_text(m_, value));
      case 'b':
        return general(
            to_text(m_, Value::of(value.is(kBoolean) ? value.bits != 0 : !value.is_null())));
      case 'h':
        return general(value.is_null() ? to_text(m_, value)
                                       : m_.text(fmt::format(
                                             "{:x}", static_cast<uint32_t>(hash_code(m_, value)))));
      case 'd':
      case 'o':
      case 'x':
        spec_.allow(spec_.conversion == 'd' ? flags_of("+ 0,(")
                    : value.in(kLongs)      ? flags_of("#0")
                                            : flags_of("#+ 0("),
                    false);
        return value.is_null() ? cut(to_text(m_, value)) : whole(value);
      case 'e':
      case 'f':
      case 'g':
        spec_.allow(spec_.conversion == 'e'   ? flags_of("#+ 0(")
                    : spec_.conversion == 'g' ? flags_of("+ 0,(")
                                              : flags_of("#+ 0,("),
                    true);
        return value.is_null() ? cut(to_text(m_, value)) : fractional(value);
      case 'c':
      case 't':
        spec_.allow(0, false);
        if (value.is_null()) return out_.append("null");
        if (spec_.conversion == 't') return time_part(value);
        if (!value.in(kInts | kinds(kChar)) || value.bits > 0x10FFFF) mismatch(value);
        return append_code_point(out_, value.bits);
      case 'a':
        spec_.allow(0, false);
        if (!value.in(kFloating)) mismatch(value);
        return append_hex_floating(out_, value.real());
      case '%':
      case 'n':
        spec_.allow(0, false);
        if (spec_.conversion == 'n' && spec_.width >= 0) fail("%n takes no width");
        return out_.push(spec_.conversion == 'n' ? '\n' : '%');
      default:
        fail("%{} is not a conversion; write %% for a percent sign", spec_.conversion);
    }
  }

  void cut(Value text) {
    if (spec_.precision >= 0)
      text = slice(m_, text, 0, std::min(spec_.precision, length(m_, text)));
    text_.append(text.text());
  }
  void general(Value text) {
    spec_.allow(0, true);
    cut(text);
  }

  // Puts the sign and any zeros around what `body` writes.
  void with_sign(bool negative, string_view prefix, const auto& body) {
    const bool brackets = negative && spec_.has('(');
    out_.append(brackets ? "(" : negative ? "-" : spec_.has('+') ? "+" : spec_.has(' ') ? " " : "");
    out_.append(prefix);
    const size_t digits_at = out_.size();
    body();
    if (brackets) out_.push(')');
    const int64_t missing = spec_.width - std::ssize(written());
    if (spec_.has('0') && missing > 0 && !is_upper(out_.view()[digits_at]))
      out_.insert(digits_at, '0', missing);
  }

  void fixed(const Digits& number, int64_t decimals) {
    text_.expect((std::max(number.exponent, 0L) + 1) * 2 + decimals);
    for (int64_t power = std::max(number.exponent, 0L); power >= -decimals; --power) {
      out_.push(number.at_power(power));
      if (power > 0 && power % 3 == 0 && spec_.has(',')) out_.push(',');
      if (power == 0 && (decimals > 0 || spec_.has('#'))) out_.push('.');
    }
  }

  Digits digits_of(Value number) {
    if (number.in(kFloating)) {
      const ShortestDigits shortest(number.real(), false);
      return {std::string(shortest.digits()), shortest.exponent};
    }
    string_view digits =
        to_text(m_, number.is(kDecimal) ? decimal::relabel(number, 0) : number).text();
    consume(digits, "-");
    const int64_t scale = number.is(kDecimal) && digits != "0" ? decimal::scale(number) : 0;
    return {std::string(digits), std::ssize(digits) - 1 - scale};
  }

  void whole(Value value) {
    if (!value.in(kLongs | kinds(kBigInteger))) mismatch(value);
    const bool negative = value.is(kBigInteger) ? decimal::sign(value) < 0 : value.integer() < 0;
    if (spec_.conversion == 'd') {
      if (value.is(kBigInteger) || spec_.has(','))
        return with_sign(negative, "", [&] { fixed(digits_of(value), 0); });
      if (!negative && (spec_.flags & flags_of("+ ")) == 0)
        return out_.append_digits(value.bits, spec_.has('0') ? spec_.width : 1);
      return with_sign(negative, "",
                       [&] { out_.append_digits(negative ? -value.bits : value.bits); });
    }
    const int radix = spec_.conversion == 'x' ? 16 : 8;
    const string_view prefix = !spec_.has('#') ? "" : radix == 16 ? "0x" : "0";
    if (value.is(kBigInteger)) {
      return with_sign(negative, prefix, [&] {
        text_.append(string_view(decimal::in_radix(m_, value, radix)).substr(negative ? 1 : 0));
      });
    }
    const int unused = value.is(kLong) ? 0 : value.is(kInt) ? 32 : value.is(kShort) ? 48 : 56;
    with_sign(false, prefix, [&] { append_in_radix(out_, value.bits << unused >> unused, radix); });
  }

  void fractional(Value value) {
    if (!value.in(kFloating | kinds(kDecimal))) mismatch(value);
    if (value.in(kFloating) && std::isnan(value.real())) return out_.append("NaN");
    with_sign(value.is(kDecimal) ? decimal::sign(value) < 0 : std::signbit(value.real()), "", [&] {
      if (value.in(kFloating) && std::isinf(value.real())) return out_.append("Infinity");
      Digits number = digits_of(value);
      const int64_t precision = spec_.precision < 0 ? 6 : spec_.precision;
      if (spec_.conversion == 'f') {
        number.round_to(number.exponent + 1 + precision);
        return fixed(number, precision);
      }
      const int64_t significant = spec_.conversion == 'e' ? precision + 1 : std::max(precision, 1L);
      number.round_to(significant);
      if (spec_.conversion == 'g' && number.exponent >= -4 && number.exponent < significant) {
        return fixed(number, significant - number.exponent - 1);
      }
      const int64_t exponent = std::exchange(number.exponent, 0);
      fixed(number, significant - 1);
      out_.append(exponent < 0 ? "e-" : "e+");
      out_.append_digits(std::abs(exponent), 2);
    });
  }

  void time_part(Value value) {
    static constexpr std::array<std::pair<char, string_view>, 27> kPatterns{
        {{'H', "HH"},         {'I', "hh"},       {'k', "H"},         {'l', "h"},
         {'M', "mm"},         {'S', "ss"},       {'L', "SSS"},       {'N', "SSSSSSSSS"},
         {'p', "a"},          {'z', "xx"},       {'Z', "z"},         {'B', "MMMM"},
         {'b', "MMM"},        {'h', "MMM"},      {'A', "EEEE"},      {'a', "EEE"},
         {'Y', "yyyy"},       {'y', "yy"},       {'j', "DDD"},       {'m', "MM"},
         {'d', "dd"},         {'e', "d"},        {'R', "HH:mm"},     {'T', "HH:mm:ss"},
         {'r', "hh:mm:ss a"}, {'D', "MM/dd/yy"}, {'F', "yyyy-MM-dd"}}};
    if (value.is(kLong))
      value = zoned_value(
          m_, in_range(datetime::ZonedTime::of_instant(
                  datetime::Seconds::of_millis(value.integer()), datetime::Zone::find("UTC"))));
    if (!value.in(kTemporals)) mismatch(value);
    if (is_one_of(spec_.time_part, "sQ") && value.in(kZonedTimes | kinds(kInstant))) {
      return out_.append_number(spec_.time_part == 's' ? seconds_of(value).seconds
                                                       : epoch_millis(seconds_of(value)));
    }
    if (spec_.time_part == 'C' && value.in(kWithDate))
      return out_.append_number(local_of(value).date.year / 100, 2);
    const auto* found = std::find_if(kPatterns.begin(), kPatterns.end(), [&](const auto& each) {
      return each.first == spec_.time_part;
    });
    if (found == kPatterns.end() && spec_.time_part != 'c') mismatch(value);
    const string_view pattern =
        found != kPatterns.end() ? found->second : "EEE MMM dd HH:mm:ss z yyyy";
    const Value part = format_moment(m_, date_pattern(m_, pattern, datetime::Dialect::kJavaTime),
                                     moment_of(value), datetime::Locale::us());
    text_.append((spec_.time_part == 'p' ? change_case(m_, part, false) : part).text());
  }

  Machine& m_;
  TextBuilder& text_;
  ByteBuffer& out_;
  const Specifier& spec_;
  size_t start_;
};

}  // namespace

// A format, cut into its specifiers and the text before each.
struct TextFormat {
  std::vector<std::pair<std::string, Specifier>> pieces;
  std::string tail;
};

template <>
struct Binding<const TextFormat&> : Takes<kinds(kText)> {
  static const TextFormat& from(Machine& m, Value text) {
    return m.formats.get(text.text(), [&] {
      m.spend_on_compiling(text.text());
      auto format = std::make_shared<TextFormat>();
      string_view rest = text.text();
      for (size_t at = 0; (at = rest.find('%')) != string_view::npos;) {
        const string_view before = std::exchange(rest, rest.substr(at + 1)).substr(0, at);
        format->pieces.emplace_back(before, read_specifier(rest));
      }
      format->tail = rest;
      return format;
    });
  }
};

namespace {

Value format(Machine& m, const TextFormat& format, Rest arguments) {
  if (arguments.size() == 1 && arguments[0].is(kArray)) arguments = list_of(arguments[0]).items();
  m.spend(4 * std::ssize(format.pieces));
  TextBuilder text(m);
  size_t next = 0;
  size_t latest = SIZE_MAX;
  for (const auto& [before, spec] : format.pieces) {
    text.append(before);
    const bool takes_value = spec.conversion != '%' && spec.conversion != 'n';
    if (takes_value && !spec.has('<')) latest = spec.index > 0 ? spec.index - 1 : next++;
    if (takes_value && latest >= arguments.size())
      fail("the format needs more than the {} values given", arguments.size());
    Formatting(m, text, spec).write(takes_value ? arguments[latest] : Value());
  }
  text.append(format.tail);
  return text.finish();
}

}  // namespace

void add_format(Library& library) {
  library.add("String:format", [](Machine& m, const TextFormat& pattern, Rest arguments) -> Text {
    return format(m, pattern, arguments);
  });
  library.alias(".formatted", "String:format");
  // Java lets any text stand for its class.
  library.add(".format", [](Machine& m, Text, const TextFormat& pattern, Rest arguments) -> Text {
    return format(m, pattern, arguments);
  });
}

}  // namespace penstock::script
