#pragma once

#include <string>
#include <vector>

#include "script/machine.h"

namespace penstock::script {

struct Token {
  enum class Type : uint8_t {
    kEnd,
    kSymbol,  // Punctuation or a keyword.
    kName,
    kLiteral,
    kTemplate,  // `text` is what stands between the backquotes.
  };

  Type type = Type::kEnd;
  bool starts_line = false;
  uint32_t at = 0;
  std::string_view text;
  Value value;

  bool is(std::string_view symbol) const { return type == Type::kSymbol && text == symbol; }
};

// The last token is kEnd. Literals are made on `m`. On failure `m.at` is the place, counted from
// `offset`.
std::vector<Token> tokenize(Machine& m, std::string_view source, uint32_t offset = 0);

// Resolves the escapes of a literal that was closed by `quote`.
Value unescape(Machine& m, std::string_view body, char quote);

}  // namespace penstock::script
