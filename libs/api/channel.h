#pragma once

#include "api/methods.h"
#include "net/stream.h"

namespace penstock::api {

// The client's end of the API, in this process or another.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual Result<void> call(const Message& request, const Emit& emit) = 0;

  template <class Reply>
  Result<Reply> ask(const Message& request) {
    Reply reply;
    TRY(call(request, [&](const Message& given) {
      reply.CopyFrom(given);
      return true;
    }));
    return reply;
  }

  // Calls `visit` with each item of a list, page after page, while it returns true.
  template <class Request, class Reply, class Item>
  Result<void> each(Request request,
                    const google::protobuf::RepeatedPtrField<Item>& (Reply::*items)() const,
                    const auto& visit) {
    do {
      const Reply page = TRY(ask<Reply>(request));
      for (const Item& item : (page.*items)()) {
        if (!visit(item)) return {};
      }
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return {};
  }
};

struct Remote {
  std::string address;
  std::string token;
  net::TlsFiles tls;
  bool allows_plaintext = false;
};
// With TLS if any of its files is given, or the address is on another machine.
Result<std::unique_ptr<Channel>> open_grpc_channel(const Remote& remote);

}  // namespace penstock::api
