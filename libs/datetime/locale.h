#pragma once

#include <array>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::datetime {

enum class NameKind { kEra, kQuarter, kMonth, kStandaloneMonth, kWeekday, kAmPm, kCount };
enum class NameStyle { kShort, kFull, kNarrow, kCount };

// How a language and region write month names and numbers. Locales live as long as the process and
// are shared by all threads.
class Locale {
 public:
  // Takes de-DE, de_DE or de. Null if the language is unknown.
  static const Locale* find(std::string_view tag);
  static const Locale& us();

  // In the order of their values; weekdays start with Monday.
  const std::vector<std::string>& names(NameKind kind, NameStyle style) const;

  struct NumberSymbols {
    std::string decimal;
    std::string group;
    int later_group_size;  // 2 in India, else 3.
  };
  NumberSymbols number_symbols() const;

  const std::string& id() const { return id_; }

  explicit Locale(std::string id) : id_(std::move(id)) {}

 private:
  void load_names() const;

  std::string id_;
  // Loading costs milliseconds, and most patterns have no names.
  mutable std::once_flag loaded_;
  mutable std::array<std::array<std::vector<std::string>, static_cast<int>(NameStyle::kCount)>,
                     static_cast<int>(NameKind::kCount)>
      names_;
};

}  // namespace penstock::datetime
