#include "formats/xml/text.h"

#include <libxml/chvalid.h>

#include <algorithm>

#include "base/text.h"

namespace penstock::formats::xml {
namespace {

bool looks_like_escape(std::string_view text) {
  const auto has_digits = [&](size_t count) {
    return text.size() > 2 + count && text[2 + count] == '_' &&
           parse_integer<uint32_t>(text.substr(2, count), 16);
  };
  return (text.starts_with("_x") || text.starts_with("_X")) && (has_digits(4) || has_digits(8));
}

}  // namespace

std::string encode_name(std::string_view name) {
  std::string encoded;
  for (size_t at = 0; at < name.size();) {
    const size_t start = at;
    const auto c = static_cast<unsigned>(next_code_point(name, at));
    const bool may_start = xmlIsBaseChar(c) != 0 || xmlIsIdeographic(c) != 0 ||
                           (c == '_' && !looks_like_escape(name.substr(start)));
    const bool may_follow = xmlIsDigit(c) != 0 || xmlIsCombining(c) != 0 || xmlIsExtender(c) != 0 ||
                            c == '.' || c == '-';
    encoded += may_start || (may_follow && start > 0)
                   ? std::string(name.substr(start, at - start))
                   : fmt::format("_x{:0{}X}_", c, c > 0xFFFF ? 8 : 4);
  }
  return encoded;
}

void append_escaped(ByteBuffer& out, std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"\r\n\t";
  constexpr std::array kEscapes{"&lt;", "&gt;", "&amp;", "&quot;", "&#13;", "&#10;", "&#9;"};
  for (const char c : text) {
    const size_t special = c > '>' || c < 0 ? std::string_view::npos : kSpecial.find(c);
    special == std::string_view::npos ? out.push(c) : out.append(kEscapes.at(special));
  }
}

bool can_hold(std::string_view text) {
  return std::ranges::none_of(
             text, [](uint8_t c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; }) &&
         text.find("\xEF\xBF\xBE") == std::string_view::npos &&
         text.find("\xEF\xBF\xBF") == std::string_view::npos;
}

}  // namespace penstock::formats::xml
