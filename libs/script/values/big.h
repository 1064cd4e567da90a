#pragma once

#include <gmpxx.h>

#include "script/values/decimal.h"

// The way between Values and GMP, for the few files that need wide arithmetic.
namespace penstock::script::decimal {

mpz_class digits_of(Value number);
Value store(Machine& m, const mpz_class& digits, int64_t scale = 0, Kind kind = Kind::kBigInteger);
// Fails if a result of that many bits would pass kMaxDigits, and charges for the work.
void expect_bits(Machine& m, double bits);

}  // namespace penstock::script::decimal
