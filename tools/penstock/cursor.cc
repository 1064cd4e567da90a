#include "penstock/client.h"

namespace penstock::cli {

Result<Exit> show_cursors(const Options& options) {
  v1::ListCursorsRequest request;
  request.set_connection(options.connection);
  return print_list(
      options, request, &v1::ListCursorsReply::cursors,
      {"connection", "source", "highest", "reads again from"}, 4, [](const auto& cursor) {
        return std::vector{cursor.connection(), cursor.source(), cursor.high(), cursor.low()};
      });
}

Result<Exit> reset_cursors(const Options& options) {
  v1::ResetCursorsRequest request;
  request.set_connection(options.connection);
  return perform<v1::Count>(options, request,
                            [](const auto& /*count*/) { return "The next run reads everything."; });
}

}  // namespace penstock::cli
