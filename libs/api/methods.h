#pragma once

#include <functional>
#include <map>

#include "base/result.h"
#include "penstock/v1/api.pb.h"

// The API as the protos describe it. Each method has a request type of its own, which names it.
namespace penstock::api {

using google::protobuf::Message;
using Method = google::protobuf::MethodDescriptor;

struct Call {
  v1::Token caller;
  // A method that waits asks this about ten times a second.
  std::function<bool()> is_cancelled;
};

// Takes a reply. False if nobody wants more.
using Emit = std::function<bool(const Message&)>;

const Method& method_of(const google::protobuf::Descriptor& request);
inline const v1::Route& route_of(const Method& method) {
  return method.options().GetExtension(v1::route);
}
std::unique_ptr<Message> make_message(const google::protobuf::Descriptor& type);
// Who the caller is, for people.
std::string describe(const v1::Token& caller);

// How an outcome is told over the wire.
struct Status {
  Error::Kind kind;
  const char* name;
  int grpc;
  int http;
};
const Status& status_of(const Error& error);
Error error_for_grpc(int code, std::string message);

// The methods that a process serves. Any thread may call it once they have been added.
class Methods {
 public:
  using Handler = std::function<Result<void>(const Message&, const Call&, const Emit&)>;

  // For each request, the owner has `answer(request)`, `answer(request, call)` or, for a stream,
  // `answer(request, call, emit)`. It must outlive the calls.
  template <class... Requests>
  void add(auto& owner) {
    (add_one<Requests>(owner), ...);
  }
  const std::map<const Method*, Handler>& all() const { return handlers_; }

 private:
  template <class Request>
  void add_one(auto& owner) {
    handlers_[&method_of(*Request::descriptor())] =
        [&owner](const Message& message, const Call& call, const Emit& emit) -> Result<void> {
      const auto& request = static_cast<const Request&>(message);
      if constexpr (requires { owner.answer(request, call, emit); }) {
        return owner.answer(request, call, emit);
      } else if constexpr (requires { owner.answer(request, call); }) {
        emit(TRY(owner.answer(request, call)));
      } else {
        emit(TRY(owner.answer(request)));
      }
      return {};
    };
  }

  std::map<const Method*, Handler> handlers_;
};

}  // namespace penstock::api
