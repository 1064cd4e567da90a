#pragma once

#include <memory>

#include "formats/format.h"

namespace penstock::formats {

// For rows as in record/packed.h.
std::unique_ptr<Decoder> make_packed_decoder(size_t columns);

}  // namespace penstock::formats
