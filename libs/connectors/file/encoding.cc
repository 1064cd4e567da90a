#include "connectors/file/encoding.h"

#include <set>

#include "base/text.h"
#include "connectors/file/cutter.h"
#include "formats/packed.h"
#include "formats/text_encoders.h"
#include "formats/tree_encoders.h"
#include "formats/xlsx/xlsx.h"
#include "formats/xml/text.h"
#include "mapping/steps.h"

namespace penstock::connectors::file {
namespace {

using formats::Branch;
using Settings = v1::FileSettings;
using EncoderPointer = std::shared_ptr<const formats::Encoder>;

std::vector<Branch> branches_of(
    const google::protobuf::RepeatedPtrField<v1::FieldMapping>& fields) {
  std::vector<Branch> branches;
  for (const v1::FieldMapping& field : fields)
    branches.push_back({field.to(), branches_of(field.fields())});
  return branches;
}

// A copied field keeps its place: nested if it came from within a JSON object, else at the top.
std::vector<Branch> branches_of(const v1::Plan& plan, int section) {
  const v1::Section& settings = section < plan.connection().sections_size()
                                    ? plan.connection().sections(section)
                                    : v1::Section::default_instance();
  if (!settings.fields().empty()) return branches_of(settings.fields());
  formats::Fields source = fields_of(plan.inputs(0));
  if (const auto child =
          std::ranges::find(source.children, settings.entity(), &formats::Fields::Child::name);
      child != source.children.end() && !plan.inputs(0).grouped())
    source.own = child->own;
  std::vector<Branch> branches;
  for (const std::string& name : plan.outputs(section).columns()) {
    const auto field = std::ranges::find(source.own, name, &formats::Field::name);
    std::string joined;
    for (const std::string& part :
         formats::split_dotted(field != source.own.end() ? field->path : ""))
      joined += "." + part;
    branches.push_back(
        {joined == "." + name && !name.empty() ? field->path : formats::escape_dots(name)});
  }
  return branches;
}

Result<EncoderPointer> encoder_for(const v1::Plan& plan, int section, const FileKind& kind) {
  const Settings& settings = plan.connection().target().file();
  const std::vector<std::string> names(plan.outputs(section).columns().begin(),
                                       plan.outputs(section).columns().end());
  if (!kind.is_json() && kind.format != Settings::XML) {
    if (std::ranges::any_of(branches_of(plan, section),
                            [](const Branch& branch) { return !branch.inner.empty(); }))
      return Error::fatal("`each` needs a JSON or XML target");
    if (kind.format == Settings::XLSX) return formats::make_packed_encoder(names);
    const v1::CsvSettings& csv = settings.csv();
    return formats::make_csv_encoder(
        names, {kind.delimiter.value_or(kind.usual_delimiter), !csv.has_header() || csv.header(),
                csv.quote_all(), csv.line_end() == v1::CsvSettings::CRLF});
  }
  for (std::set<std::string> seen; const std::string& name : names) {
    if (!seen.insert(name).second)
      return Error::fatal("two columns are named {}, which {} cannot hold", cite(name),
                          kind.is_json() ? "a JSON object" : "XML");
  }
  if (kind.is_json())
    return TRY(formats::make_nested_json_encoder(branches_of(plan, section),
                                                 kind.format == Settings::JSON));
  const auto or_else = [](const std::string& given, const char* usual) {
    return given.empty() ? usual : given;
  };
  return TRY(formats::make_xml_encoder(
      branches_of(plan, section),
      {or_else(settings.xml().root(), "rows"), or_else(settings.xml().row(), "row"),
       or_else(settings.encoding(), "UTF-8")}));
}

Result<void> check_for_xml(record::Cell cell) {
  if (formats::xml::can_hold(cell.text())) return {};
  return Error::bad_record("{} has a control character, which XML cannot hold", cite(cell.text()));
}

}  // namespace

bool needs_byte_order(const std::string& encoding) {
  const std::string name = replace_all(ascii_lower(encoding), "-", "");
  return name == "utf16" || name == "utf32";
}

Result<Encoding> encoding_of(const v1::Plan& plan, int section) {
  FileKind kind = TRY(kind_of(plan.connection().target().file(), plan.outputs(section).path()));
  if (needs_byte_order(kind.wrapping.encoding)) kind.wrapping.encoding += "LE";
  std::vector<mapping::StepPointer> steps;
  if (const std::string name = ascii_lower(kind.wrapping.encoding);
      !name.empty() && !name.starts_with("utf"))
    steps.push_back(mapping::make_encoding_check(name));
  if (kind.format == Settings::XML) steps.push_back(mapping::make_check(check_for_xml));
  if (kind.format == Settings::XLSX)
    steps.push_back(mapping::make_check(formats::xlsx::check_fits));
  return Encoding{TRY(encoder_for(plan, section, kind)), kind.wrapping,
                  std::vector(plan.outputs(section).columns_size(), steps)};
}

}  // namespace penstock::connectors::file
