// Values in a message between ranks, which all run the same build.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "core/fail.hpp"
#include "diatile/team.hpp"

namespace diatile::detail {

/// Values are taken in the order that they were put. Each is trivially copyable, or a string or
/// vector of values.
class Parcel {
 public:
  Parcel() = default;
  explicit Parcel(Team::Message message) : message_(std::move(message)) {}

  [[nodiscard]] const Team::Message& message() const { return message_; }

  template <class... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }
  template <class... Values>
  void take(Values&... values) {
    (take_one(values), ...);
  }

  void put_bytes(const void* from, std::size_t size) {
    const std::size_t end = message_.size();
    message_.resize(end + size);
    if (size > 0) std::memcpy(&message_[end], from, size);
  }
  void take_bytes(void* to, std::size_t size) {
    if (size > message_.size() - taken_) fail<DeviceError>("another rank's message is too short");
    if (size > 0) std::memcpy(to, &message_[taken_], size);
    taken_ += size;
  }

 private:
  template <class Value>
  void put_one(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      put_bytes(&value, sizeof(Value));
    } else {
      put_one(value.size());
      for (const auto& item : value) put_one(item);
    }
  }

  template <class Value>
  void take_one(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      take_bytes(&value, sizeof(Value));
    } else {
      std::size_t size = 0;
      take_one(size);
      value.resize(size);
      for (auto& item : value) take_one(item);
    }
  }

  Team::Message message_;
  std::size_t taken_ = 0;
};

}  // namespace diatile::detail
