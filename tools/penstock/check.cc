#include "base/identity.h"
#include "mapping/examples.h"
#include "penstock/commands.h"
#include "penstock/output.h"
#include "runtime/prepare.h"

namespace penstock::cli {
namespace {

// A source that cannot be read now may well be there when the connection runs.
Result<void> check_fields(const config::ConnectionFile& file, const mapping::Mapping& mapping) {
  runtime::Preparer preparer(file, mapping);
  v1::Plan plan;
  plan.set_time(now_millis());
  const auto checked = preparer.check(std::move(plan));
  for (const std::string& note : preparer.notes)
    say(fmt::format("warning: {}: {}", file.place.describe(), note));
  return checked ? Result<void>() : checked.error();
}

Result<Exit> check_file(const std::string& path) {
  const config::ConnectionFile file = TRY(config::load_connection(path));
  const mapping::Mapping mapping = TRY(runtime::check_connection(file));
  for (const std::string& warning : mapping.warnings) say("warning: " + warning);
  TRY(check_fields(file, mapping));
  const std::vector<Error> failed = mapping::run_examples(file.connection, mapping, file.place);
  for (const Error& error : failed) say("error: " + error.describe());
  const int tests = file.connection.tests_size();
  say(fmt::format(
      "{}: valid{}", path,
      tests == 0 ? "" : fmt::format("; {} of {} tests passed", tests - failed.size(), tests)));
  return failed.empty() ? Exit::kDone : Exit::kFailed;
}

}  // namespace

Result<Exit> check(const Options& options) {
  Exit worst = Exit::kDone;
  for (const std::string& path : options.files) {
    const Result<Exit> outcome = check_file(path);
    if (!outcome) say("error: " + outcome.error().describe());
    worst = std::max(worst, outcome ? *outcome : Exit::kInvalid);
  }
  return worst;
}

}  // namespace penstock::cli
