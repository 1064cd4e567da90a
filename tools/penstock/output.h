#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace google::protobuf {
class Message;
}

// What the commands print. Text for people never carries a record's control characters.
namespace penstock::cli {

// Each prints a line; say() to standard error. False if nobody reads any more.
bool print(const std::string& line, FILE* to = stdout);
void say(const std::string& line);

// On one line, with every field.
std::string to_json(const google::protobuf::Message& message);

// The first `text_columns` are aligned left, and the others right.
std::string to_table(const std::vector<std::vector<std::string>>& rows, size_t text_columns);

}  // namespace penstock::cli
