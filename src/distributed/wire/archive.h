// Structs as bytes. Only the same version of the same code reads them, so there are no tags.
//
// A struct takes part by stating how many members it has, which stops compiling when it gains one.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "common/error.h"

namespace bowstring::wire {

template <typename T>
inline constexpr int kMembers = std::is_empty_v<T> ? 0 : -1;

template <typename T>
auto MembersOf(const T& value) {
  if constexpr (kMembers<T> == 0) {
    return std::tie();
  } else if constexpr (kMembers<T> == 1) {
    const auto& [a] = value;
    return std::tie(a);
  } else if constexpr (kMembers<T> == 2) {
    const auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (kMembers<T> == 3) {
    const auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (kMembers<T> == 4) {
    const auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (kMembers<T> == 5) {
    const auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else if constexpr (kMembers<T> == 6) {
    const auto& [a, b, c, d, e, f] = value;
    return std::tie(a, b, c, d, e, f);
  } else {
    static_assert(kMembers<T> == 7, "state the struct's kMembers");
    const auto& [a, b, c, d, e, f, g] = value;
    return std::tie(a, b, c, d, e, f, g);
  }
}

// Chooses an overload by what it returns.
template <typename T>
struct As {};

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;
template <typename T>
concept Struct = kMembers<T> >= 0;

[[noreturn]] inline void Malformed() {
  throw Failure(Error(ErrorCode::kInvalidArgument, "a fragment is damaged").ToStatus());
}

// `Self` adds overloads of Put for types of its own.
template <typename Self>
class Writer {
 public:
  template <typename... Values>
  void Write(const Values&... values) {
    (static_cast<Self*>(this)->Put(values), ...);
  }

  const std::string& bytes() const { return bytes_; }

  // Seven bits at a time, the lowest first.
  template <Number T>
  void Put(T value) {
    auto bits = static_cast<uint64_t>(value);
    for (; bits >= 0x80; bits >>= 7) bytes_.push_back(static_cast<char>(bits | 0x80));
    bytes_.push_back(static_cast<char>(bits));
  }
  void Put(std::string_view text) {
    Write(text.size());
    bytes_.append(text);
  }
  void Put(const std::string& text) { Put(std::string_view(text)); }
  template <typename T>
  void Put(const std::optional<T>& value) {
    Write(value.has_value());
    if (value) Write(*value);
  }
  template <typename T>
  void Put(const std::vector<T>& items) {
    Write(items.size());
    for (const T& item : items) Write(item);
  }
  template <typename T>
  void Put(const std::map<std::string, T>& items) {
    Write(items.size());
    for (const auto& [name, item] : items) Write(name, item);
  }
  template <typename... Ts>
  void Put(const std::variant<Ts...>& choice) {
    Write(choice.index());
    std::visit([this](const auto& value) { this->Write(value); }, choice);
  }
  template <Struct T>
  void Put(const T& value) {
    std::apply([this](const auto&... members) { this->Write(members...); }, MembersOf(value));
  }

 private:
  friend Self;
  Writer() = default;

  std::string bytes_;
};

// `Self` adds overloads of Get. They throw Failure.
template <typename Self>
class Reader {
  friend Self;
  explicit Reader(std::string_view bytes) : left_(bytes) {}

 public:
  template <typename T>
  T Read() {
    return static_cast<Self*>(this)->Get(As<T>());
  }

  template <Number T>
  T Get(As<T>) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<T>(bits);
    }
    Malformed();
  }
  std::string_view Get(As<std::string_view>) { return Take(Read<size_t>()); }
  std::string Get(As<std::string>) { return std::string(Read<std::string_view>()); }
  template <typename T>
  std::optional<T> Get(As<std::optional<T>>) {
    return Read<bool>() ? std::optional<T>(Read<T>()) : std::nullopt;
  }
  template <typename T>
  std::vector<T> Get(As<std::vector<T>>) {
    std::vector<T> items;
    for (auto count = Read<size_t>(); count > 0; --count) items.push_back(Read<T>());
    return items;
  }
  template <typename T>
  std::map<std::string, T> Get(As<std::map<std::string, T>>) {
    std::map<std::string, T> items;
    for (auto count = Read<size_t>(); count > 0; --count) {
      auto name = Read<std::string>();
      items.emplace(std::move(name), Read<T>());
    }
    return items;
  }
  // For a variant, or a type that derives from one.
  template <typename Choice>
    requires requires(Choice choice) { choice.valueless_by_exception(); }
  Choice Get(As<Choice>) {
    return Alternatives<Choice>(static_cast<const Choice*>(nullptr));
  }
  template <Struct T>
  T Get(As<T>) {
    return Members<T>(As<decltype(MembersOf(std::declval<T>()))>());
  }

 private:
  template <typename Choice, typename... Ts>
  Choice Alternatives(const std::variant<Ts...>* /*deduced*/) {
    const auto index = Read<size_t>();
    if (index >= sizeof...(Ts)) Malformed();
    return std::array{&Reader::Alternative<Choice, Ts>...}[index](this);
  }

  template <typename Choice, typename T>
  static Choice Alternative(Reader* reader) {
    return reader->Read<T>();
  }

  // Braces evaluate from left to right.
  template <typename T, typename... Ts>
  T Members(As<std::tuple<const Ts&...>>) {
    return T{Read<Ts>()...};
  }

  std::string_view Take(size_t size) {
    if (size > left_.size()) Malformed();
    return std::exchange(left_, left_.substr(size)).substr(0, size);
  }

  std::string_view left_;
};

// The value of a result, for code that throws.
template <typename T>
T OrThrow(Result<T> result) {
  if (!result.ok()) throw Failure(result.status());
  return result.MoveValueUnsafe();
}

}  // namespace bowstring::wire
