#pragma once

#include "datetime/locale.h"
#include "mapping/step.h"

namespace penstock::mapping {

// Reads numbers as a locale writes them, and refuses whatever could be misread.
class NumberReader {
 public:
  // With no locale, the decimal mark is a point, and a lone comma as in 1,234 is ambiguous.
  explicit NumberReader(const datetime::Locale* locale);

  // Gives a JSON number with the same digits. The text must be trimmed.
  Result<Cell> read(std::string_view text, CellKind kind, Workspace& work) const;

 private:
  bool read_whole_part(std::string_view& text, ByteBuffer& out, int& groups) const;

  const datetime::Locale* locale_;
  datetime::Locale::NumberSymbols symbols_{".", ",", 3};
};

}  // namespace penstock::mapping
