#include "formats/json/splitter.h"

#include <simdjson.h>

#include <algorithm>

#include "base/names.h"
#include "base/text.h"
#include "formats/fields.h"
#include "formats/format.h"

namespace penstock::formats::json {
namespace {

constexpr size_t kReadBytes = 64 << 10;
constexpr std::string_view kSpaces = " \t\r\n";
constexpr size_t kNone = std::string_view::npos;

// The size of the value that starts the text; kNone if it does not end there.
size_t measure(std::string_view text) {
  if (!is_one_of(text[0], "{[\"")) return text.find_first_of(" \t\r\n,]}", 1);
  int64_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      while (++at < text.size() && text[at] != '"') at += text[at] == '\\' ? 1 : 0;
      if (at >= text.size()) return kNone;
    }
    depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    if (depth == 0) return at + 1;
  }
  return kNone;
}

bool spells(const std::string& quoted, std::string_view key) {
  simdjson::dom::parser parser;
  std::string_view text;
  return parser.parse(quoted).get(text) == simdjson::SUCCESS && text == key;
}

Error cut_off() { return Error::fatal("the JSON is cut off"); }

}  // namespace

Result<bool> Splitter::fill(size_t bytes) {
  if (!more_) return false;
  buffer_.erase(0, std::exchange(at_, 0));
  if (buffer_.size() > kMaxRecordBytes)
    return Error::fatal("a record is longer than {} MiB", kMaxRecordBytes >> 20)
        .hint(layout_.kind == Layout::kLines
                  ? ""
                  : "`json: {rows: PATH}` says where a list of records is");
  more_ = TRY(stream_.append_to(
      buffer_, std::min(std::max(bytes, buffer_.size()), kMaxRecordBytes + 1 - buffer_.size())));
  return true;
}

void Splitter::advance(size_t bytes) {
  cut_.lines += std::ranges::count(std::string_view(buffer_).substr(at_, bytes), '\n');
  cut_.bytes += bytes;
  at_ += bytes;
}

Result<char> Splitter::peek() {
  do {
    advance(std::min(buffer_.find_first_not_of(kSpaces, at_), buffer_.size()) - at_);
    if (at_ < buffer_.size()) return buffer_[at_] == 0 ? '?' : buffer_[at_];
  } while (TRY(fill(kReadBytes)));
  return '\0';
}

Result<void> Splitter::expect(char wanted) {
  const char found = TRY(peek());
  if (found == 0) return cut_off();
  if (found != wanted)
    return Error::fatal("the JSON has {} where {} belongs",
                        cite(valid_utf8(buffer_.substr(at_, 20))), cite({&wanted, 1}));
  advance(1);
  return {};
}

Result<std::string_view> Splitter::take_value() {
  if (is_one_of(TRY(peek()), ",]}:"))
    return Error::fatal("the JSON lacks a value before {}", cite(buffer_.substr(at_, 1)));
  size_t size = kNone;
  while (at_ == buffer_.size() ||
         (size = measure(std::string_view(buffer_).substr(at_))) == kNone) {
    if (!TRY(fill(kReadBytes))) return cut_off();
  }
  const std::string_view value = std::string_view(buffer_).substr(at_, size);
  if (value.find(record_end(Layout::kArray)) != kNone)
    return Error::fatal("the JSON has a control character");
  advance(size);
  return value;
}

Result<void> Splitter::enter(const std::string& key) {
  TRY(expect('{'));
  std::vector<std::string> others;
  while (TRY(peek()) != '}') {
    if (!others.empty()) TRY(expect(','));
    const std::string found(TRY(take_value()));
    TRY(expect(':'));
    if (spells(found, key)) return {};
    if (others.size() < kMostFields)
      others.push_back(valid_utf8(found.substr(1, found.size() - 2)));
    TRY(take_value());
  }
  return Error::fatal("there is no {} where `rows` says", cite(key))
      .hint("the keys there are " + list_names(others));
}

Result<Layout> find_layout(ByteStream& stream, bool has_lines, const std::string& rows) {
  Splitter reader(stream, {Layout::kArray}, true);
  TRY(reader.fill(kReadBytes));
  if (reader.buffer_.starts_with("\xEF\xBB\xBF")) reader.advance(3);
  if (TRY(reader.peek()) == 0) return Error::fatal("the file is empty");
  Layout layout;
  for (const std::string& key : rows.empty() ? std::vector<std::string>() : split_dotted(rows)) {
    TRY(reader.enter(key));
    ++layout.depth;
  }
  const char first = TRY(reader.peek());
  if (!has_lines && first != '[' && first != '{')
    return first == 0 ? cut_off()
                      : Error::fatal("there is no JSON object or array {}",
                                     rows.empty() ? "in it" : "where `rows` says")
                            .hint(rows.empty() ? "if it is not UTF-8, set `encoding`" : "");
  layout.kind = has_lines      ? Layout::kLines
                : first == '[' ? Layout::kArray
                : rows.empty() ? Layout::kSequence
                               : Layout::kSingle;
  if (layout.kind == Layout::kArray) reader.advance(1);
  layout.offset = static_cast<int64_t>(reader.cut_.bytes);
  layout.line = 1 + reader.cut_.lines;
  return layout;
}

Result<void> Splitter::take_lines(size_t bytes, std::string& chunk) {
  size_t end = kNone;
  while (TRY(fill(bytes)) && (end = buffer_.rfind('\n')) == kNone) {
  }
  is_done_ = !more_;
  cut_.bytes = is_done_ ? buffer_.size() - at_ : end + 1;
  std::string rest = buffer_.substr(at_ + cut_.bytes);
  chunk = std::exchange(buffer_, std::move(rest));
  chunk.resize(cut_.bytes);
  if (!chunk.empty() && !chunk.ends_with('\n')) chunk += '\n';
  for (std::string_view lines = chunk; !lines.empty(); ++cut_.lines)
    cut_.records += take_until(lines, '\n').find_first_not_of(kSpaces) != kNone ? 1 : 0;
  return {};
}

Result<void> Splitter::check_tail() {
  if (layout_.kind == Layout::kArray) TRY(expect(']'));
  for (int level = 0; level < layout_.depth; ++level) {
    while (TRY(peek()) == ',') {
      advance(1);
      TRY(take_value());
      TRY(expect(':'));
      TRY(take_value());
    }
    TRY(expect('}'));
  }
  is_done_ = true;
  return TRY(peek()) == 0 ? Result<void>() : Error::fatal("there is text after the JSON document");
}

Result<void> Splitter::take_values(size_t bytes, std::string& chunk) {
  for (int64_t lines = 0; chunk.size() < bytes; ++cut_.records, is_start_ = false) {
    const char next = TRY(peek());
    if (layout_.kind == Layout::kArray    ? next == ']'
        : layout_.kind == Layout::kSingle ? !is_start_
                                          : next == 0)
      return check_tail();
    if (layout_.kind == Layout::kArray && !is_start_) TRY(expect(','));
    if (layout_.kind == Layout::kSequence && next != '{') TRY(expect('{'));
    TRY(peek());
    chunk.append(cut_.lines - lines, '\n');  // So that the decoder can count lines.
    chunk.append(TRY(take_value())).push_back(record_end(layout_.kind));
    lines = cut_.lines;
  }
  return {};
}

Result<Cut> Splitter::next(size_t bytes, std::string& chunk) {
  cut_ = {};
  chunk.clear();
  const Result<void> taken =
      layout_.kind == Layout::kLines ? take_lines(bytes, chunk) : take_values(bytes, chunk);
  if (!taken) return taken.error().within("line {}", layout_.line + cut_.lines);
  layout_.line += cut_.lines;
  return cut_;
}

}  // namespace penstock::formats::json
