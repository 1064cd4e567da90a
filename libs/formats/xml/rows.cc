#include "formats/xml/rows.h"

#include <algorithm>

#include "base/text.h"
#include "formats/format.h"
#include "formats/xml/text.h"

namespace penstock::formats::xml {
namespace {

constexpr size_t kReadBytes = 64 << 10;

Error too_long(const char* what) {
  return Error::fatal("{} is longer than {} MiB", what, kMaxRecordBytes >> 20);
}

}  // namespace

void Rows::compile_pattern() {
  const std::string& rows = options_.rows;
  const auto is_plain = [](char c) {
    return c < 0 || is_letter(c) || is_digit(c) || is_one_of(c, "_-/:*");
  };
  // libxml2's matcher is trusted only where it need not go back on a choice.
  if (!rows.starts_with('/') || rows.find("::") != std::string::npos ||
      rows.find("//", 1) != std::string::npos || !std::ranges::all_of(rows, is_plain))
    return;
  std::vector<const xmlChar*> spaces;
  for (const auto& [prefix, space] : options_.namespaces)
    spaces.insert(spaces.end(), {xml_text(space), xml_text(prefix)});
  spaces.resize(spaces.size() + 2);
  pattern_.reset(xmlPatterncompile(xml_text(rows), nullptr, XML_PATTERN_DEFAULT, spaces.data()));
}

Result<void> Rows::open(bool may_stream) {
  set_up_library();
  more_ = TRY(stream_.append_to(held_, kReadBytes));
  std::string_view start = held_;
  consume(start, "\xEF\xBB\xBF");
  if (start = trim(start); start.empty() && !more_) return Error::fatal("the document is empty");
  const bool is_json = start.starts_with('{') || start.starts_with('[');
  // A declaration must come first, but senders often put a line end before it.
  if (is_json || start.starts_with('<')) held_used_ = start.data() - held_.data();
  if (is_json) {
    if (more_ && (more_ = TRY(stream_.append_to(held_, kMaxRecordBytes))))
      return too_long("JSON that is read as XML");
    held_ = TRY(from_json(held_.substr(std::exchange(held_used_, 0)), options_.root));
  }
  if (may_stream) compile_pattern();
  const auto read = [](void* self, char* into, int size) {
    return static_cast<Rows*>(self)->read(into, size);
  };
  reader_.reset(xmlReaderForIO(read, nullptr, this, nullptr, nullptr,
                               XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_COMPACT |
                                   (options_.is_decoded ? XML_PARSE_IGNORE_ENC : 0)));
  if (reader_)
    xmlTextReaderSetStructuredErrorHandler(
        reader_.get(),
        [](void* self, auto* error) { static_cast<Rows*>(self)->note_error(*error); }, this);
  return check_sound(reader_ != nullptr);
}

int Rows::read(char* into, int size) {
  if (held_used_ == held_.size() && more_) {
    held_.clear();
    held_used_ = 0;
    const Result<bool> filled = stream_.append_to(held_, kReadBytes);
    more_ = filled && *filled;
    if (!filled) fault_ = filled.error();
  }
  const size_t count = held_.copy(into, size, held_used_);
  held_used_ += count;
  if (expanded_bytes_ && (*expanded_bytes_ += count) > kMaxRecordBytes && !fault_)
    fault_ = pattern_ ? too_long("a record")
                      : too_long("the document")
                            .hint(
                                "a larger one needs `rows` such as /a/b or //b, and fields that "
                                "stay within a row or read an ancestor's attribute");
  return fault_ ? -1 : static_cast<int>(count);
}

void Rows::note_error(const xmlError& error) {
  if (fault_ || error.level < XML_ERR_ERROR || error.code == XML_WAR_NS_URI) return;
  std::string_view words = error.message != nullptr ? error.message : "";
  if (words.find("huge text") != std::string_view::npos) {
    fault_ = Error::fatal("line {}: a text is longer than 10 MB", error.line);
    return;
  }
  fault_ =
      Error::fatal("line {}: this is not well-formed XML: {}", error.line,
                   error.code == XML_ERR_DOCUMENT_END ? "it is cut off, or has text after its end"
                                                      : valid_utf8(take_until(words, '\n')))
          .hint(error.code == XML_ERR_INVALID_CHAR ? "if it is not UTF-8, set `encoding`" : "");
}

Result<void> Rows::check_sound(bool has_worked) const {
  return fault_       ? *fault_
         : has_worked ? Result<void>()
                      : Error::fatal("this is not well-formed XML");
}

// Finding no rows is no fault, unless the path has just missed them.
void Rows::note_near_miss(const xmlNode* element) {
  if (has_found_any_ || !near_miss_.empty()) return;
  const std::string_view last =
      std::string_view(options_.rows).substr(options_.rows.find_last_of("/:") + 1);
  if (!equals_ignoring_case(text_of(element->name), last)) return;
  near_miss_ =
      fmt::format("there is an element {} in {}", cite(text_of(element->name)),
                  element->ns != nullptr ? "the namespace " + cite(text_of(element->ns->href))
                                         : "no namespace");
}

void Rows::collect_matches(xmlNode* element) {
  if (!pattern_) {
    note_near_miss(element);
  } else if (xmlPatternMatch(pattern_.get(), element) == 1) {
    found_.push_back(element);
  }
  if (pattern_ && !options_.rows.starts_with("//")) return;
  for (xmlNode* child = xmlFirstElementChild(element); child != nullptr;
       child = xmlNextElementSibling(child))
    collect_matches(child);
}

Result<void> Rows::collect(xmlNode* element) {
  expanded_bytes_ = 0;
  TRY(check_sound(xmlTextReaderExpand(reader_.get()) != nullptr));
  expanded_bytes_.reset();
  is_expanded_ = true;
  if (!pattern_)
    TRY(TRY(Path::compile(options_.rows, options_))
            .select(reinterpret_cast<xmlNode*>(element->doc), found_));
  if (pattern_ || found_.empty()) collect_matches(element);
  if (!std::ranges::all_of(found_,
                           [](const xmlNode* node) { return node->type == XML_ELEMENT_NODE; }))
    return Error::fatal("`rows` must select elements");
  has_found_any_ |= !found_.empty();
  return {};
}

Result<bool> Rows::find_more() {
  for (found_.clear(), given_ = 0; found_.empty();) {
    const int moved = std::exchange(is_expanded_, false) ? xmlTextReaderNext(reader_.get())
                                                         : xmlTextReaderRead(reader_.get());
    TRY(check_sound(moved >= 0));
    if (moved == 0 && !has_found_any_ && !near_miss_.empty())
      return Error::fatal("{} selects nothing, but {}", cite(options_.rows), near_miss_)
          .hint(
              "check each step; XPath minds letter case, and a name in a namespace needs a prefix "
              "from "
              "`namespaces`");
    if (moved == 0) return false;
    const int type = xmlTextReaderNodeType(reader_.get());
    xmlNode* node = xmlTextReaderCurrentNode(reader_.get());
    if (type == XML_READER_TYPE_DOCUMENT_TYPE && node->doc->intSubset != nullptr &&
        node->doc->intSubset->entities != nullptr)
      return Error::fatal("a document may not declare entities");
    if (type != XML_READER_TYPE_ELEMENT) continue;
    if (!pattern_ || xmlPatternMatch(pattern_.get(), node) == 1) {
      TRY(collect(node));
    } else {
      note_near_miss(node);
    }
  }
  return true;
}

Result<xmlNode*> Rows::next() {
  if (given_ == found_.size() && !TRY(find_more())) return nullptr;
  return found_[given_++];
}

}  // namespace penstock::formats::xml
