#include "mapping/numbers.h"

#include "base/text.h"

namespace penstock::mapping {
namespace {

constexpr size_t kMostDigits = 10'000;

std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  return std::exchange(text, text.substr(count)).substr(0, count);
}

// These never stand for a decimal mark, so any locale may use them.
bool take_neutral_separator(std::string_view& text) {
  return consume(text, " ") || consume(text, "\u00A0") || consume(text, "\u202F") ||
         consume(text, "'") || consume(text, "\u2019");
}

}  // namespace

NumberReader::NumberReader(const datetime::Locale* locale) : locale_(locale) {
  if (locale != nullptr) symbols_ = locale->number_symbols();
}

bool NumberReader::read_whole_part(std::string_view& text, ByteBuffer& out, int& groups) const {
  std::string_view digits = take_digits(text);
  const bool may_group = !digits.empty() && digits.size() <= 3 && digits[0] != '0';
  const bool is_empty = digits.empty();
  while (digits.size() > 1 && digits[0] == '0') digits.remove_prefix(1);
  out.append(is_empty ? "0" : digits);
  while (!text.empty() && (consume(text, symbols_.group) || take_neutral_separator(text))) {
    const size_t before = digits.size();
    digits = take_digits(text);
    if (!may_group ||
        (groups++ > 0 && before != 3 && static_cast<int>(before) != symbols_.later_group_size))
      return false;
    out.append(digits);
  }
  return groups > 0 ? digits.size() == 3
                    : !is_empty || (text.starts_with(symbols_.decimal) &&
                                    text.size() > symbols_.decimal.size() &&
                                    is_digit(text[symbols_.decimal.size()]));
}

Result<Cell> NumberReader::read(std::string_view text, CellKind kind, Workspace& work) const {
  ByteBuffer& out = work.scratch;
  std::string_view rest = text;
  const bool bracketed = rest.ends_with(')') && consume(rest, "(");
  if (bracketed) rest.remove_suffix(1);
  if (bracketed || consume(rest, "-") || consume(rest, "\u2212")) {
    out.push('-');
  } else {
    consume(rest, "+");
  }
  int groups = 0;
  bool valid = text.size() <= kMostDigits && read_whole_part(rest, out, groups);
  if (valid && locale_ == nullptr && groups == 1 && rest.empty() &&
      text.find(',') != std::string_view::npos) {
    return Error::bad_record("{} is ambiguous; set source.locale to say what its comma means",
                             cite(text));
  }
  if (consume(rest, symbols_.decimal)) {
    const std::string_view fraction = take_digits(rest);
    valid = valid && (kind == CellKind::kDecimal ||
                      fraction.find_first_not_of('0') == std::string_view::npos);
    if (kind == CellKind::kDecimal && !fraction.empty()) {
      out.push('.');
      out.append(fraction);
    }
  }
  if (const std::string_view exponent = rest;
      kind == CellKind::kDecimal && (consume(rest, "e") || consume(rest, "E"))) {
    if (!consume(rest, "-")) consume(rest, "+");
    const size_t digits = take_digits(rest).size();
    valid = valid && digits > 0 && digits <= 4;
    out.append(exponent);
  }
  if (valid && rest.empty()) return work.keep(kind);
  return Error::bad_record("{} is not a {}number{}", cite(text),
                           kind == CellKind::kInteger ? "whole " : "",
                           locale_ != nullptr ? " in the locale " + locale_->id()
                                              : "; source.locale says how numbers are written");
}

}  // namespace penstock::mapping
