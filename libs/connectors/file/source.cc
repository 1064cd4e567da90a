#include <glob.h>
#include <unistd.h>

#include <filesystem>

#include "base/identity.h"
#include "base/text.h"
#include "config/confinement.h"
#include "connectors/file/cutter.h"
#include "connectors/file/describe.h"
#include "connectors/file/file.h"
#include "connectors/groups.h"

namespace penstock::connectors::file {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(const struct stat& status) {
  return fmt::format("{} {}.{} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ino);
}

// A copy is new each time, so only its content can show that it is the same.
Result<std::string> hash_content(File& file) {
  std::string hash;
  std::string block(1 << 20, '\0');
  while (const size_t size = TRY(file.read(block.data(), block.size())))
    hash = fingerprint(hash + fingerprint({block.data(), size}));
  TRY(file.seek(0));
  return hash;
}

class FileSource final : public Source {
 public:
  FileSource(const v1::Input& input, v1::Position from, File file)
      : input_(input), at_(std::move(from)), file_(std::move(file)) {}

  Result<void> open(const v1::FileSettings& settings) {
    TRY(check_unchanged());
    cutter_ = TRY(Cutter::open(file_, settings, input_, at_));
    return {};
  }

  Result<void> read(size_t bytes, v1::Chunk& chunk) override {
    *chunk.mutable_start() = at_;
    TRY(cutter_->next(bytes, *chunk.mutable_data(), at_));
    *chunk.mutable_end() = at_;
    chunk.set_share_read(static_cast<double>(lseek(file_.descriptor(), 0, SEEK_CUR)) /
                         static_cast<double>(input_.bytes()));
    chunk.set_last(cutter_->at_end());
    return chunk.last() ? check_unchanged() : Result<void>();
  }

 private:
  Result<void> check_unchanged() const {
    if (input_.spooled() || stamp_of(TRY(file_.status())) == input_.fingerprint()) return {};
    return Error::fatal("the file changed during the run")
        .hint("have its writer use another name, and rename it when it is complete");
  }

  const v1::Input& input_;
  v1::Position at_;
  File file_;
  std::unique_ptr<Cutter> cutter_;
};

// In the order of their names' bytes. A file that exists is never taken for a pattern.
Result<std::vector<std::string>> find_files(const v1::Plan& plan, const std::string& pattern) {
  const std::string path =
      pattern == kStandardStream ? pattern : resolve_path(plan.folder(), pattern);
  TRY(config::check_path(path));
  std::error_code ignored;
  if (pattern.find_first_of("*?[") == std::string::npos || fs::exists(path, ignored))
    return std::vector{path};
  std::string folder;
  for (const char c : plan.folder())
    folder += is_one_of(c, "*?[\\") ? std::string{'\\', c} : std::string(1, c);
  glob_t found{};
  // Passing over a folder that cannot be read would silently lose its files.
  const int outcome = glob(
      resolve_path(folder, pattern).c_str(), 0,
      [](const char*, int error) { return error == ENOENT || error == ENOTDIR ? 0 : 1; }, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (outcome == GLOB_ABORTED) return Error::fatal("a folder in {} cannot be read", path);
  std::erase_if(paths, [&](const std::string& each) {
    const auto is_output = [&](const v1::Output& output) {
      return fs::equivalent(each, output.path(), ignored);
    };
    return fs::is_directory(each, ignored) || std::ranges::any_of(plan.outputs(), is_output);
  });
  if (paths.empty()) return Error::fatal("no file matches {}", path);
  return paths;
}

Result<void> add_file(v1::Plan& plan, const std::string& path, const Preparation& preparation) {
  TRY(config::check_path(path));
  v1::Input& input = *plan.add_inputs();
  const bool is_inside = !plan.folder().empty() && path.starts_with(plan.folder() + "/");
  input.set_name(path == kStandardStream ? "standard input"
                                         : path.substr(is_inside ? plan.folder().size() + 1 : 0));
  input.set_path(path);
  if (std::error_code ignored; path != kStandardStream && fs::is_directory(path, ignored))
    return Error::fatal("{} is a folder", path).hint("to read its files, add /*.csv");
  if (!is_stream(path)) return {};
  if (preparation.blobs == nullptr) return Error::fatal("{} can be read only once", input.name());
  File file =
      TRY(path == kStandardStream ? File::duplicate(STDIN_FILENO, input.name()) : File::open(path));
  input.set_spooled(true);
  input.set_path(fmt::format("{}/input-{}", preparation.blob_prefix, plan.inputs_size()));
  return preparation.blobs->put(input.path(), file);
}

Result<void> take_fingerprint(v1::Input& input, blobs::Blobs* blobs) {
  File file = TRY(open_input(input, blobs));
  const struct stat status = TRY(file.status());
  input.set_bytes(status.st_size);
  input.set_fingerprint(input.spooled() ? TRY(hash_content(file)) : stamp_of(status));
  return {};
}

Result<void> check_xpaths(const v1::SourceSettings& source, const v1::FileSettings& settings,
                          const config::Place& place) {
  const formats::xml::Options options = xml_options_of(settings);
  const auto check_fields = [&](const auto& fields, const config::Place& list) -> Result<void> {
    for (int i = 0; i < fields.size(); ++i) {
      if (fields[i].has_path())
        TRY(list[i].check(formats::xml::check_xpath(fields[i].path(), options)));
    }
    return {};
  };
  TRY((place / (source.has_message() ? "message" : "file") / "xml" / "rows")
          .check(formats::xml::check_xpath(options.rows, options)));
  for (int i = 0; const v1::Entity& entity : source.entities()) {
    const config::Place here = (place / "entities")[i++];
    if (!entity.path().empty()) TRY(here.check(formats::xml::check_xpath(entity.path(), options)));
    TRY(check_fields(entity.fields(), here / "fields"));
  }
  return check_fields(source.fields(), place / "fields");
}

class Connector final : public SourceConnector {
 public:
  Result<void> check(const config::ConnectionFile& file) const override {
    const v1::SourceSettings& source = file.connection.source();
    if (source.has_sql() || source.has_incremental() || source.limit() > 0)
      return (file.place / "source").error("sql, incremental and limit are for a database source");
    if (source.has_group() && (source.group().by().empty() || !source.entities().empty()))
      return (file.place / "source" / "group")
          .error("`group` needs `by`, and cannot go with `entities`");
    const config::Place place = file.place / "source" / (source.has_message() ? "message" : "file");
    const v1::FileSettings settings = file_settings_of(source);
    const v1::CsvSettings& options = settings.csv();
    const FileKind kind = TRY(check_settings(settings, file.connection, place));
    if (options.quote_all() || options.bom() || options.line_end() != v1::CsvSettings::LF)
      return (place / "csv").error("quote_all, line_end and bom are for a target");
    if (!settings.xml().row().empty())
      return (place / "xml").error("`row` is for a target; a source has `rows`");
    if (kind.format == v1::FileSettings::JSONL && !settings.json().rows().empty())
      return (place / "json")
          .error("in JSON Lines, each line is a record; `entities` reads lists within them");
    const bool headless = options.has_header() && !options.header();
    if (!headless && !options.columns().empty())
      return (place / "csv").error("`columns` needs `header: false`");
    if (headless && options.header_line() > 0)
      return (place / "csv").error("`header_line` contradicts `header: false`");
    return kind.format == v1::FileSettings::XML
               ? check_xpaths(source, settings, file.place / "source")
               : Result<void>();
  }

  Result<void> prepare(v1::Plan& plan, const Preparation& preparation) const override {
    const v1::SourceSettings& source = plan.connection().source();
    const v1::FileSettings settings = file_settings_of(source);
    const std::string pattern = TRY(expand_dates(settings.path(), plan.connection(), plan.time()));
    if (!plan.payload().empty()) {
      v1::Input& input = *plan.add_inputs();
      const std::string usual = fs::path(pattern).filename();
      input.set_name(!plan.payload_name().empty() ? plan.payload_name()
                     : source.has_message()       ? "message" + fs::path(usual).extension().string()
                                                  : usual);
      input.set_path(plan.payload());
      input.set_spooled(true);
    } else if (source.has_message() && source.message().sample().empty()) {
      return Error::fatal("there is no message").hint("give one with --input, or name a `sample`");
    } else {
      for (const std::string& path : TRY(find_files(plan, pattern)))
        TRY(add_file(plan, path, preparation));
    }
    for (v1::Input& input : *plan.mutable_inputs())
      TRY_WITHIN(take_fingerprint(input, preparation.blobs), "{}", input.name());
    TRY(describe_inputs(plan, settings, preparation));
    for (v1::Input& input : *plan.mutable_inputs()) {
      if (source.has_group())
        TRY_WITHIN(describe_groups(source.group(), input), "{}", input.name());
    }
    return {};
  }

  Result<std::unique_ptr<Source>> open(const v1::Plan& plan, const v1::Position& from,
                                       blobs::Blobs& blobs) const override {
    const v1::Input& input = plan.inputs(from.input());
    const auto flat =
        input.grouped() ? std::make_shared<const v1::Input>(flat_input_of(input)) : nullptr;
    auto source = std::make_unique<FileSource>(flat ? *flat : input, flat ? v1::Position() : from,
                                               TRY(open_input(input, &blobs)));
    TRY(source->open(file_settings_of(plan.connection().source())));
    return flat ? group_rows(std::move(source), flat, input, from) : std::move(source);
  }
};

}  // namespace

const SourceConnector& source_connector() {
  static const Connector connector;
  return connector;
}

}  // namespace penstock::connectors::file
