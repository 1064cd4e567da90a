#pragma once

#include <unicode/uniset.h>

#include <string>
#include <string_view>

// The sets of characters behind Java's regex classes.
namespace penstock::script {

using CharacterSet = icu::UnicodeSet;

// The set of \p{name}; fails if there is none. Without `unicode`, POSIX names mean ASCII.
CharacterSet property_set(std::string_view name, bool unicode);
// The set of \d, \s, \w, \h or \v.
CharacterSet shorthand_set(char letter, bool unicode);
void add_other_case(CharacterSet& set, bool unicode);

// One PCRE2 atom that matches a member.
std::string to_pcre(CharacterSet set);

}  // namespace penstock::script
