#include "connectors/file/settings.h"

#include <filesystem>

#include "base/text.h"
#include "base/transcoder.h"
#include "datetime/pattern.h"

namespace penstock::connectors::file {
namespace {

using Settings = v1::FileSettings;

Result<Settings::Format> format_by_extension(const std::string& name) {
  if (name.ends_with(".tsv") || name.ends_with(".tab")) return Settings::TSV;
  if (name.ends_with(".json")) return Settings::JSON;
  if (name.ends_with(".jsonl") || name.ends_with(".ndjson")) return Settings::JSONL;
  if (name.ends_with(".xml")) return Settings::XML;
  if (name.ends_with(".xlsx") || name.ends_with(".xlsm")) return Settings::XLSX;
  for (const char* other : {".xls", ".ods", ".parquet", ".zip", ".bz2", ".xz"}) {
    if (name.ends_with(other))
      return Error::invalid("{} files are not supported", other)
          .hint("if this one holds separated values, set `format: csv`");
  }
  return Settings::CSV;
}

}  // namespace

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == kStandardStream || std::filesystem::is_other(path, ignored);
}

Result<FileKind> kind_of(const Settings& settings, std::string path) {
  FileKind kind{.format = settings.format()};
  kind.wrapping.compression = formats::take_compression(path);
  if (kind.format == Settings::BY_EXTENSION) {
    kind.format = settings.has_xml()    ? Settings::XML
                  : settings.has_xlsx() ? Settings::XLSX
                                        : TRY(format_by_extension(ascii_lower(path)));
    if (settings.has_json() && !kind.is_json()) kind.format = Settings::JSON;
  }
  if (kind.format == Settings::XLSX &&
      (kind.wrapping.compression != formats::Compression::kNone || !settings.encoding().empty()))
    return Error::invalid("a workbook has its own compression and encoding");
  kind.usual_delimiter = kind.format == Settings::TSV ? '\t' : ',';
  if (replace_all(ascii_lower(settings.encoding()), "-", "") != "utf8")
    kind.wrapping.encoding = settings.encoding();
  const std::string delimiter =
      settings.csv().delimiter() == "\\t" || settings.csv().delimiter() == "tab"
          ? "\t"
          : settings.csv().delimiter();
  if (delimiter.empty()) return kind;
  if (delimiter.size() > 1 || is_one_of(delimiter[0], "\"\r\n") || delimiter[0] == 0) {
    return Error::invalid(
        "the delimiter must be one ASCII character other than a quote or a line end, not {}",
        cite(delimiter));
  }
  kind.delimiter = delimiter[0];
  return kind;
}

Settings file_settings_of(const v1::SourceSettings& source) {
  if (!source.has_message()) return source.file();
  const v1::MessageSettings& message = source.message();
  Settings settings;
  settings.set_path(!message.sample().empty()                 ? message.sample()
                    : message.has_csv()                       ? "message.csv"
                    : message.has_xml() || message.has_xlsx() ? "message"
                                                              : "message.json");
  settings.set_encoding(message.encoding());
  if (message.has_xml()) *settings.mutable_xml() = message.xml();
  if (message.has_json()) *settings.mutable_json() = message.json();
  if (message.has_csv()) *settings.mutable_csv() = message.csv();
  if (message.has_xlsx()) *settings.mutable_xlsx() = message.xlsx();
  return settings;
}

Result<std::string> expand_dates(std::string_view path, const v1::Connection& connection,
                                 int64_t millis) {
  ByteBuffer out;
  for (size_t start = 0; (start = path.find("%d{")) != std::string_view::npos;) {
    out.append(path.substr(0, start));
    path.remove_prefix(start + 3);
    const size_t end = path.find('}');
    if (end == std::string_view::npos) return Error::invalid("a %d{{ in the path is not closed");
    const auto pattern =
        TRY(datetime::Pattern::compile(path.substr(0, end), datetime::Dialect::kSimple));
    const datetime::Zone* zone =
        datetime::Zone::find(connection.zone().empty() ? "UTC" : connection.zone());
    pattern.format(datetime::Moment::of(*datetime::ZonedTime::of_instant(
                       datetime::Seconds::of_millis(millis), zone)),
                   datetime::Locale::us(), out);
    path.remove_prefix(end + 1);
  }
  out.append(path);
  return std::string(out.view());
}

Result<FileKind> check_settings(const Settings& settings, const v1::Connection& connection,
                                const config::Place& place) {
  if (settings.path().empty() || settings.path().find('\0') != std::string::npos)
    return place.error("a file needs a `path`");
  FileKind kind = TRY(place.check(kind_of(
      settings, TRY((place / "path").check(expand_dates(settings.path(), connection, 0))))));
  if (!settings.encoding().empty())
    TRY((place / "encoding").check(Transcoder::open(settings.encoding(), "UTF-8")));
  for (const auto& [key, is_wrong] :
       {std::pair{"csv", settings.has_csv() && (kind.is_json() || kind.format == Settings::XML)},
        {"json", settings.has_json() && !kind.is_json()},
        {"xml", settings.has_xml() && kind.format != Settings::XML},
        {"xlsx", settings.has_xlsx() && kind.format != Settings::XLSX}}) {
    if (is_wrong)
      return (place / key)
          .error("`{}` does not apply to {} file", key, kind.is_json() ? "a JSON" : "this kind of");
  }
  return kind;
}

}  // namespace penstock::connectors::file
