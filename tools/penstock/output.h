#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace google::protobuf {
class Timestamp;
}

// What the commands print. Text for people never carries a record's control characters.
namespace penstock::cli {

// Each prints a line; say() to standard error. False if nobody reads any more.
bool print(const std::string& line, FILE* to = stdout);
void say(const std::string& line);

std::string to_seconds(const google::protobuf::Timestamp& time);
// Such as "1 record" or "2 records".
std::string counted(int64_t count, const char* noun);

// The first `text_columns` are aligned left, and the others right.
std::string to_table(const std::vector<std::vector<std::string>>& rows, size_t text_columns);

}  // namespace penstock::cli
