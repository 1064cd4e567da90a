#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "script/machine.h"

// The one table of everything that scripts can call. Evaluation, folding and checks all read it.
namespace penstock::script {

constexpr size_t kMostParameters = 8;

// One overload. A method's object is its first argument.
struct Method {
  using Closure = std::array<int64_t, 2>;

  Value (*call)(const Method& self, Machine& m, const Value* arguments, size_t count);
  std::array<Kinds, kMostParameters> parameters;
  size_t arity;  // Without the rest, if it is variadic.
  bool variadic;
  bool pure = true;  // Equal arguments give equal results, and nothing else happens.
  Kinds result;
  // Fails as a call would, if an argument is a wrong regex, zone, pattern or the like.
  void (*vet)(Machine& m, size_t index, Value argument);
  Closure closure;

  bool takes(size_t count) const { return variadic ? count >= arity : count == arity; }
  bool accepts(std::span<const Value> arguments) const {
    for (size_t i = 0; i < arity; ++i) {
      if (!arguments[i].in(parameters[i])) return false;
    }
    return true;
  }
};

using Overloads = std::vector<const Method*>;

// Names are "function", "Class:function" and ".method". The first overload that fits wins.
const Overloads& find_overloads(std::string_view name);
// The names that start with `prefix`, without it, whose first argument may be one of `first`.
std::vector<std::string> known_names(std::string_view prefix, Kinds first = kAnything);

// Picks an overload, with narrowed numbers if need be, and calls it. `name` is for the message.
Value call_best(Machine& m, std::string_view name, const Overloads& overloads,
                std::span<Value> arguments);
// Says why nothing by that name takes arguments of those kinds.
std::string no_overload_message(std::string_view name, std::span<const Kinds> arguments);

}  // namespace penstock::script
