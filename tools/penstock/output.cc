#include "penstock/output.h"

#include <google/protobuf/util/time_util.h>

#include "base/result.h"
#include "base/text.h"
#include "script/values/strings.h"

namespace penstock::cli {

bool print(const std::string& line, FILE* to) {
  return std::fwrite((line + "\n").data(), 1, line.size() + 1, to) == line.size() + 1;
}

void say(const std::string& line) { print(printable(line), stderr); }

std::string to_seconds(const google::protobuf::Timestamp& time) {
  using google::protobuf::util::TimeUtil;
  return TimeUtil::ToString(TimeUtil::SecondsToTimestamp(time.seconds()));
}

std::string counted(int64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string to_table(const std::vector<std::vector<std::string>>& rows, size_t text_columns) {
  std::vector<int> widths(rows[0].size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], script::count_units(row[i]));
  }
  std::string table;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - script::count_units(row[i]), ' ');
      table += (i > 0           ? "  "
                : table.empty() ? ""
                                : "\n") +
               (i < text_columns ? row[i] + padding : padding + row[i]);
    }
  }
  return printable(table);
}

}  // namespace penstock::cli
