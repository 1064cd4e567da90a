#include <filesystem>
#include <set>

#include "base/identity.h"
#include "base/names.h"
#include "config/yaml_writer.h"
#include "penstock/commands.h"
#include "penstock/discover.h"
#include "penstock/output.h"
#include "runtime/prepare.h"

namespace penstock::cli {
namespace {

namespace fs = std::filesystem;
using config::yaml_scalar;

std::string stem_of(const std::string& path) {
  std::string name = fs::path(path).filename();
  formats::take_compression(name);
  return fs::path(name).stem();
}

std::string field_lines(const v1::Input& input) {
  const NameIndex index({input.columns().begin(), input.columns().end()});
  std::string lines;
  for (int i = 0; i < input.columns_size(); ++i) {
    const std::string name = yaml_scalar(input.columns(i));
    const bool usable = !input.columns(i).empty() && index.find(input.columns(i)).size() == 1;
    lines += usable ? fmt::format("      - {{to: {0}, from: {0}}}\n", name)
                    : fmt::format("      # Column {}, {}, needs a name of its own.\n", i + 1, name);
  }
  return lines;
}

std::string seen_from(const std::string& yaml_path, const std::string& path) {
  return fs::absolute(path).lexically_normal().lexically_proximate(folder_of(yaml_path));
}

// A URL given as plain text may hold a password, so it is not copied.
std::string system_document(const v1::System& system, const std::string& folder,
                            const std::string& yaml_path) {
  const v1::Secret& url = (system.has_postgres() ? system.postgres()
                           : system.has_mysql()  ? system.mysql()
                                                 : system.odbc())
                              .url();
  const auto moved = [&](const std::string& path) {
    return yaml_scalar(seen_from(yaml_path, resolve_path(folder, path)));
  };
  const std::string settings =
      system.has_sqlite() ? "path: " + moved(system.sqlite().path())
      : url.has_file()    ? fmt::format("url: {{file: {}}}", moved(url.file()))
                          : fmt::format("url: {{env: {}}}",
                                     url.has_env() ? yaml_scalar(url.env()) : "DATABASE_URL");
  if (url.has_given_at()) say("Set DATABASE_URL to the system's URL, which was not copied.");
  return fmt::format("kind: System\nname: {}\n{}: {{{}}}\n---\n", yaml_scalar(system.name()),
                     v1::System::descriptor()->FindFieldByNumber(system.type_case())->name(),
                     settings);
}

}  // namespace

Result<Exit> init(const Options& options) {
  const std::string name =
      options.table.empty() ? stem_of(options.file) : replace_all(options.table, "/", "-");
  const std::string path = options.output.empty() ? name + ".yaml" : options.output;
  const config::ConnectionFile systems =
      options.table.empty() ? config::ConnectionFile() : TRY(config::load_systems(options.file));
  const v1::System system =
      options.table.empty() ? v1::System() : TRY(choose_system(systems, options.system));
  const std::string source =
      options.table.empty()
          ? fmt::format(
                "file: {{path: {}{}}}", yaml_scalar(seen_from(path, options.file)),
                options.encoding.empty() ? "" : ", encoding: " + yaml_scalar(options.encoding))
          : fmt::format("system: {}\n  sql: {{table: {}}}", yaml_scalar(system.name()),
                        yaml_scalar(options.table));
  const std::string head = fmt::format(
      "name: {}\nsource:\n  {}\n"
      "  # Scripts see every value as text unless it is declared:\n  # locale: en-GB\n  # "
      "fields:\n  #   - {{name: Amount, type: decimal}}\n"
      "target:\n  file: {{path: {}}}\n",
      yaml_scalar(name), source, yaml_scalar("out/" + name + ".csv"));
  config::ConnectionFile file = TRY(config::parse_connection(head, path));
  if (!options.table.empty()) {
    file.systems = {system};
    file.folder = systems.folder;
  }
  const mapping::Mapping mapping = TRY(runtime::check_connection(file));
  runtime::Preparer preparer(file, mapping);
  v1::Plan plan;
  plan.set_time(now_millis());
  TRY(preparer.locate(plan));
  for (const std::string& note : preparer.notes) say(note);

  const std::string yaml =
      (options.table.empty() ? "" : system_document(system, systems.folder, path)) + head +
      "sections:\n  - name: rows\n    # A field may also have a script, a picklist, a date or a "
      "when.\n    fields:\n" +
      field_lines(plan.inputs(0));
  if (path == "-") {
    print(yaml.substr(0, yaml.size() - 1));
    return Exit::kDone;
  }
  auto created = File::open(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!created) return created.error().hint("--output names another file");
  TRY(created->write(yaml));
  say(fmt::format("Wrote {0}. Edit it, then: penstock run {0}", path));
  return Exit::kDone;
}

}  // namespace penstock::cli
