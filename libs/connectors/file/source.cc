#include <glob.h>
#include <unistd.h>

#include <filesystem>

#include "base/identity.h"
#include "base/text.h"
#include "config/confinement.h"
#include "connectors/file/file.h"
#include "connectors/file/settings.h"
#include "formats/csv/header.h"
#include "formats/csv/splitter.h"

namespace penstock::connectors::file {
namespace {

namespace csv = formats::csv;
namespace fs = std::filesystem;

Result<File> open_input(const v1::Input& input, blobs::Blobs* blobs) {
  if (input.spooled()) return blobs->open(input.path());
  TRY(config::check_path(input.path()));
  return File::open(input.path());
}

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
    stream_ = TRY(formats::open_text(file_, TRY(kind_of(settings, input_.name())).wrapping));
    if (at_.offset() == 0) {
      at_.set_offset(input_.csv().offset());
      at_.set_line(input_.csv().line());
    }
    splitter_.emplace(*stream_, dialect_of(input_));
    return stream_->skip(at_.offset());
  }

  Result<void> read(size_t bytes, v1::Chunk& chunk) override {
    *chunk.mutable_start() = at_;
    const csv::Cut cut =
        TRY_WITHIN(splitter_->next(bytes, *chunk.mutable_data()), "line {}", at_.line());
    at_.set_offset(at_.offset() + static_cast<int64_t>(cut.bytes));
    at_.set_line(at_.line() + cut.lines);
    at_.set_rows(at_.rows() + cut.records);
    *chunk.mutable_end() = at_;
    chunk.set_share_read(static_cast<double>(lseek(file_.descriptor(), 0, SEEK_CUR)) /
                         static_cast<double>(input_.bytes()));
    chunk.set_last(splitter_->at_end());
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
  std::unique_ptr<formats::ByteStream> stream_;
  std::optional<csv::Splitter> splitter_;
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

Result<void> describe(const v1::FileSettings& settings, const Preparation& preparation,
                      v1::Input& input) {
  File file = TRY(open_input(input, preparation.blobs));
  const struct stat status = TRY(file.status());
  input.set_bytes(status.st_size);
  input.set_fingerprint(input.spooled() ? TRY(hash_content(file)) : stamp_of(status));
  const FileKind kind = TRY(kind_of(settings, input.name()));
  if (kind.format != v1::FileSettings::CSV && kind.format != v1::FileSettings::TSV)
    return Error::fatal("only CSV and TSV can be read");
  const v1::CsvSettings& options = settings.csv();
  const csv::Expectations expected{kind.delimiter,
                                   kind.usual_delimiter,
                                   !options.has_header() || options.header(),
                                   options.header_line(),
                                   {options.columns().begin(), options.columns().end()},
                                   preparation.needs.required};
  const csv::Layout layout =
      TRY(csv::find_layout(*TRY(formats::open_text(file, kind.wrapping)), expected));
  input.mutable_columns()->Assign(layout.columns.begin(), layout.columns.end());
  v1::CsvLayout& kept = *input.mutable_csv();
  kept.set_delimiter(layout.dialect.delimiter);
  kept.set_space_after_delimiter(layout.dialect.space_after_delimiter);
  kept.set_most_cells(static_cast<int32_t>(layout.most_cells));
  kept.set_offset(layout.offset);
  kept.set_line(layout.line);
  for (const std::string& title : layout.titles)
    preparation.notes.push_back(
        fmt::format("{}: skipped {} above the header", input.name(), cite(title)));
  return {};
}

class Connector final : public SourceConnector {
 public:
  Result<void> check(const config::ConnectionFile& file) const override {
    const v1::Connection& connection = file.connection;
    const v1::SourceSettings& source = connection.source();
    if (source.has_sql() || source.has_incremental() || source.limit() > 0 ||
        !source.entities().empty()) {
      return (file.place / "source")
          .error("sql, incremental, limit and entities are for a database source");
    }
    const config::Place place = file.place / "source" / "file";
    const v1::CsvSettings& options = connection.source().file().csv();
    const FileKind kind = TRY(check_settings(connection.source().file(), connection, place));
    if (kind.format != v1::FileSettings::CSV && kind.format != v1::FileSettings::TSV)
      return place.error("only CSV and TSV can be read");
    if (options.quote_all() || options.bom() || options.line_end() != v1::CsvSettings::LF)
      return (place / "csv").error("quote_all, line_end and bom are for a target");
    const bool headless = options.has_header() && !options.header();
    if (!headless && !options.columns().empty())
      return (place / "csv").error("`columns` needs `header: false`");
    if (headless && options.header_line() > 0)
      return (place / "csv").error("`header_line` contradicts `header: false`");
    return {};
  }

  Result<void> prepare(v1::Plan& plan, const Preparation& preparation) const override {
    const v1::FileSettings& settings = plan.connection().source().file();
    const std::string pattern = TRY(expand_dates(settings.path(), plan.connection(), plan.time()));
    if (!plan.payload().empty()) {
      v1::Input& input = *plan.add_inputs();
      input.set_name(plan.payload_name().empty() ? fs::path(pattern).filename().string()
                                                 : plan.payload_name());
      input.set_path(plan.payload());
      input.set_spooled(true);
      TRY_WITHIN(describe(settings, preparation, input), "{}", input.name());
      return {};
    }
    for (const std::string& path : TRY(find_files(plan, pattern))) {
      TRY(config::check_path(path));
      v1::Input& input = *plan.add_inputs();
      const bool is_inside = path.starts_with(plan.folder() + "/");
      input.set_name(path == kStandardStream
                         ? "standard input"
                         : path.substr(is_inside ? plan.folder().size() + 1 : 0));
      input.set_path(path);
      if (std::error_code ignored; path != kStandardStream && fs::is_directory(path, ignored))
        return Error::fatal("{} is a folder", path).hint("to read its files, add /*.csv");
      if (is_stream(path)) {
        if (preparation.blobs == nullptr)
          return Error::fatal("{} can be read only once", input.name());
        File file = TRY(path == kStandardStream ? File::duplicate(STDIN_FILENO, input.name())
                                                : File::open(path));
        input.set_spooled(true);
        input.set_path(fmt::format("{}/input-{}", preparation.blob_prefix, plan.inputs_size()));
        TRY(preparation.blobs->put(input.path(), file));
      }
      TRY_WITHIN(describe(settings, preparation, input), "{}", input.name());
    }
    return {};
  }

  Result<std::unique_ptr<Source>> open(const v1::Plan& plan, const v1::Position& from,
                                       blobs::Blobs& blobs) const override {
    const v1::Input& input = plan.inputs(from.input());
    auto source = std::make_unique<FileSource>(input, from, TRY(open_input(input, &blobs)));
    TRY(source->open(plan.connection().source().file()));
    return source;
  }
};

}  // namespace

const SourceConnector& source_connector() {
  static const Connector connector;
  return connector;
}

}  // namespace penstock::connectors::file
