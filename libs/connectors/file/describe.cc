#include "connectors/file/describe.h"

#include "base/names.h"
#include "base/text.h"
#include "connectors/file/cutter.h"
#include "connectors/file/field_choice.h"
#include "formats/csv/header.h"
#include "formats/json/json.h"
#include "record/packed.h"

namespace penstock::connectors::file {
namespace {

using Settings = v1::FileSettings;

// A failed record keeps the fields that this much of a document shows, beside those in use.
constexpr size_t kSurveyedBytes = 256 << 10;
constexpr size_t kSurveyedRecords = 1024;

Result<void> describe_table(formats::ByteStream& text, const Settings& settings,
                            const FileKind& kind, const Preparation& preparation,
                            v1::Input& input) {
  const bool is_sheet = kind.format == Settings::XLSX;
  const v1::CsvSettings& options = settings.csv();
  const formats::csv::Layout layout =
      TRY(formats::csv::find_layout(text, {is_sheet ? ',' : kind.delimiter,
                                           kind.usual_delimiter,
                                           !options.has_header() || options.header(),
                                           options.header_line(),
                                           {options.columns().begin(), options.columns().end()},
                                           preparation.needs.required}));
  input.mutable_columns()->Assign(layout.columns.begin(), layout.columns.end());
  v1::CsvLayout& kept = *input.mutable_csv();
  kept.set_delimiter(layout.dialect.delimiter);
  kept.set_space_after_delimiter(layout.dialect.space_after_delimiter);
  kept.set_most_cells(is_sheet ? INT32_MAX : static_cast<int32_t>(layout.most_cells));
  kept.set_offset(layout.offset);
  kept.set_line(layout.line);
  kept.set_has_bare_numbers(is_sheet);
  for (const std::string& title : layout.titles)
    preparation.notes.push_back(
        fmt::format("{}: skipped {} above the header", input.name(), cite(title)));
  return {};
}

// Looks at the documents of one format until it has seen the fields that are wanted.
class Documents {
 public:
  Documents(const v1::SourceSettings& source, const Settings& settings, const Needs& needs,
            bool is_xml)
      : settings_(settings),
        choice_(source, needs, is_xml),
        found_{.children = choice_.children()},
        json_survey_(formats::json::make_survey(found_.children)) {}

  Result<void> add_json(formats::ByteStream& text, File& file, const FileKind& kind,
                        v1::Input& input) {
    const formats::json::Layout layout = TRY(
        formats::json::find_layout(text, kind.format == Settings::JSONL, settings_.json().rows()));
    input.mutable_json()->set_kind(layout.kind);
    input.mutable_json()->set_depth(layout.depth);
    input.mutable_json()->set_offset(layout.offset);
    input.mutable_json()->set_line(layout.line);
    TRY(file.seek(0));
    v1::Position at;
    const auto cutter = TRY(Cutter::open(file, settings_, input, at));
    for (std::string chunk; !cutter->at_end() && choice_.needs_more_than(found_);
         found_ = json_survey_->fields()) {
      TRY(cutter->next(kSurveyedBytes, chunk, at));
      TRY(json_survey_->add(std::move(chunk), formats::json::record_end(layout.kind)));
    }
    has_records_ |= at.rows() > 0;
    inputs_.push_back(&input);
    return {};
  }

  Result<void> add_xml(formats::ByteStream& text, v1::Input& input) {
    const auto reader = TRY(formats::xml::Reader::open(text, xml_options_of(settings_),
                                                       {.children = choice_.children()}));
    for (size_t count = 0;
         (count % kSurveyedRecords != 0 || choice_.needs_more_than(found_)) && TRY(reader->next());
         ++count) {
      TRY(reader->survey(found_));
      has_records_ = true;
    }
    inputs_.push_back(&input);
    return {};
  }

  Result<void> finish(std::vector<std::string>& notes) {
    if (inputs_.empty()) return {};
    const formats::Fields fields =
        TRY_WITHIN(choice_.choose(found_, has_records_, notes), "{}", inputs_[0]->name());
    for (v1::Input* input : inputs_) {
      for (const formats::Field& field : fields.own) {
        input->add_columns(field.name);
        input->add_paths(field.path);
      }
      for (const formats::Fields::Child& chosen : fields.children) {
        v1::Child& child = *input->add_children();
        input->add_columns(chosen.name);
        child.set_name(chosen.name);
        child.set_path(chosen.path);
        for (const formats::Field& field : chosen.own) {
          child.mutable_table()->add_columns()->set_name(field.name);
          child.add_paths(field.path);
        }
      }
    }
    return {};
  }

 private:
  const Settings& settings_;
  const FieldChoice choice_;
  formats::Fields found_;
  std::unique_ptr<formats::json::Survey> json_survey_;
  bool has_records_ = false;
  std::vector<v1::Input*> inputs_;
};

// A path that just misses, as by a forgotten prefix, would otherwise pass for absent data.
Result<void> try_paths(const v1::SourceSettings& source, const Settings& settings,
                       const v1::Input& input, const Preparation& preparation) {
  File file = TRY(open_input(input, preparation.blobs));
  v1::Position at;
  std::string chunk;
  TRY(TRY(Cutter::open(file, settings, input, at))->next(kSurveyedBytes, chunk, at));
  std::vector<int> idle;
  for (int column = 0; column < input.columns_size(); ++column) {
    const auto declared =
        std::ranges::find(source.fields(), input.columns(column), &v1::SourceField::name);
    if (column >= input.paths_size() || (declared != source.fields().end() && declared->has_path()))
      idle.push_back(column);
  }
  const auto is_something = [](record::Cell cell) {
    return cell.kind == record::CellKind::kRows ? record::NestedRows(cell).size() > 0
                                                : cell.kind != record::CellKind::kUnset;
  };
  const auto decoder = make_decoder(input);
  decoder->start(chunk, 1);
  for (formats::Slice slice; !idle.empty() && TRY(decoder->next(idle, slice));)
    std::erase_if(idle, [&](int column) {
      return std::ranges::any_of(std::span(slice.table.column(column), slice.table.rows()),
                                 is_something);
    });
  for (size_t i = 0; i < idle.size() && at.rows() > 0; ++i)
    preparation.notes.push_back(fmt::format(
        "{}: the path of {} finds nothing in the first {} record{}; paths mind letter case and "
        "namespaces",
        input.name(), cite(input.columns(idle[i])), at.rows(), at.rows() == 1 ? "" : "s"));
  return {};
}

}  // namespace

Result<void> describe_inputs(v1::Plan& plan, const Settings& settings,
                             const Preparation& preparation) {
  const v1::SourceSettings& source = plan.connection().source();
  Documents json(source, settings, preparation.needs, false);
  Documents xml(source, settings, preparation.needs, true);
  const auto describe = [&](v1::Input& input) -> Result<void> {
    File file = TRY(open_input(input, preparation.blobs));
    const FileKind kind = TRY(kind_of(settings, input.name()));
    std::vector<std::string> other_sheets;
    const auto text = TRY(open_text(file, settings, kind, other_sheets));
    if (!other_sheets.empty())
      preparation.notes.push_back(
          fmt::format("{}: read only the first sheet, not {}; `xlsx: {{sheet: NAME}}` chooses one",
                      input.name(), list_names(other_sheets)));
    if (kind.format == Settings::XML) return xml.add_xml(*text, input);
    if (kind.is_json()) return json.add_json(*text, file, kind, input);
    if (has_paths(source))
      return Error::fatal("`entities` and a field's `path` are for JSON and XML");
    return describe_table(*text, settings, kind, preparation, input);
  };
  for (v1::Input& input : *plan.mutable_inputs()) TRY_WITHIN(describe(input), "{}", input.name());
  TRY(json.finish(preparation.notes));
  TRY(xml.finish(preparation.notes));
  // A posted message may well leave things out.
  if (has_paths(source) && (plan.payload().empty() || !source.has_message()))
    TRY_WITHIN(try_paths(source, settings, plan.inputs(0), preparation), "{}",
               plan.inputs(0).name());
  return {};
}

}  // namespace penstock::connectors::file
