#include "datetime/locale.h"

#include <unicode/decimfmt.h>
#include <unicode/dtfmtsym.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/result.h"
#include "base/text.h"

namespace penstock::datetime {
namespace {

std::string to_utf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

// Only locales that ICU has data for: for any other it would fall back to the host's.
std::string available_id(const std::string& tag) {
  const icu::Locale asked(tag.c_str());
  if (asked.isBogus() != 0) return "";
  const std::string language = asked.getLanguage();
  std::string best;
  for (int32_t i = 0; i < uloc_countAvailable(); ++i) {
    const std::string id = uloc_getAvailable(i);
    if (id == asked.getBaseName()) return id;
    if (id == language + "_" + asked.getCountry() || (best.empty() && id == language)) best = id;
  }
  return best;
}

}  // namespace

const Locale& Locale::us() {
  static const Locale& locale = *new Locale("en_US");
  return locale;
}

const Locale* Locale::find(std::string_view tag) {
  if (tag == "en_US" || tag == "en-US") return &us();
  constexpr size_t kLongestTag = 35;
  if (tag.size() > kLongestTag) return nullptr;
  static std::mutex mutex;
  static auto& locales = *new std::map<std::string, std::unique_ptr<Locale>>;
  const std::string id =
      available_id(replace_all(replace_all(std::string(tag), "-", "_"), ".", "_"));
  if (id.empty()) return nullptr;
  const std::lock_guard lock(mutex);
  auto& locale = locales[id];
  if (!locale) locale = std::make_unique<Locale>(id);
  return locale.get();
}

const std::vector<std::string>& Locale::names(NameKind kind, NameStyle style) const {
  std::call_once(loaded_, [this] { load_names(); });
  return names_[static_cast<int>(kind)][static_cast<int>(style)];
}

void Locale::load_names() const {
  using Symbols = icu::DateFormatSymbols;
  UErrorCode status = U_ZERO_ERROR;
  const Symbols symbols(icu::Locale(id_.c_str()), status);
  PENSTOCK_CHECK(U_SUCCESS(status));
  constexpr std::array kWidths{Symbols::ABBREVIATED, Symbols::WIDE, Symbols::NARROW};
  for (size_t style = 0; style < kWidths.size(); ++style) {
    int32_t count = 0;
    const auto keep = [&](NameKind kind, const icu::UnicodeString* list) -> auto& {
      auto& kept = names_[static_cast<int>(kind)][style];
      std::transform(list, list + count, std::back_inserter(kept), to_utf8);
      return kept;
    };
    const auto width = kWidths[style];
    keep(NameKind::kEra, width == Symbols::WIDE     ? symbols.getEraNames(count)
                         : width == Symbols::NARROW ? symbols.getNarrowEras(count)
                                                    : symbols.getEras(count));
    keep(NameKind::kQuarter, symbols.getQuarters(count, Symbols::FORMAT, width));
    keep(NameKind::kMonth, symbols.getMonths(count, Symbols::FORMAT, width));
    keep(NameKind::kStandaloneMonth, symbols.getMonths(count, Symbols::STANDALONE, width));
    keep(NameKind::kAmPm, symbols.getAmPmStrings(count));
    // ICU's list has an empty entry, then Sunday.
    auto& days = keep(NameKind::kWeekday, symbols.getWeekdays(count, Symbols::FORMAT, width));
    std::rotate(days.begin(), days.begin() + 2, days.end());
    days.erase(days.end() - 2);
  }
}

Locale::NumberSymbols Locale::number_symbols() const {
  using Symbols = icu::DecimalFormatSymbols;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale locale((id_ + "@numbers=latn").c_str());
  const std::unique_ptr<icu::NumberFormat> format(
      icu::NumberFormat::createInstance(locale, status));
  PENSTOCK_CHECK(U_SUCCESS(status));
  const auto& decimal = dynamic_cast<const icu::DecimalFormat&>(*format);
  const Symbols& symbols = *decimal.getDecimalFormatSymbols();
  return {to_utf8(symbols.getSymbol(Symbols::kDecimalSeparatorSymbol)),
          to_utf8(symbols.getSymbol(Symbols::kGroupingSeparatorSymbol)),
          decimal.getSecondaryGroupingSize() == 2 ? 2 : 3};
}

}  // namespace penstock::datetime
