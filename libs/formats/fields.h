#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

// Documents have no header, so their fields are found by paths, in the format's own syntax.
namespace penstock::formats {

struct Field {
  std::string name;
  std::string path;
  bool is_spare = false;  // Another field covers it, so it is used only if it is asked for.
};

// A record's cells are its own fields, then a cell of rows for each child.
struct Fields {
  struct Child {
    std::string name;
    std::string path;
    std::vector<Field> own;
  };

  std::vector<Field> own;
  std::vector<Child> children;
};

constexpr size_t kMostFields = 10'000;

// Starts a cell of child rows.
void pack_names(const std::vector<Field>& fields, ByteBuffer& out);
// The parts of `a.b`. A dot after a backslash, or beside a space or nothing, parts nothing.
std::vector<std::string> split_dotted(std::string_view name);
// A path with just that part.
std::string escape_dots(std::string_view key);

}  // namespace penstock::formats
