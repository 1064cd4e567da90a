#include <filesystem>
#include <set>

#include "base/names.h"
#include "penstock/commands.h"
#include "penstock/output.h"
#include "runtime/job.h"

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

}  // namespace

Result<Exit> init(const Options& options) {
  const std::string name = stem_of(options.file);
  const std::string path = options.output.empty() ? name + ".yaml" : options.output;
  const std::string sample =
      fs::absolute(options.file).lexically_normal().lexically_proximate(folder_of(path));
  const std::string head = fmt::format(
      "name: {}\nsource:\n  file: {{path: {}{}}}\n"
      "  # Every value is text unless it is declared:\n  # locale: en-GB\n  # fields:\n  #   - "
      "{{name: Amount, type: decimal}}\n"
      "target:\n  file: {{path: {}}}\n",
      yaml_scalar(name), yaml_scalar(sample),
      options.encoding.empty() ? "" : ", encoding: " + yaml_scalar(options.encoding),
      yaml_scalar("out/" + name + ".csv"));
  const config::ConnectionFile file = TRY(config::parse_connection(head, path));
  std::vector<std::string> notes;
  const v1::Plan plan =
      TRY(runtime::look_at_source(file, TRY(runtime::check_connection(file)), notes));
  for (const std::string& note : notes) say(note);

  const std::string yaml = head +
                           "sections:\n  - name: rows\n    # A field may also have a script, a "
                           "picklist, a date or a when.\n    fields:\n" +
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
