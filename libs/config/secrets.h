#pragma once

#include "base/result.h"
#include "penstock/v1/connection.pb.h"

namespace penstock::config {

// Keeps a secret that a file gives as plain text in this process alone, and returns a reference.
v1::Secret keep_secret(const std::string& given_at, std::string value);

// `folder` is where a relative file's path starts.
Result<std::string> reveal(const v1::Secret& secret, const std::string& folder);

Result<std::string> environment_variable(const std::string& name);

}  // namespace penstock::config
