#include "formats/xml/path.h"

#include <libxml/parser.h>
#include <libxml/xpathInternals.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "base/text.h"

namespace penstock::formats::xml {
namespace {

void say_nothing(void* /*context*/, const char* /*format*/, ...) {}

bool is_name_byte(char c) { return c < 0 || is_letter(c) || is_digit(c) || is_one_of(c, "_-."); }

}  // namespace

void set_up_library() {
  static std::once_flag once;
  std::call_once(once, [] {
    xmlInitParser();
    xmlSetExternalEntityLoader(
        [](const char*, const char*, xmlParserCtxt*) -> xmlParserInput* { return nullptr; });
  });
  xmlSetGenericErrorFunc(nullptr, say_nothing);
}

bool Path::read_steps(std::string_view text, const Options& options) {
  const bool is_loose = consume(text, "~");
  if (text == ".") return true;
  if (text.empty() || text.ends_with('/')) return false;
  while (!text.empty()) {
    std::string_view name = take_until(text, '/');
    Step step{.is_attribute = consume(name, "@")};
    const std::string prefix(name.find(':') == std::string_view::npos ? "" : take_until(name, ':'));
    const bool is_name = !name.empty() && !is_digit(name[0]) && !is_one_of(name[0], ".-") &&
                         std::ranges::all_of(name, is_name_byte);
    if (!is_loose && (!is_name || (step.is_attribute && !text.empty()) ||
                      (!prefix.empty() && !options.namespaces.contains(prefix))))
      return false;
    step.name = name;
    if (!is_loose) step.space = prefix.empty() ? "" : options.namespaces.at(prefix);
    steps_.push_back(std::move(step));
  }
  return true;
}

Result<Path> Path::compile(const std::string& text, const Options& options) {
  set_up_library();
  Path path;
  path.text_ = text;
  if (path.read_steps(text, options)) return path;
  path.context_.reset(xmlXPathNewContext(nullptr), xmlXPathFreeContext);
  path.context_->flags = XML_XPATH_CHECKNS | XML_XPATH_NOVAR;
  path.context_->opLimit = 100'000'000;
  for (const auto& [prefix, space] : options.namespaces)
    xmlXPathRegisterNs(path.context_.get(), xml_text(prefix), xml_text(space));
  path.expression_.reset(xmlXPathCtxtCompile(path.context_.get(), xml_text(text)),
                         xmlXPathFreeCompExpr);
  if (!path.expression_ || path.context_->lastError.code != 0)
    return Error::invalid("{} is not an XPath, or has a prefix that `namespaces` lacks",
                          cite(text));
  return path;
}

Result<void> check_xpath(const std::string& path, const Options& options) {
  TRY(Path::compile(path, options));
  return {};
}

bool Path::stays_within(int levels) const {
  if (!expression_) return true;
  std::string_view rest = text_;
  int ups = 0;
  while (consume(rest, "../")) ++ups;
  if (rest.starts_with('@') &&
      std::ranges::all_of(rest.substr(1), [](char c) { return is_name_byte(c) || c == ':'; }))
    return true;
  // Anything that could lead up, sideways or to the root counts as leaving.
  for (size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == '/' &&
        (at == 0 || (!is_name_byte(rest[at - 1]) && !is_one_of(rest[at - 1], "])/"))))
      return false;
  }
  const auto has = [&](const char* part) { return rest.find(part) != std::string_view::npos; };
  return ups <= levels && !has("..") && !has("::") && !has("id(") && !has("or/") && !has("and/");
}

void Path::follow(xmlNode* from, size_t step, std::vector<xmlNode*>& nodes) const {
  if (step == steps_.size()) return nodes.push_back(from);
  if (from->type == XML_ATTRIBUTE_NODE) return;
  const auto& [name, space, is_attribute] = steps_[step];
  // An attribute starts with the same members as a node.
  for (xmlNode* node = !is_attribute ? from->children
                       : from->type == XML_ELEMENT_NODE
                           ? reinterpret_cast<xmlNode*>(from->properties)
                           : nullptr;
       node != nullptr; node = node->next) {
    if ((is_attribute || node->type == XML_ELEMENT_NODE) && node->name[0] == xml_text(name)[0] &&
        text_of(node->name) == name &&
        (!space || *space == text_of(node->ns != nullptr ? node->ns->href : nullptr)))
      follow(node, step + 1, nodes);
  }
}

Result<std::optional<std::string>> Path::select(xmlNode* from, std::vector<xmlNode*>& nodes) const {
  if (!expression_) {
    follow(from, 0, nodes);
    return std::nullopt;
  }
  context_->doc = from->doc;
  context_->node = from;
  context_->opCount = 0;
  const std::unique_ptr<xmlXPathObject, FreeWith<xmlXPathFreeObject>> found(
      xmlXPathCompiledEval(expression_.get(), context_.get()));
  if (!found)
    return Error::fatal("the XPath {} cannot be evaluated, or takes too long", cite(text_));
  if (found->type != XPATH_NODESET) {
    xmlChar* text = xmlXPathCastToString(found.get());
    std::string value(text_of(text));
    xmlFree(text);
    return value;
  }
  for (int i = 0; found->nodesetval != nullptr && i < found->nodesetval->nodeNr; ++i) {
    // A namespace node is a copy, which goes with the result.
    if (found->nodesetval->nodeTab[i]->type == XML_NAMESPACE_DECL)
      return Error::fatal("{} selects a namespace; put string() around it", cite(text_));
    nodes.push_back(found->nodesetval->nodeTab[i]);
  }
  return std::nullopt;
}

}  // namespace penstock::formats::xml
