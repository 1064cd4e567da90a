#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/text.h"
#include "config/confinement.h"
#include "connectors/file/encoding.h"
#include "connectors/file/file.h"
#include "connectors/file/settings.h"
#include "connectors/file/staged_file.h"
#include "formats/xlsx/xlsx.h"

namespace penstock::connectors::file {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSection = "{section}";

// NAME.MARK.EXT
std::string sibling_of(const std::string& path, const std::string& mark) {
  std::string plain = path;
  formats::take_compression(plain);
  const size_t end = plain.size() - fs::path(plain).extension().string().size();
  return path.substr(0, end) + "." + mark + path.substr(end);
}

std::string staged_path(const v1::Plan& plan, int section, int epoch) {
  return fmt::format("{}/.penstock-{}-{}-{}.part",
                     folder_of(follow_links(plan.outputs(section).path())), plan.run(), section,
                     epoch);
}

bool is_workbook(const v1::Plan& plan, int section) {
  const auto kind = kind_of(plan.connection().target().file(), plan.outputs(section).path());
  return kind && kind->format == v1::FileSettings::XLSX;
}

// A workbook is made from the staged rows, in a file of its own.
std::string finished_path(const v1::Plan& plan, int section, int epoch) {
  return staged_path(plan, section, epoch) + (is_workbook(plan, section) ? ".xlsx" : "");
}

// Each epoch stages files of its own, so one that was only frozen cannot spoil another's.
class FileTarget final : public Target {
 public:
  FileTarget(const v1::Plan& plan, int epoch) : plan_(plan), epoch_(epoch) {}

  Result<v1::Checkpoint> open(const v1::Checkpoint& stored) override {
    if (stored.complete() && can_publish(stored)) {
      // Only the renaming may be left.
      epoch_ = stored.epoch();
      destinations_.assign(stored.destinations().begin(), stored.destinations().end());
      return stored;
    }
    const bool resumes = !stored.complete() && can_resume(stored);
    for (int section = 0; section < plan_.outputs_size(); ++section) {
      outputs_.push_back(TRY(stage(section)));
      Output& output = outputs_.back();
      if (resumes) {
        TRY(copy_start(staged_path(plan_, section, stored.epoch()), stored.staged_bytes(section),
                       output.staged));
        output.has_rows = stored.counters(section).inserted() > 0;
      } else {
        TRY(output.staged.append(output.frame.head));
      }
    }
    return resumes ? stored : v1::Checkpoint();
  }

  Result<void> write(v1::Batch& batch) override {
    for (int section = 0; section < batch.sections_size(); ++section) {
      v1::SectionRows& rows = *batch.mutable_sections(section);
      Output& output = outputs_[section];
      if (rows.count() == 0) continue;
      if (std::exchange(output.has_rows, true)) TRY(output.staged.append(output.frame.joint));
      TRY(output.staged.append(rows.data()));
      rows.mutable_counters()->set_inserted(rows.count());
    }
    return {};
  }

  // A file that lacks a system's rows never replaces one that may have them.
  Result<void> finish(v1::Batch& batch, bool read_everything) override {
    for (int section = 0; section < plan_.outputs_size(); ++section) {
      Output& output = outputs_[section];
      std::string& path = destinations_.emplace_back(plan_.outputs(section).path());
      TRY(output.staged.append(output.frame.tail));
      if (output.workbook) TRY_WITHIN(make_workbook(section), "{}", path);
      if (std::error_code ignored;
          read_everything || output.is_stream || !fs::exists(path, ignored))
        continue;
      path = sibling_of(follow_links(path), "partial-" + plan_.run());
      batch.add_log()->set_level(v1::LogEntry::WARNING);
      batch.mutable_log()->rbegin()->set_message(fmt::format(
          "as a system was passed over, the old file is kept, and the rows are in {}", path));
    }
    return {};
  }

  Result<void> commit(v1::Checkpoint& checkpoint) override {
    checkpoint.set_epoch(epoch_);
    checkpoint.clear_staged_bytes();
    checkpoint.mutable_destinations()->Assign(destinations_.begin(), destinations_.end());
    for (Output& output : outputs_) {
      TRY(output.staged.flush(!output.is_stream));
      checkpoint.add_staged_bytes(output.staged.size());
    }
    return {};
  }

  Result<void> publish() override {
    for (int section = 0; section < plan_.outputs_size(); ++section) {
      const std::string& path = destinations_[section];
      if (!outputs_.empty() && outputs_[section].is_stream) {
        TRY(send(outputs_[section].workbook ? *outputs_[section].workbook
                                            : outputs_[section].staged.file(),
                 path));
        continue;
      }
      const std::string finished = finished_path(plan_, section, epoch_);
      const Result<void> renamed = rename_durably(finished, follow_links(path));
      // The epoch that made the file may have published it.
      if (!renamed && (!outputs_.empty() || exists(finished))) return renamed.error();
    }
    return {};
  }

 private:
  struct Output {
    StagedFile staged;
    formats::Encoder::Frame frame;
    bool is_stream;
    std::optional<File> workbook;
    bool has_rows = false;
  };

  static bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

  bool can_publish(const v1::Checkpoint& stored) const {
    for (int section = 0; const std::string& path : stored.destinations()) {
      if (is_stream(path) ||
          (!exists(finished_path(plan_, section++, stored.epoch())) && !exists(path)))
        return false;
    }
    return !stored.destinations().empty();
  }

  Result<void> make_workbook(int section) {
    Output& output = outputs_[section];
    TRY(output.staged.flush(false));
    TRY(output.staged.file().seek(0));
    TRY(formats::xlsx::write_workbook(output.staged.file(), plan_.outputs(section).columns_size(),
                                      plan_.connection().target().file().xlsx().sheet(),
                                      *output.workbook));
    return output.workbook->sync();
  }

  bool can_resume(const v1::Checkpoint& stored) const {
    for (int section = 0; section < stored.staged_bytes_size(); ++section) {
      std::error_code error;
      const auto size =
          static_cast<int64_t>(fs::file_size(staged_path(plan_, section, stored.epoch()), error));
      if (error || size < stored.staged_bytes(section)) return false;
    }
    return stored.staged_bytes_size() > 0;
  }

  Result<File> create(int section, const std::string& staged) const {
    const std::string& path = plan_.outputs(section).path();
    TRY(config::check_path(path));
    if (is_stream(path)) return File::temporary();
    struct stat old{};
    const bool replaces = stat(path.c_str(), &old) == 0;
    if (replaces && access(path.c_str(), W_OK) != 0) return Error::system("replace", path);
    TRY(make_folders(folder_of(follow_links(path))));
    File file = TRY_WITHIN(File::open(staged, O_RDWR | O_CREAT | O_EXCL, replaces ? 0600 : 0666),
                           "{}", path);
    file.show_as(path);
    if (replaces) {
      // Rights that were given to one group must not pass to another.
      const bool same_group = fchown(file.descriptor(), old.st_uid, old.st_gid) == 0 ||
                              fchown(file.descriptor(), -1, old.st_gid) == 0;
      fchmod(file.descriptor(), old.st_mode & (same_group ? 0777 : 0707));
    }
    return file;
  }

  Result<Output> stage(int section) const {
    const v1::FileSettings& settings = plan_.connection().target().file();
    const Encoding encoding = TRY(encoding_of(plan_, section));
    formats::Encoder::Frame frame = encoding.encoder->frame();
    if (settings.csv().bom() || needs_byte_order(settings.encoding()))
      frame.head.insert(0, "\uFEFF");
    for (std::string* part : {&frame.head, &frame.joint, &frame.tail}) {
      if (part == &frame.head || !part->empty())
        *part = TRY_WITHIN(formats::wrap(*part, encoding.wrapping), "the header");
    }
    Output output{StagedFile(TRY(create(section, staged_path(plan_, section, epoch_)))),
                  std::move(frame), is_stream(plan_.outputs(section).path())};
    if (is_workbook(plan_, section))
      output.workbook = TRY(create(section, finished_path(plan_, section, epoch_)));
    return output;
  }

  static Result<void> copy_start(const std::string& path, int64_t bytes, StagedFile& to) {
    auto opened = File::open(path);
    if (!opened)
      return opened.error().as(Error::Kind::kTransient);  // The next epoch starts afresh.
    File from = opened.take();
    std::string block(1 << 20, '\0');
    while (const size_t got =
               TRY(from.read(block.data(), std::min<size_t>(block.size(), bytes - to.size()))))
      TRY(to.append({block.data(), got}));
    return {};
  }

  static Result<void> send(File& staged, const std::string& path) {
    File stream = TRY(path == kStandardStream ? File::duplicate(STDOUT_FILENO, "standard output")
                                              : File::open(path, O_WRONLY));
    TRY(staged.seek(0));
    TRY(stream.copy_from(staged));
    return {};
  }

  const v1::Plan& plan_;
  int epoch_;
  std::vector<Output> outputs_;  // None if an earlier epoch has made them all.
  std::vector<std::string> destinations_;
};

Result<void> refuse_database_settings(const v1::Connection& connection, const config::Place& root) {
  if (connection.parallel() > 1)
    return (root / "parallel")
        .error("`parallel` is for a database target; a file already gets every core");
  if (connection.target().create_tables() || connection.target().has_checkpoint_table())
    return (root / "target").error("create_tables and checkpoint_table are for a database target");
  for (int i = 0; const v1::Section& section : connection.sections()) {
    const config::Place place = (root / "sections")[i++];
    const auto has_result = [](const v1::FieldMapping& field) { return !field.result().empty(); };
    if (!section.key().empty() || section.action() > v1::Section::INSERT ||
        !section.blank_key().empty() || section.has_missing() ||
        !section.replace_within().empty() || std::ranges::any_of(section.fields(), has_result)) {
      return place.error(
          "key, action, blank_key, missing, replace_within and result are for a database target");
    }
  }
  return {};
}

class Connector final : public TargetConnector {
 public:
  Result<void> check(const config::ConnectionFile& file) const override {
    const v1::Connection& connection = file.connection;
    const config::Place& root = file.place;
    TRY(refuse_database_settings(connection, root));
    const config::Place place = root / "target" / "file";
    const v1::FileSettings& settings = connection.target().file();
    const FileKind kind = TRY(check_settings(settings, connection, place));
    if (settings.has_json() || !settings.xml().rows().empty() ||
        !settings.xml().namespaces().empty())
      return place.error("json, xml.rows and xml.namespaces are for a source");
    if (kind.format == v1::FileSettings::XLSX && settings.has_csv())
      return (place / "csv").error("`csv` does not apply to a workbook that is written");
    if (settings.csv().header_line() > 0 || !settings.csv().columns().empty())
      return (place / "csv").error("header_line and columns are for a source");
    if (settings.csv().bom() && !settings.encoding().empty() &&
        !ascii_lower(settings.encoding()).starts_with("utf")) {
      return (place / "csv").error("{} has no byte-order mark", settings.encoding());
    }
    const bool names_section = settings.path().find(kSection) != std::string::npos;
    if (connection.sections_size() > 1 && !names_section)
      return (place / "path")
          .error("several sections cannot share one file")
          .hint("put {section} in the path, in quotes");
    for (int i = 0; names_section && i < connection.sections_size(); ++i) {
      const std::string& name = connection.sections(i).name();
      if (name.find('/') != std::string::npos || name == "..")
        return (root / "sections")[i].error("{} cannot be part of a file's name", cite(name));
    }
    return {};
  }

  Result<void> locate(v1::Plan& plan, const Preparation& /*preparation*/) const override {
    plan.set_target_identity("file " +
                             resolve_path(plan.folder(), plan.connection().target().file().path()));
    const std::string path =
        TRY(expand_dates(plan.connection().target().file().path(), plan.connection(), plan.time()));
    std::set<std::string> files;
    for (v1::Output& output : *plan.mutable_outputs()) {
      output.set_path(
          path == kStandardStream
              ? path
              : resolve_path(plan.folder(), replace_all(path, kSection, output.section())));
      TRY(config::check_path(output.path()));
      if (std::error_code ignored;
          path != kStandardStream &&
          (path.ends_with('/') || fs::is_directory(output.path(), ignored))) {
        return Error::fatal("the target {} is a folder", output.path());
      }
      if (is_stream(output.path())) continue;
      if (plan.only_failures()) output.set_path(sibling_of(output.path(), "rerun-" + plan.run()));
      std::error_code error;
      const std::string real = fs::weakly_canonical(follow_links(output.path()), error);
      if (error) return Error::fatal("cannot write {}: {}", output.path(), error.message());
      if (!files.insert(real).second)
        return Error::fatal("two sections would both write the file {}", real);
    }
    return {};
  }

  Result<Encoding> encoding(const v1::Plan& plan, int section) const override {
    return encoding_of(plan, section);
  }
  Result<std::unique_ptr<Target>> open(const v1::Plan& plan, int epoch, uint64_t /*owner*/,
                                       delivery::Watchlist& /*watchlist*/) const override {
    return std::make_unique<FileTarget>(plan, epoch);
  }
  bool stages() const override { return true; }

  void discard(const v1::Plan& plan, int epoch) const override {
    for (; epoch > 0; --epoch) {
      for (int section = 0; section < plan.outputs_size(); ++section) {
        unlink(staged_path(plan, section, epoch).c_str());
        if (is_workbook(plan, section)) unlink(finished_path(plan, section, epoch).c_str());
      }
    }
  }
};

}  // namespace

const TargetConnector& target_connector() {
  static const Connector connector;
  return connector;
}

}  // namespace penstock::connectors::file
