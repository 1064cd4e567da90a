#pragma once

#include "api/channel.h"
#include "config/json.h"
#include "penstock/commands.h"
#include "penstock/output.h"

// How commands reach the API.
namespace penstock::cli {

// The server's, or else that of the state folder, which must exist unless the command `creates`.
Result<std::unique_ptr<api::Channel>> open_api(const Options& options, bool creates = false);
Result<void> check_state_exists(const Options& options);
// Lets connections use the state folder's secrets, which is opened only if one does.
void use_secrets_of(const server::Settings& settings);

template <class Request>
Request about_run(const std::string& run) {
  Request request;
  request.set_run(run);
  return request;
}

// Prints a list as JSON lines, or as a table with the cells that `cells_of` gives.
template <class Request, class Reply, class Item>
Result<Exit> print_list(const Options& options, Request request,
                        const google::protobuf::RepeatedPtrField<Item>& (Reply::*items)() const,
                        const std::vector<std::string>& heads, size_t text_columns,
                        const auto& cells_of) {
  std::vector<std::vector<std::string>> rows{heads};
  size_t count = 0;
  request.set_page_size(static_cast<int>(std::min<size_t>(options.limit, 1000)));
  TRY(TRY(open_api(options))->each(request, items, [&](const Item& item) {
    if (!options.json) rows.push_back(cells_of(item));
    return (!options.json || print(config::to_json(item))) && ++count != options.limit;
  }));
  if (!options.json) print(to_table(rows, text_columns));
  return Exit::kDone;
}

// Makes one call, and prints its reply as JSON or says what `words` makes of it.
template <class Reply>
Result<Exit> perform(const Options& options, const api::Message& request, const auto& words) {
  const Reply reply = TRY(TRY(open_api(options))->ask<Reply>(request));
  if (options.json) print(config::to_json(reply));
  say(words(reply));
  return Exit::kDone;
}

}  // namespace penstock::cli
