#pragma once

#include <string_view>

#include "base/bytes.h"
#include "datetime/moment.h"

// ISO 8601 text, written and read as java.time does.
namespace penstock::datetime {

void append_date(ByteBuffer& out, Date date);
// Seconds are left out when they are zero, unless `always_seconds`.
void append_time(ByteBuffer& out, int64_t nano_of_day, bool always_seconds = false);
void append_date_time(ByteBuffer& out, DateTime local, bool always_seconds = false);
// Z, +05:30 or +05:30:15.
void append_offset(ByteBuffer& out, int seconds);
void append_duration(ByteBuffer& out, Seconds duration);
void append_period(ByteBuffer& out, Period period);

// Each read_ function takes its part from the front of `text`, and leaves the rest there.
std::optional<Date> read_date(std::string_view& text);
std::optional<int64_t> read_time(std::string_view& text);
// Z, or a sign and hours with optional minutes and seconds, with or without colons.
std::optional<int> read_offset(std::string_view& text);

// A date, optionally followed by T and a time, then an offset, then [zone].
std::optional<Moment> parse_moment(std::string_view text);
std::optional<Seconds> parse_duration(std::string_view text);
std::optional<Period> parse_period(std::string_view text);

}  // namespace penstock::datetime
