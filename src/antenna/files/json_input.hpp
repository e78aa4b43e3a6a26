// JSON that people write by hand: it may have comments, and no slip in it passes unnamed.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace diatile::detail::antenna {

/// Throws ValueError, with the line, for bad syntax or a key that an object has twice.
nlohmann::json read_json(const io::InputFile& file);

/// A value, and the words that lead a message to it. What is not as wanted throws ValueError.
class JsonPart {
 public:
  /// `value` must outlive it.
  JsonPart(const nlohmann::json& value, std::string where)
      : value_(&value), where_(std::move(where)) {}

  [[nodiscard]] const nlohmann::json& value() const { return *value_; }
  [[nodiscard]] const std::string& where() const { return where_; }

  /// `wanted` follows "must be".
  [[noreturn]] void refuse(std::string_view wanted) const;
  /// It must be an object, with no other keys.
  void check_keys(const std::vector<std::string>& keys) const;
  [[nodiscard]] std::optional<JsonPart> find(const std::string& key) const;

  [[nodiscard]] double number() const;
  [[nodiscard]] std::optional<double> number_at(const std::string& key) const;
  /// At least one.
  [[nodiscard]] std::vector<double> numbers() const;

 private:
  const nlohmann::json* value_;
  std::string where_;
};

}  // namespace diatile::detail::antenna
