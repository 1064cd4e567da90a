#include "api/methods.h"

#include <algorithm>
#include <array>

namespace penstock::api {
namespace {

using Kind = Error::Kind;

constexpr std::array kStatuses{Status{Kind::kFatal, "FAILED_PRECONDITION", 9, 500},
                               Status{Kind::kInvalid, "INVALID_ARGUMENT", 3, 400},
                               Status{Kind::kUnauthenticated, "UNAUTHENTICATED", 16, 401},
                               Status{Kind::kDenied, "PERMISSION_DENIED", 7, 403},
                               Status{Kind::kNotFound, "NOT_FOUND", 5, 404},
                               Status{Kind::kConflict, "ABORTED", 10, 409},
                               Status{Kind::kOverLimit, "RESOURCE_EXHAUSTED", 8, 429},
                               Status{Kind::kTransient, "UNAVAILABLE", 14, 503}};

const Status& find_status(auto wanted, auto member) {
  const auto* found = std::ranges::find(kStatuses, wanted, member);
  return found == kStatuses.end() ? kStatuses[0] : *found;
}

}  // namespace

const Method& method_of(const google::protobuf::Descriptor& request) {
  const auto& file = *request.file();
  for (int service = 0; service < file.service_count(); ++service) {
    for (int i = 0; i < file.service(service)->method_count(); ++i) {
      if (const Method* method = file.service(service)->method(i); method->input_type() == &request)
        return *method;
    }
  }
  check_failed("a method takes this request", __FILE__, __LINE__);
}

std::unique_ptr<Message> make_message(const google::protobuf::Descriptor& type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

std::string describe(const v1::Token& caller) {
  return caller.email().empty() ? caller.owner()
                                : fmt::format("{} <{}>", caller.owner(), caller.email());
}

const Status& status_of(const Error& error) { return find_status(error.kind(), &Status::kind); }

Error error_for_grpc(int code, std::string message) {
  return {find_status(code, &Status::grpc).kind, std::move(message)};
}

}  // namespace penstock::api
