#pragma once

#include <libxml/xpath.h>

#include "formats/xml/xml.h"

namespace penstock::formats::xml {

inline std::string_view text_of(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}
inline const xmlChar* xml_text(const std::string& text) {
  return reinterpret_cast<const xmlChar*>(text.c_str());
}

// Before any other use of libxml2 on this thread. It then prints nothing and loads nothing.
void set_up_library();

// A compiled path. Plain steps are followed by hand, which is many times faster than by XPath.
class Path {
 public:
  static Result<Path> compile(const std::string& text, const Options& options);

  // Whether all that it reads lies within the element that many levels up, or in the attributes of
  // ancestors.
  bool stays_within(int levels) const;
  // Adds the nodes that it selects; a path such as count(a) gives a text instead.
  Result<std::optional<std::string>> select(xmlNode* from, std::vector<xmlNode*>& nodes) const;

 private:
  struct Step {
    std::string name;
    std::optional<std::string> space;  // Nothing matches any.
    bool is_attribute;
  };

  bool read_steps(std::string_view text, const Options& options);
  void follow(xmlNode* from, size_t step, std::vector<xmlNode*>& nodes) const;

  std::string text_;
  std::vector<Step> steps_;
  std::shared_ptr<xmlXPathContext> context_;
  std::shared_ptr<xmlXPathCompExpr> expression_;  // Null if the steps say it all.
};

}  // namespace penstock::formats::xml
