#include "penstock/commands.h"
#include "penstock/engine.h"
#include "penstock/output.h"

namespace penstock::cli {

Result<Exit> show_cursors(const Options& options) {
  std::vector<std::vector<std::string>> rows{
      {"connection", "source", "highest", "reads again from"}};
  TRY(TRY(Engine::open_existing(options.state))
          ->api()
          .cursors()
          .each(options.connection, [&](const v1::Cursor& cursor) -> Result<bool> {
            rows.push_back({cursor.connection(), cursor.source(), cursor.high(), cursor.low()});
            return !options.json ||
                   print(fmt::format(R"({{"connection":{},"source":{},"high":{},"low":{}}})",
                                     json_string(cursor.connection()), json_string(cursor.source()),
                                     cursor.has_high() ? json_string(cursor.high()) : "null",
                                     cursor.has_low() ? json_string(cursor.low()) : "null"));
          }));
  if (!options.json) print(to_table(rows, 4));
  return Exit::kDone;
}

Result<Exit> reset_cursors(const Options& options) {
  if (TRY(TRY(Engine::open_existing(options.state))->api().reset_cursors(options.connection)) ==
      0) {
    return Error::invalid("the connection {} has no cursor", cite(options.connection))
        .hint("`penstock cursor show` lists them");
  }
  say("The next run reads everything.");
  return Exit::kDone;
}

}  // namespace penstock::cli
