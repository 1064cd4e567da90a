#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace penstock::connectors {

// scheme://user:password@host:port/database?name=value
struct MysqlUrl {
  // The error never repeats the text.
  static Result<MysqlUrl> parse(std::string_view text);

  std::string user;
  std::string password;
  std::string host;
  uint16_t port = 3306;
  std::string database;
  std::map<std::string, std::string> options;
};

}  // namespace penstock::connectors
