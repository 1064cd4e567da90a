#include "script/library/library.h"
#include "script/regex/regex.h"
#include "script/values/collections.h"
#include "script/values/strings.h"

namespace penstock::script {

template <>
struct Binding<Regex&> : Takes<kinds(Kind::kText, Kind::kRegex)> {
  static Regex& from(Machine& m, Value value) { return Regex::get(m, value.text()); }
};

namespace {

using enum Kind;
using std::string_view;

int checked_group(int64_t group, int groups) {
  if (group < 0 || group > groups) fail("the regex has no group {}", group);
  return static_cast<int>(group);
}

// Reads what follows a $ in a replacement.
int read_group(const Regex& regex, string_view& rest) {
  if (const size_t end = rest.find('}'); rest.starts_with('{') && end != string_view::npos) {
    return regex.group_named(std::exchange(rest, rest.substr(end + 1)).substr(1, end - 1));
  }
  if (rest.empty() || !is_digit(rest[0]))
    fail("a $ in a replacement needs a group; write \\\\$ for a dollar sign");
  int group = 0;
  do {
    group = checked_group(group * 10 + rest[0] - '0', regex.groups());
    rest.remove_prefix(1);
  } while (!rest.empty() && is_digit(rest[0]) && group * 10 + rest[0] - '0' <= regex.groups());
  return group;
}

void append_replacement(TextBuilder& out, const Regex& regex, string_view text, string_view rest) {
  out.expect(rest.size());
  while (!rest.empty()) {
    if (consume(rest, "$")) {
      const auto bounds = regex.bounds().subspan(2L * read_group(regex, rest));
      if (bounds[0] != Regex::kUnmatched) out.append(text.substr(bounds[0], bounds[1] - bounds[0]));
      continue;
    }
    if (consume(rest, "\\") && rest.empty()) fail("a replacement cannot end in a backslash");
    out.out().push(rest[0]);
    rest.remove_prefix(1);
  }
}

// Deletes without a branch on each character, as in replaceAll('[^0-9]', '').
Value without_members(Machine& m, string_view text, const std::array<bool, 128>& members) {
  char* kept = m.arena.allocate(text.size());
  size_t size = 0;
  for (const char c : text) {
    kept[size] = c;
    size += members[c] ? 0 : 1;
  }
  return Value::of_text({kept, size}, true);
}

Value replace(Machine& m, Value text, Regex& regex, string_view replacement, bool all) {
  const string_view bytes = text.text();
  m.spend_on_bytes(bytes.size());
  if (const auto& members = regex.translation().members;
      members && all && replacement.empty() && text.ascii()) {
    return without_members(m, bytes, *members);
  }
  if (!regex.find(m, text, 0)) return text;
  TextBuilder result(m);
  size_t done = 0;
  do {
    m.spend(static_cast<int64_t>(1 + replacement.size() / 8));
    result.append(bytes.substr(done, regex.bounds()[0] - done));
    append_replacement(result, regex, bytes, replacement);
    done = regex.bounds()[1];
  } while (all && regex.find(m, text, regex.resume_at(bytes)));
  result.append(bytes.substr(done));
  return result.finish();
}

// Returns where the last part starts.
size_t split_by_matches(Machine& m, Value text, Regex& regex, int32_t limit, List& parts) {
  const string_view bytes = text.text();
  size_t done = 0;
  for (size_t from = 0;
       (limit <= 0 || parts.size() + 1 < static_cast<size_t>(limit)) && regex.find(m, text, from);
       from = regex.resume_at(bytes)) {
    if (regex.bounds()[1] == 0) continue;  // An empty match at the start makes no empty part.
    parts.push(m, part_of(text, bytes.substr(done, regex.bounds()[0] - done)));
    done = regex.bounds()[1];
  }
  return done;
}

Value split(Machine& m, Value text, Regex& regex, int32_t limit) {
  const string_view bytes = text.text();
  m.spend_on_bytes(bytes.size());
  List* parts = List::make(m, 8);
  size_t done = 0;
  if (const auto& literal = regex.translation().literal;
      literal && literal->size() == 1 && limit <= 0) {
    each_position(bytes, literal->front(), [&](size_t at) {
      parts->push(m, part_of(text, {bytes.data() + done, at - done}));
      done = at + 1;
    });
  } else {
    done = split_by_matches(m, text, regex, limit, *parts);
  }
  parts->push(m, part_of(text, bytes.substr(done)));
  while (limit == 0 && done > 0 && parts->size() > 0 && parts->items().back().text().empty()) {
    parts->truncate(parts->size() - 1);
  }
  return Value::pointing(kArray, parts);
}

// java.util.regex.Matcher. It keeps its own copy of the match, as other code may use the Regex.
struct Matcher {
  Value pattern;
  Value text;
  size_t* bounds = nullptr;  // Null unless the latest attempt matched.
  size_t resume_at = 0;

  Regex& regex(Machine& m) const { return Regex::get(m, pattern.text()); }

  bool keep(Machine& m, bool matched) {
    bounds = nullptr;
    if (!matched) return false;
    const auto found = regex(m).bounds();
    bounds = m.arena.allocate_array<size_t>(found.size());
    std::copy(found.begin(), found.end(), bounds);
    resume_at = regex(m).resume_at(text.text());
    return true;
  }
  size_t bound(Machine& m, int32_t group, int side) const {
    if (bounds == nullptr) fail("the matcher has no match; call find() or matches() first");
    return bounds[2 * checked_group(group, regex(m).groups()) + side];
  }
  Value group(Machine& m, int32_t number) const {
    const size_t start = bound(m, number, 0);
    return start == Regex::kUnmatched
               ? Value()
               : part_of(text, text.text().substr(start, bound(m, number, 1) - start));
  }
  int32_t index(Machine& m, int32_t number, int side) const {
    const size_t at = bound(m, number, side);
    if (at == Regex::kUnmatched || text.ascii()) return static_cast<int32_t>(at);
    m.spend_on_bytes(at);
    return count_units(text.text().substr(0, at));
  }
};

}  // namespace

template <>
struct Binding<Matcher&> : Takes<kinds(kMatcher)> {
  static Matcher& from(Machine& /*m*/, Value value) { return *value.pointer<Matcher>(); }
};

void add_regexes(Library& library) {
  library.add(".matches",
              [](Machine& m, string_view s, Regex& regex) { return regex.matches(m, s); });
  library.add(".replaceAll", [](Machine& m, Text s, Regex& regex, Text with) -> Text {
    return replace(m, s, regex, with.text(), true);
  });
  library.add(".replaceFirst", [](Machine& m, Text s, Regex& regex, Text with) -> Text {
    return replace(m, s, regex, with.text(), false);
  });
  library.add(".split",
              [](Machine& m, Text s, Regex& regex) -> Is<kArray> { return split(m, s, regex, 0); });
  library.add(".split", [](Machine& m, Text s, Regex& regex, int32_t limit) -> Is<kArray> {
    return split(m, s, regex, limit);
  });

  library.add(".pattern",
              [](Machine&, Is<kRegex> regex) -> Text { return Value::of_text(regex.text()); });
  library.add(".split", [](Machine& m, Is<kRegex> regex, Text s) -> Is<kArray> {
    return split(m, s, Regex::get(m, regex.text()), 0);
  });
  library.add_impure(".matcher", [](Machine& m, Is<kRegex> regex, Text s) -> Is<kMatcher> {
    return Value::pointing(kMatcher, m.arena.make(Matcher{regex, s}));
  });
  library.add(".find", [](Machine& m, Matcher& self) {
    const size_t from = self.resume_at;
    const bool found = self.keep(m, self.regex(m).find(m, self.text, from));
    m.spend_on_bytes(std::max<size_t>(found ? self.resume_at : self.text.extra(), from) - from);
    return found;
  });
  library.add(".matches", [](Machine& m, Matcher& self) {
    return self.keep(m, self.regex(m).matches(m, self.text.text()));
  });
  library.add(".lookingAt", [](Machine& m, Matcher& self) {
    return self.keep(m, self.regex(m).starts(m, self.text.text()));
  });
  library.add(".groupCount", [](Machine& m, Matcher& self) { return self.regex(m).groups(); });
  library.add(".group", [](Machine& m, Matcher& self) { return self.group(m, 0); });
  library.add(".group",
              [](Machine& m, Matcher& self, int32_t group) { return self.group(m, group); });
  library.add(".group", [](Machine& m, Matcher& self, string_view name) {
    return self.group(m, self.regex(m).group_named(name));
  });
  for (const int side : {0, 1}) {
    const char* name = side == 0 ? ".start" : ".end";
    library.add(name, [side](Machine& m, Matcher& self) { return self.index(m, 0, side); });
    library.add(name, [side](Machine& m, Matcher& self, int32_t group) {
      return self.index(m, group, side);
    });
  }
  for (const bool all : {true, false}) {
    library.add(all ? ".replaceAll" : ".replaceFirst",
                [all](Machine& m, Matcher& self, Text with) -> Text {
                  return replace(m, self.text, self.regex(m), with.text(), all);
                });
  }
}

}  // namespace penstock::script
