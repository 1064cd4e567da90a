#include "formats/xlsx/workbook.h"

#include <unistd.h>

#include <filesystem>
#include <map>

#include "base/text.h"

namespace penstock::formats::xlsx {
namespace {

constexpr size_t kMostTextBytes = 1 << 30;
constexpr size_t kMostEntries = 1 << 20;

struct Link {
  std::string type;
  std::string part;
};

Result<void> check_count(size_t count) {
  return count < kMostEntries ? Result<void>()
                              : Error::fatal("the workbook has too many sheets or styles");
}

// By id.
Result<std::map<std::string, Link>> links_of(zip_t* archive, const std::filesystem::path& part) {
  std::map<std::string, Link> links;
  TRY(Part::read_whole(
      archive, part.parent_path() / "_rels" / (part.filename().string() + ".rels"),
      {[&](std::string_view element, const Part::Attributes& has) {
        if (element == "Relationship")
          links[std::string(has["Id"])] = {
              std::string(has["Type"].substr(has["Type"].rfind('/') + 1)),
              (part.parent_path() / has["Target"]).lexically_normal().relative_path()};
        return check_count(links.size());
      }}));
  return links;
}

Result<void> read_styles(const std::string& part, Workbook& book) {
  std::map<int, std::string> codes;
  bool in_cell_styles = false;
  return Part::read_whole(book.archive.get(), part,
                          {[&](std::string_view element, const Part::Attributes& has) {
                             const int id = parse_integer<int>(has["numFmtId"]).value_or(0);
                             if (element == "numFmt" && book.styles.empty())
                               codes[id] = has["formatCode"];
                             in_cell_styles |= element == "cellXfs";
                             if (element == "xf" && in_cell_styles)
                               book.styles.push_back(NumberFormat::of(id, codes[id]));
                             return check_count(book.styles.size() + codes.size());
                           },
                           [&](std::string_view element, std::string_view /*text*/) {
                             in_cell_styles &= element != "cellXfs";
                             return Result<void>();
                           }});
}

Result<void> read_texts(const std::string& part, Workbook& book) {
  RichText item;
  return Part::read_whole(
      book.archive.get(), part,
      {[&](std::string_view element, const Part::Attributes& /*has*/) {
         item.start(element);
         return Result<void>();
       },
       [&](std::string_view element, std::string_view text) -> Result<void> {
         item.end(element, text);
         if (element != "si") return {};
         append_quoted(item.take(), book.texts);
         book.text_starts.push_back(book.texts.size());
         return book.texts.size() < kMostTextBytes
                    ? Result<void>()
                    : Error::fatal("the workbook has more than 1 GiB of different texts");
       }});
}

}  // namespace

void append_quoted(std::string_view text, ByteBuffer& out) {
  out.push('"');
  for (size_t at = 0; at < text.size(); ++at) {
    const auto code =
        text[at] == '_' && at + 6 < text.size() && text[at + 1] == 'x' && text[at + 6] == '_'
            ? parse_integer<uint16_t>(text.substr(at + 2, 4), 16)
            : std::nullopt;
    const bool is_escape = code && (*code < 0xD800 || *code > 0xDFFF);
    if (is_escape ? code == '"' : text[at] == '"') out.push('"');
    is_escape ? append_code_point(out, *code) : out.push(text[at]);
    at += is_escape ? 6 : 0;
  }
  out.push('"');
}

Result<Workbook> Workbook::open(File& file) {
  Workbook book;
  const int descriptor = fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0);
  book.archive.reset(zip_fdopen(descriptor, 0, nullptr));
  if (!book.archive) {
    close(descriptor);
    return Error::fatal("this is not an xlsx workbook, or it is cut off")
        .hint("save an .xls file, or one with a password, as plain .xlsx");
  }
  std::string main;
  for (const auto& [id, link] : TRY(links_of(book.archive.get(), ""))) {
    if (link.type == "officeDocument") main = link.part;
  }
  auto links = TRY(links_of(book.archive.get(), main));
  TRY(Part::read_whole(
      book.archive.get(), main, {[&](std::string_view element, const Part::Attributes& has) {
        if (element == "workbookPr")
          book.counts_from_1904 |= has["date1904"] == "1" || has["date1904"] == "true";
        if (const Link* link = element == "sheet" ? &links[std::string(has["id"])] : nullptr;
            link != nullptr && link->type == "worksheet")
          book.sheets.push_back({std::string(has["name"]), link->part,
                                 has["state"].empty() || has["state"] == "visible"});
        return check_count(book.sheets.size() + links.size());
      }}));
  for (const auto& [id, link] : links) {
    if (link.type == "styles") TRY(read_styles(link.part, book));
    if (link.type == "sharedStrings") TRY(read_texts(link.part, book));
  }
  return book;
}

}  // namespace penstock::formats::xlsx
