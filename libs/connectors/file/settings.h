#pragma once

#include "connectors/connector.h"

// What a file's settings and name say, for sources and targets alike.
namespace penstock::connectors::file {

constexpr std::string_view kStandardStream = "-";

// A standard stream, a pipe or a device. It can be neither read twice nor replaced.
bool is_stream(const std::string& path);

struct FileKind {
  v1::FileSettings::Format format;
  formats::Wrapping wrapping;
  std::optional<char> delimiter;  // If the settings give one.
  char usual_delimiter;

  bool is_json() const {
    return format == v1::FileSettings::JSON || format == v1::FileSettings::JSONL;
  }
};
Result<FileKind> kind_of(const v1::FileSettings& settings, std::string path);

// For a message too, with its sample as the path.
v1::FileSettings file_settings_of(const v1::SourceSettings& source);

// Replaces each %d{…} by the time, in the connection's zone.
Result<std::string> expand_dates(std::string_view path, const v1::Connection& connection,
                                 int64_t millis);

Result<FileKind> check_settings(const v1::FileSettings& settings, const v1::Connection& connection,
                                const config::Place& place);

}  // namespace penstock::connectors::file
