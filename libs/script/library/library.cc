#include "script/library/library.h"

#include <algorithm>

#include "base/names.h"
#include "script/eval/operators.h"
#include "script/values/objects.h"
#include "script/values/times.h"

namespace penstock::script {
namespace {

const Library& library() {
  static const Library all = [] {
    Library library;
    for (const auto add :
         {add_texts, add_regexes, add_format, add_numbers, add_math, add_big_numbers,
          add_collections, add_dates, add_date_arithmetic, add_durations, add_zones, add_date_texts,
          add_joda, add_crypto, add_context, add_objects}) {
      add(library);
    }
    return library;
  }();
  return all;
}

// The class that best stands for a set of kinds.
std::string_view name_of(Kinds set) {
  if (set == kAnything) return "Object";
  if (set != kinds(Kind::kNull)) set &= ~kinds(Kind::kNull);
  if ((set & ~kNumbers) == 0) return class_name(static_cast<Kind>(std::bit_width(set) - 1));
  if ((set & kinds(Kind::kText)) != 0) return "String";
  if (std::has_single_bit(set)) return class_name(static_cast<Kind>(std::countr_zero(set)));
  return (set & kCollections) != 0 ? "Collection" : (set & kTemporals) != 0 ? "Temporal" : "Object";
}

std::string signature(std::span<const Kinds> parameters) {
  std::string text;
  for (const Kinds set : parameters)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", name_of(set));
  return "(" + text + ")";
}

}  // namespace

Method& Library::insert(std::string name, const Method& method) {
  by_name_[std::move(name)].push_back(&methods_.emplace_back(method));
  return methods_.back();
}

void Library::alias(const std::string& other, const std::string& name) {
  for (const Method* method : by_name_.at(name)) by_name_[other].push_back(method);
}

const Overloads& find_overloads(std::string_view name) {
  static const Overloads none;
  const auto found = library().by_name().find(name);
  return found == library().by_name().end() ? none : found->second;
}

std::vector<std::string> known_names(std::string_view prefix, Kinds first) {
  std::vector<std::string> names;
  const auto fits = [&](const Method* method) {
    return method->arity == 0 || (method->parameters[0] & first) != 0;
  };
  for (const auto& [name, overloads] : library().by_name()) {
    if (name.starts_with(prefix) && (name[0] != '.' || !prefix.empty()) &&
        std::any_of(overloads.begin(), overloads.end(), fits)) {
      names.push_back(name.substr(prefix.size()));
    }
  }
  return names;
}

std::string no_overload_message(std::string_view name, std::span<const Kinds> arguments) {
  const bool is_method = name.starts_with('.');
  const size_t skipped = is_method ? 1 : 0;
  std::string taken;
  for (const Method* method : find_overloads(name)) {
    if (is_method && (method->parameters[0] & arguments[0]) == 0) continue;
    const std::string one =
        signature(std::span(method->parameters).first(method->arity).subspan(skipped));
    if (taken.find(one) == std::string::npos) taken += (taken.empty() ? "" : " or ") + one;
  }
  name.remove_prefix(skipped);
  if (!taken.empty())
    return fmt::format("{} takes {}, not {}", name, taken, signature(arguments.subspan(skipped)));
  const std::string suggestion =
      did_you_mean(name, is_method ? known_names(".", arguments[0]) : known_names(""));
  const std::string owner = !is_method ? "there is no function"
                            : arguments[0] == kAnything
                                ? "there is no method"
                                : fmt::format("{} has no method", name_of(arguments[0]));
  return fmt::format("{} {}{}{}", owner, cite(name), suggestion.empty() ? "" : "; ", suggestion);
}

Value call_best(Machine& m, std::string_view name, const Overloads& overloads,
                std::span<Value> arguments) {
  const auto find = [&] {
    return std::find_if(overloads.begin(), overloads.end(), [&](const Method* method) {
      return method->takes(arguments.size()) && method->accepts(arguments);
    });
  };
  auto found = find();
  if (found == overloads.end()) [[unlikely]] {
    const bool is_method = name.starts_with('.');
    if (is_method && arguments[0].is_null()) {
      throw Failure{
          fmt::format("cannot call {}() on null; write ?{}() to allow it", name.substr(1), name),
          Failure::Cause::kUndefined,
          {}};
    }
    std::vector<Kinds> given;
    for (Value& argument : arguments) {
      given.push_back(kinds(argument.kind()));
      if (!is_method || given.size() > 1) argument = narrowed(m, argument);
    }
    found = find();
    if (found == overloads.end()) fail("{}", no_overload_message(name, given));
  }
  return (*found)->call(**found, m, arguments.data(), arguments.size());
}

}  // namespace penstock::script
