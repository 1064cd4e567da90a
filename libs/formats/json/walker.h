#pragma once

#include <simdjson.h>

#include "base/arena.h"
#include "base/result.h"
#include "base/text.h"
#include "record/cell.h"

namespace penstock::formats::json {

// What a visitor throws to refuse a text.
struct Refusal {
  std::string reason;
};

inline bool is_number(std::string_view text, bool& is_whole);

// Checks a JSON object or array in full, and shows it to a visitor. Numbers keep their digits.
//
// The visitor has a type State, which says where it is. It gives the State of a `member(state,
// key)` and of an `element(state)`, and takes each `value(state, cell)` that is no container. It
// sees a container between `open(state, is_array)` and `close(state, text)`.
class Walker {
 public:
  static constexpr size_t kPadding = simdjson::SIMDJSON_PADDING;

  // The text must be followed by kPadding bytes that may be read. Cells point into it or the arena.
  template <class Visitor>
  Result<void> walk(std::string_view text, Arena& arena, Visitor& visitor,
                    typename Visitor::State root) {
    text = trim_spaces(text);
    if (!text.starts_with('{') && !text.starts_with('['))
      return Error::bad_record("it is not a JSON object");
    try {
      arena_ = &arena;
      end_ = text.data() + text.size();
      document_ = parser_.iterate(text.data(), text.size(), text.size() + kPadding);
      visit(document_.get_value(), visitor, root, 0);
      if (location() != end_) return Error::bad_record("there is text after the JSON value");
      return {};
    } catch (const simdjson::simdjson_error& error) {
      return Error::bad_record("it is not valid JSON: {}",
                               error.error() == simdjson::UTF8_ERROR
                                   ? "it is not UTF-8; `encoding` can name another"
                                   : error.what());
    } catch (const Refusal& refusal) {
      return Error::bad_record("{}", refusal.reason);
    }
  }

  static std::string_view trim_spaces(std::string_view text) {
    const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    return text;
  }

 private:
  using Cell = record::Cell;
  using Kind = record::CellKind;
  static constexpr int kMostDepth = 256;

  const char* location() {
    const char* next = nullptr;
    return document_.current_location().get(next) == simdjson::SUCCESS ? next : end_;
  }

  static std::string_view key_of(simdjson::ondemand::field& field) {
    const char* start = field.key().raw();
    const char* end = start;
    while (*end != '"' && *end != '\\') ++end;
    return *end == '"' ? std::string_view(start, end) : std::string_view(field.unescaped_key());
  }

  Cell scalar(simdjson::ondemand::value& value, std::string_view token) {
    if (token[0] == '"') {
      if (std::memchr(token.data(), '\\', token.size()) != nullptr)
        return Cell::of(arena_->copy(std::string_view(value.get_string())));
      (void)simdjson::ondemand::raw_json_string(value.get_raw_json_string());  // Moves past it.
      return Cell::of(token.substr(1, token.size() - 2));
    }
    if (bool is_whole = false; is_number(token, is_whole))
      return Cell::of(token, is_whole ? Kind::kInteger : Kind::kDecimal);
    if (token == "true" || token == "false") return Cell::of(token, Kind::kBoolean);
    if (token != "null") throw Refusal{fmt::format("{} is not a JSON value", cite(token))};
    return Cell::null();
  }

  template <class Visitor>
  void visit(simdjson::ondemand::value value, Visitor& visitor, typename Visitor::State state,
             int depth) {
    const std::string_view token = value.raw_json_token();
    if (token.empty()) throw Refusal{"the JSON is cut off"};
    if (token[0] != '{' && token[0] != '[')
      return visitor.value(state, scalar(value, trim_spaces(token)));
    if (depth == kMostDepth)
      throw Refusal{fmt::format("it is nested more than {} deep", kMostDepth)};
    visitor.open(state, token[0] == '[');
    if (token[0] == '[') {
      for (simdjson::ondemand::value element : value.get_array())
        visit(element, visitor, visitor.element(state), depth + 1);
    } else {
      for (simdjson::ondemand::field field : value.get_object()) {
        const auto inner = visitor.member(state, key_of(field));
        visit(field.value(), visitor, inner, depth + 1);
      }
    }
    visitor.close(state, std::string_view(token.data(), location()));
  }

  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
  Arena* arena_ = nullptr;
  const char* end_ = nullptr;
};

inline bool is_number(std::string_view text, bool& is_whole) {
  const auto digits = [&] {
    size_t count = 0;
    while (count < text.size() && is_digit(text[count])) ++count;
    text.remove_prefix(count);
    return count > 0;
  };
  consume(text, "-");
  if (!consume(text, "0") && !digits()) return false;
  is_whole = text.empty();
  if (consume(text, ".") && !digits()) return false;
  if (!consume(text, "e") && !consume(text, "E")) return text.empty();
  if (!consume(text, "+")) consume(text, "-");
  return digits() && text.empty();
}

}  // namespace penstock::formats::json
