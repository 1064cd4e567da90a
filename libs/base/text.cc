#include "base/text.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

namespace penstock {

bool is_long_text_ascii(std::string_view text) {
  uint64_t seen = 0;
  if (text.size() < 8) {
    for (const char byte : text) seen |= static_cast<uint8_t>(byte);
  } else {
    for (size_t at = 0; at + 8 < text.size(); at += 8) seen |= load<uint64_t>(text.data() + at);
    seen |= load<uint64_t>(text.data() + text.size() - 8);
  }
  return (seen & 0x8080808080808080) == 0;
}

std::string_view trim_slowly(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  while (!text.empty()) {
    if (is_one_of(text.front(), kSpaces)) {
      text.remove_prefix(1);
    } else if (is_one_of(text.back(), kSpaces)) {
      text.remove_suffix(1);
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else if (!consume(text, kNoBreakSpace)) {
      break;
    }
  }
  return text;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = to_lower(c);
  return lower;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string cite(std::string_view value) {
  constexpr size_t kShownBytes = 80;
  size_t end = std::min(value.size(), kShownBytes);
  while (end > 0 && end < value.size() && is_continuation(value[end])) --end;
  const std::string shown = replace_all(printable(value.substr(0, end)), "\n", "\\n");
  return "'" + shown + (end < value.size() ? "…'" : "'");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    const bool wide_control =
        byte == 0xC2 && at + 1 < text.size() && static_cast<uint8_t>(text[at + 1]) < 0xA0;
    if (wide_control || byte == 0x7F || (byte < ' ' && byte != '\n' && byte != '\t')) {
      shown += "\uFFFD";
      at += wide_control ? 1 : 0;
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
}

std::string_view without_line_end(std::string_view text) {
  return text.substr(0, text.size() - (text.ends_with("\r\n") ? 2 : text.ends_with('\n') ? 1 : 0));
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const uint8_t byte : bytes)
    hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return hex;
}

std::string_view take_until(std::string_view& text, char mark) {
  const size_t at = std::min(text.find(mark), text.size());
  return std::exchange(text, text.substr(std::min(at + 1, text.size()))).substr(0, at);
}

void append_code_point(ByteBuffer& out, char32_t code) {
  if (code < 0x80) {
    out.push(static_cast<char>(code));
    return;
  }
  int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out.push(static_cast<char>((0xFF80 >> more) | (code >> (6 * more))));
  while (more-- > 0) out.push(static_cast<char>(0x80 | ((code >> (6 * more)) & 0x3F)));
}

namespace {

// Whether any of eight bytes is a control character, a quote or a backslash.
bool needs_json_escape(uint64_t word) {
  constexpr uint64_t kEach = 0x0101010101010101;
  const auto below = [](uint64_t bytes, uint64_t limit) {
    return (bytes - kEach * limit) & ~bytes;
  };
  return ((below(word, ' ') | below(word ^ (kEach * '"'), 1) | below(word ^ (kEach * '\\'), 1)) &
          (kEach * 0x80)) != 0;
}

bool needs_json_escape(std::string_view text) {
  const char* data = text.data();
  const size_t size = text.size();
  if (size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8) {
      if (needs_json_escape(load<uint64_t>(data + at))) return true;
    }
    return needs_json_escape(load<uint64_t>(data + size - 8));
  }
  if (size >= 4) {
    return needs_json_escape(uint64_t{load<uint32_t>(data)} << 32 |
                             load<uint32_t>(data + size - 4));
  }
  return std::any_of(text.begin(), text.end(),
                     [](uint8_t c) { return c < ' ' || c == '"' || c == '\\'; });
}

void append_json_escaped(ByteBuffer& out, std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  for (const char c : text) {
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') {
      out.push(c);
    } else if (const size_t known = kEscaped.find(c); known != std::string_view::npos) {
      out.push('\\');
      out.push(kLetters[known]);
    } else {
      out.append(c < 16 ? "\\u000" : "\\u001");
      out.push("0123456789abcdef"[c & 15]);
    }
  }
}

}  // namespace

void append_json_string(ByteBuffer& out, std::string_view text) {
  if (needs_json_escape(text)) [[unlikely]] {
    out.push('"');
    append_json_escaped(out, text);
    out.push('"');
    return;
  }
  char* to = out.room(text.size() + 2);
  *to = '"';
  to = copy_bytes(to + 1, text);
  *to = '"';
  out.commit(to + 1);
}

std::string json_string(std::string_view text) {
  ByteBuffer out;
  append_json_string(out, text);
  return std::string(out.view());
}

}  // namespace penstock
