#pragma once

#include <functional>

#include "base/result.h"
#include "penstock/v1/connection.pb.h"

namespace penstock::config {

// Keeps a secret that a file gives as plain text in this process alone, and returns a reference.
v1::Secret keep_secret(const std::string& given_at, std::string value);

// Says how to get a stored secret by its name. Call it before any thread needs one.
void use_stored_secrets(std::function<Result<std::string>(const std::string&)> find);

// `folder` is where a relative file's path starts.
Result<std::string> reveal(const v1::Secret& secret, const std::string& folder);

// Calls `visit` with each secret in a system or a connection, and its path there.
Result<void> each_secret(
    google::protobuf::Message& settings,
    const std::function<Result<void>(v1::Secret&, const std::string& path)>& visit);

Result<std::string> environment_variable(const std::string& name);

}  // namespace penstock::config
