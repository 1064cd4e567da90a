#include "script/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "script/regex/regex.h"
#include "script/values/decimal.h"
#include "script/values/numbers.h"

namespace penstock::script {
namespace {

using Type = Token::Type;

// Longer ones come first.
constexpr std::array<std::string_view, 60> kPunctuation{
    ">>>=", "...", "===", "!==", "<<=", ">>=", ">>>", "?.", "?[", "?:", "??", "&&",
    "||",   "==",  "!=",  "<=",  ">=",  "=~",  "!~",  "=^", "=$", "!^", "!$", "+=",
    "-=",   "*=",  "/=",  "%=",  "&=",  "|=",  "^=",  "++", "--", "<<", ">>", "..",
    "->",   "=>",  "(",   ")",   "{",   "}",   "[",   "]",  ";",  ":",  ",",  ".",
    "?",    "<",   ">",   "=",   "+",   "-",   "*",   "/",  "%",  "!",  "&",  "|"};
constexpr std::array<std::string_view, 35> kKeywords{
    "if",     "else",  "do",    "while", "for",     "break",      "continue", "function", "return",
    "new",    "size",  "empty", "var",   "let",     "const",      "switch",   "case",     "default",
    "import", "throw", "try",   "catch", "finally", "instanceof", "and",      "or",       "not",
    "div",    "mod",   "eq",    "ne",    "lt",      "le",         "gt",       "ge"};

bool is_name_part(char c) { return is_letter(c) || is_digit(c) || is_one_of(c, "_$@"); }

class Lexer {
 public:
  Lexer(Machine& m, std::string_view source, uint32_t offset)
      : m_(m), source_(source), rest_(source), offset_(offset) {}

  std::vector<Token> run() {
    do {
      token_ = {};
      skip_blanks();
      token_.at = m_.at = offset_ + (source_.size() - rest_.size());
      if (!rest_.empty()) read_token();
      tokens_.push_back(token_);
    } while (token_.type != Type::kEnd);
    return std::move(tokens_);
  }

 private:
  char peek(size_t ahead) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  void take(Type type, size_t size, Value value = {}) {
    token_.type = type;
    token_.text = rest_.substr(0, size);
    token_.value = value;
    rest_.remove_prefix(size);
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      size_t size = 0;
      if (is_one_of(rest_[0], " \t\n\r\f")) {
        size = 1;
      } else if (rest_.starts_with("\u00A0")) {  // Scripts pasted from web pages are indented so.
        size = 2;
      } else if (rest_.starts_with("//") || rest_.starts_with("##") ||
                 rest_.starts_with("#pragma ")) {
        size = std::min(rest_.find_first_of("\r\n"), rest_.size());
      } else if (rest_.starts_with("/*")) {
        m_.at = offset_ + (source_.size() - rest_.size());
        size = rest_.find("*/", 2);
        if (size == std::string_view::npos) fail("this comment is not closed");
        size += 2;
      } else {
        return;
      }
      token_.starts_line |= rest_.substr(0, size).find_first_of("\r\n") != std::string_view::npos;
      rest_.remove_prefix(size);
    }
  }

  void read_token() {
    const char c = rest_[0];
    const bool after_dot = !tokens_.empty() && (tokens_.back().is(".") || tokens_.back().is("?."));
    const bool follows_value = !tokens_.empty() && (tokens_.back().type != Type::kSymbol ||
                                                    is_one_of(tokens_.back().text[0], ")]}"));
    if ((is_digit(c) && !after_dot) || (c == '.' && is_digit(peek(1)) && !follows_value))
      return read_number();
    if (is_name_part(c)) return read_word(after_dot);
    if (c == '\'' || c == '"' || c == '`') return read_quoted(c);
    if (rest_.starts_with("~/")) return read_regex();
    if (c == '^' && peek(1) != '=') return take(Type::kSymbol, 1);
    if (c == '~') return take(Type::kSymbol, 1);
    // JEXL reads `v=$src.val` and `!$src.val` as its ends-with operators; nobody means that.
    for (const std::string_view name : {"$src", "$tgt", "$ctx"}) {
      if (is_one_of(c, "=!") && rest_.substr(1).starts_with(name)) return take(Type::kSymbol, 1);
    }
    for (const std::string_view symbol : kPunctuation) {
      if (rest_.starts_with(symbol)) return take(Type::kSymbol, symbol.size());
    }
    size_t size = 0;
    const char32_t code = next_code_point(rest_, size);
    fail("unexpected character {}{}", cite(rest_.substr(0, size)),
         code >= 0x2018 && code <= 0x201F ? "; use straight quotes, ' or \"" : "");
  }

  void read_word(bool after_dot) {
    const size_t size = std::find_if_not(rest_.begin(), rest_.end(), is_name_part) - rest_.begin();
    const std::string_view word = rest_.substr(0, size);
    if (after_dot) return take(Type::kName, size);
    if (word == "null") return take(Type::kLiteral, size);
    if (word == "NaN") return take(Type::kLiteral, size, Value::of(double{NAN}));
    if (word == "true" || word == "false")
      return take(Type::kLiteral, size, Value::of(word == "true"));
    take(std::find(kKeywords.begin(), kKeywords.end(), word) == kKeywords.end() ? Type::kName
                                                                                : Type::kSymbol,
         size);
  }

  // The position of the closing quote.
  size_t find_close(size_t from, char quote) const {
    for (size_t at = from; at < rest_.size(); at += rest_[at] == '\\' ? 2 : 1) {
      if (rest_[at] == quote) return at;
      if (quote != '`' && is_one_of(rest_[at], "\r\n")) break;
    }
    fail("the closing {} is missing", quote);
  }

  void read_quoted(char quote) {
    const size_t close = find_close(1, quote);
    const std::string_view body = rest_.substr(1, close - 1);
    if (quote != '`') return take(Type::kLiteral, close + 1, unescape(m_, body, quote));
    take(Type::kTemplate, close + 1);
    token_.text = body;
  }

  void read_regex() {
    const size_t close = find_close(2, '/');
    const std::string_view pattern = unescape(m_, rest_.substr(2, close - 2), '/').text();
    Regex::get(m_, pattern);
    take(Type::kLiteral, close + 1, Value::of_bytes(pattern, Kind::kRegex));
  }

  size_t skip_digits(size_t at) const {
    while (is_digit(peek(at))) ++at;
    return at;
  }

  void read_number() {
    if (peek(0) == '0' && to_lower(peek(1)) == 'x') {
      return read_whole(
          2, std::min(rest_.find_first_not_of("0123456789abcdefABCDEF", 2), rest_.size()), 16);
    }
    const size_t whole = skip_digits(0);
    size_t end = peek(whole) == '.' && is_digit(peek(whole + 1)) ? skip_digits(whole + 1) : whole;
    const size_t exponent = end + (is_one_of(peek(end + 1), "+-") ? 2 : 1);
    if (to_lower(peek(end)) == 'e' && is_digit(peek(exponent))) end = skip_digits(exponent);
    const char suffix = to_lower(peek(end));
    const bool has_suffix = is_one_of(suffix, "bdf");
    if (end == whole && !has_suffix) return read_whole(0, whole, peek(0) == '0' ? 8 : 10);
    const std::string_view digits = rest_.substr(0, end);
    const double number = *parse_double(digits);
    const auto exact = suffix == 'b' ? decimal::parse(m_, digits) : Value::of(number);
    if (!exact) fail("{} is not a number", cite(digits));
    take(Type::kLiteral, end + (has_suffix ? 1 : 0),
         suffix == 'f' ? Value::of(std::strtof(std::string(digits).c_str(), nullptr)) : *exact);
  }

  void read_whole(size_t begin, size_t end, int radix) {
    const char suffix = to_lower(peek(end));
    auto number = decimal::parse_integer(m_, rest_.substr(begin, end - begin), radix);
    if (!number || (suffix == 'l' && !decimal::is_small(*number)))
      fail("{} is not a number", cite(rest_.substr(0, end)));
    if (suffix != 'h' && decimal::is_small(*number)) {
      number = Value::make(
          suffix == 'l' || number->integer() > INT32_MAX ? Kind::kLong : Kind::kInt, number->bits);
    }
    take(Type::kLiteral, end + (is_one_of(suffix, "lh") ? 1 : 0), *number);
  }

  Machine& m_;
  std::string_view source_;
  std::string_view rest_;
  uint32_t offset_;
  Token token_;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(Machine& m, std::string_view source, uint32_t offset) {
  return Lexer(m, source, offset).run();
}

Value unescape(Machine& m, std::string_view body, char quote) {
  constexpr std::string_view kLetters = "btnfr";
  constexpr std::string_view kControls = "\b\t\n\f\r";
  TextBuilder text(m);
  ByteBuffer& out = text.out();
  for (size_t at = 0; at < body.size(); ++at) {
    if (body[at] != '\\' || at + 1 == body.size()) {
      out.push(body[at]);
      continue;
    }
    const char next = body[++at];
    const auto unit = next == 'u' && at + 4 < body.size()
                          ? parse_integer<uint16_t>(body.substr(at + 1, 4), 16)
                          : std::nullopt;
    if (unit) {
      append_code_point(out, *unit);
      at += 4;
    } else if (is_one_of(next, kLetters)) {
      out.push(kControls[kLetters.find(next)]);
    } else {
      if (next != quote && next != '\\') out.push('\\');
      out.push(next);
    }
  }
  return text.finish();
}

}  // namespace penstock::script
