#include <unistd.h>

#include "penstock/client.h"
#include "runtime/accounts.h"

namespace penstock::cli {
namespace {

// Unlike the API's, it has numbers as numbers and the record as an object.
std::string failure_json(const v1::OpenFailure& failure) {
  return fmt::format(
      R"({{"run":{},"connection":{},"section":{},"row":{},"input":{},"line":{},"field":{},"reason":{},"written":{},"record":{}}})",
      json_string(failure.run()), json_string(failure.connection()), json_string(failure.section()),
      failure.row(), json_string(failure.input()), failure.line(), json_string(failure.field()),
      json_string(failure.reason()), failure.written(), failure.record());
}

}  // namespace

Result<Exit> list_failures(const Options& options) {
  const auto api = TRY(open_api(options));
  v1::ListFailuresRequest request;
  request.set_page_size(1000);
  if (!options.run.empty())
    request.set_run(TRY(api->ask<v1::Run>(about_run<v1::GetRunRequest>(options.run))).id());
  size_t shown = 0;
  TRY(api->each(request, &v1::ListFailuresReply::failures, [&](const v1::OpenFailure& failure) {
    const std::string line =
        options.json
            ? failure_json(failure)
            : printable(fmt::format("run {}: {}: {}\n  record: {}", failure.run(), failure.input(),
                                    runtime::describe_failure(failure), failure.record()));
    return print(line) && ++shown != options.limit;
  }));
  if (shown == 0 && !options.json) say("There are no failures.");
  return Exit::kDone;
}

Result<Exit> export_failures(const Options& options) {
  const auto api = TRY(open_api(options));
  const std::string run = TRY(api->ask<v1::Run>(about_run<v1::GetRunRequest>(options.run))).id();
  const bool to_file = !options.output.empty() && options.output != "-";
  // An earlier export may hold someone's corrections.
  File out = TRY(to_file ? File::open(options.output, O_WRONLY | O_CREAT | O_EXCL)
                         : File::duplicate(STDOUT_FILENO, "standard output"));
  int64_t count = 0;
  Result<void> written;
  const Result<void> called =
      api->call(about_run<v1::ExportFailuresRequest>(run), [&](const api::Message& reply) {
        const auto& piece = static_cast<const v1::ExportPiece&>(reply);
        count += piece.records();
        return static_cast<bool>(written = out.write(piece.text()));
      });
  TRY(Result(written ? called : written));
  say(fmt::format("Exported {}. Correct them, then: penstock rerun {} --failed --input {}",
                  counted(count, "record"), run, to_file ? options.output : "FILE"));
  return Exit::kDone;
}

Result<Exit> discard_failures(const Options& options) {
  auto request = about_run<v1::DiscardFailuresRequest>(options.run);
  if (options.row) request.set_row(*options.row);
  return perform<v1::Count>(options, request, [](const v1::Count& done) {
    return fmt::format("Discarded {}.", counted(done.count(), "failure"));
  });
}

}  // namespace penstock::cli
