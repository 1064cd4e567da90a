#pragma once

#include "base/identity.h"
#include "base/testing.h"

namespace penstock::testing {

// Where the server is that a suite needs. Without one, the suite fails.
inline std::string server_named_by(const char* variable) {
  const char* address = std::getenv(variable);
  if (address == nullptr) throw std::runtime_error(std::string(variable) + " is not set");
  return address;
}

}  // namespace penstock::testing
