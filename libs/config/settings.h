#pragma once

#include <functional>

#include "config/place.h"
#include "penstock/v1/connection.pb.h"

// Rules for systems and connections, whether they come from a file or through the API.
namespace penstock::config {

// Calls `visit` with the message and each one within it.
Result<void> each_part(
    google::protobuf::Message& settings, const Place& place,
    const std::function<Result<void>(google::protobuf::Message&, const Place&)>& visit);

// Refuses what no file could have said, such as a negative number.
Result<void> check_like_file(google::protobuf::Message& settings, const Place& place);
Result<void> check_system(const v1::System& system, const Place& place);
void fill_defaults(v1::Connection& connection);
// With the one that `group` makes.
std::vector<v1::Entity> entities_of(const v1::SourceSettings& source);
std::vector<std::string> systems_used_by(const v1::Connection& connection);

}  // namespace penstock::config
