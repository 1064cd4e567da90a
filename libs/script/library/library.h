#pragma once

#include <deque>
#include <map>

#include "script/library/method.h"

// How a C++ lambda becomes a Method: the types of its parameters and result give the signature.
namespace penstock::script {

// A Value of one of the given kinds.
template <Kinds kSet>
struct Of : Value {
  Of(Value value) : Value(value) {}
};
template <Kind... kEach>
using Is = Of<kinds(kEach...)>;
using Text = Is<Kind::kText>;
// Any further arguments.
using Rest = std::span<const Value>;

// Says which Values a parameter of type T takes, and converts them.
template <class T>
struct Binding;

template <Kinds kSet>
struct Takes {
  static constexpr Kinds kTakes = kSet;
};
template <>
struct Binding<Value> : Takes<kAnything> {
  static Value from(Machine& /*m*/, Value value) { return value; }
};
template <Kinds kSet>
struct Binding<Of<kSet>> : Takes<kSet> {
  static Value from(Machine& /*m*/, Value value) { return value; }
};
template <>
struct Binding<Rest> : Takes<kAnything> {};
template <class T, Kinds kSet>
struct PrimitiveBinding : Takes<kSet> {
  static T from(Machine& /*m*/, Value value) {
    if (std::is_floating_point_v<T> && value.in(kFloating)) return static_cast<T>(value.real());
    return static_cast<T>(value.integer());
  }
};
template <>
struct Binding<bool> : PrimitiveBinding<bool, kinds(Kind::kBoolean)> {};
template <>
struct Binding<char16_t> : PrimitiveBinding<char16_t, kinds(Kind::kChar)> {};
template <>
struct Binding<int32_t> : PrimitiveBinding<int32_t, kInts> {};
template <>
struct Binding<int64_t> : PrimitiveBinding<int64_t, kLongs> {};
template <>
struct Binding<float> : PrimitiveBinding<float, kLongs | kinds(Kind::kFloat)> {};
template <>
struct Binding<double> : PrimitiveBinding<double, kLongs | kFloating> {};
// Reading the text is charged for.
template <>
struct Binding<std::string_view> : Takes<kinds(Kind::kText)> {
  static std::string_view from(Machine& m, Value value) {
    m.spend_on_bytes(value.extra());
    return value.text();
  }
};

class Library {
 public:
  // Takes a lambda (Machine&, parameters...), which may capture two words.
  template <class Body>
  Method& add(std::string name, const Body& body) {
    static_assert(sizeof(Body) <= sizeof(Method::Closure) && std::is_trivially_copyable_v<Body>);
    Method& method = insert(std::move(name), describe<Body>(&Body::operator()));
    new (method.closure.data()) Body(body);
    return method;
  }
  // For what reads or changes anything but its arguments' values.
  template <class Body>
  void add_impure(std::string name, const Body& body) {
    add(std::move(name), body).pure = false;
  }
  // Gives the overloads that `name` has so far another name too.
  void alias(const std::string& other, const std::string& name);

  const std::map<std::string, Overloads, std::less<>>& by_name() const { return by_name_; }

 private:
  template <class T>
  static constexpr Kinds result_kinds() {
    if constexpr (std::is_void_v<T>) {
      return kinds(Kind::kNull);
    } else if constexpr (std::is_base_of_v<Value, T>) {
      return Binding<T>::kTakes;
    } else {
      return kinds(Value::of(T{}).kind());
    }
  }

  template <class T>
  static decltype(auto) argument(Machine& m, const Value* arguments, size_t count, size_t index) {
    if constexpr (std::is_same_v<T, Rest>) {
      return Rest(arguments + index, count - index);
    } else {
      return Binding<T>::from(m, arguments[index]);
    }
  }

  template <class Body, class Returned, class... Parameters>
  static Value call(const Method& self, Machine& m, const Value* arguments, size_t count) {
    const auto& body = *std::launder(reinterpret_cast<const Body*>(self.closure.data()));
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) -> Value {
      if constexpr (std::is_void_v<Returned>) {
        body(m, argument<Parameters>(m, arguments, count, kIndex)...);
        return {};
      } else if constexpr (std::is_base_of_v<Value, Returned>) {
        return body(m, argument<Parameters>(m, arguments, count, kIndex)...);
      } else {
        return Value::of(body(m, argument<Parameters>(m, arguments, count, kIndex)...));
      }
    }(std::index_sequence_for<Parameters...>());
  }

  template <class... Parameters>
  static void vet([[maybe_unused]] Machine& m, [[maybe_unused]] size_t index,
                  [[maybe_unused]] Value given) {
    [[maybe_unused]] size_t at = 0;
    ((at++ == index ? void(argument<Parameters>(m, &given, 1, 0)) : void()), ...);
  }

  template <class Body, class Returned, class... Parameters>
  static Method describe(Returned (Body::* /*unused*/)(Machine&, Parameters...) const) {
    constexpr bool kVariadic = (std::is_same_v<Parameters, Rest> || ...);
    return {.call = call<Body, Returned, Parameters...>,
            .parameters = {Binding<Parameters>::kTakes...},
            .arity = sizeof...(Parameters) - (kVariadic ? 1 : 0),
            .variadic = kVariadic,
            .result = result_kinds<Returned>(),
            .vet = vet<Parameters...>};
  }

  Method& insert(std::string name, const Method& method);

  std::deque<Method> methods_;
  std::map<std::string, Overloads, std::less<>> by_name_;
};

// Each is in the file of its name.
void add_objects(Library& library);
void add_texts(Library& library);
void add_regexes(Library& library);
void add_format(Library& library);
void add_numbers(Library& library);
void add_math(Library& library);
void add_big_numbers(Library& library);
void add_collections(Library& library);
void add_dates(Library& library);
void add_date_arithmetic(Library& library);
void add_durations(Library& library);
void add_zones(Library& library);
void add_date_texts(Library& library);
void add_joda(Library& library);
void add_crypto(Library& library);
void add_context(Library& library);

}  // namespace penstock::script
