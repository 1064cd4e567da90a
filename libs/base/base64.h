#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace penstock {

std::string base64_encode(std::string_view bytes);
// Padding is optional, and line breaks and the URL alphabet are accepted.
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace penstock
