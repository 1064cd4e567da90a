#include "formats/fields.h"

#include "record/packed.h"

namespace penstock::formats {

void pack_names(const std::vector<Field>& fields, ByteBuffer& out) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  record::NestedRows::pack_names(names, out);
}

std::vector<std::string> split_dotted(std::string_view name) {
  std::vector<std::string> parts(1);
  for (size_t at = 0; at < name.size(); ++at) {
    const bool has_next = at + 1 < name.size();
    if (name[at] == '\\' && has_next && is_one_of(name[at + 1], ".\\ 0")) {
      if (name[++at] != '0') parts.back() += name[at];
    } else if (name[at] == '.' && has_next && at > 0 && !is_one_of(name[at + 1], ". ") &&
               (!is_one_of(name[at - 1], ". ") || (at > 1 && name[at - 2] == '\\'))) {
      parts.emplace_back();
    } else {
      parts.back() += name[at];
    }
  }
  return parts;
}

std::string escape_dots(std::string_view key) {
  std::string escaped;
  for (const char c : key)
    escaped += is_one_of(c, ".\\ ") ? std::string{'\\', c} : std::string(1, c);
  return key.empty() ? "\\0" : escaped;
}

}  // namespace penstock::formats
