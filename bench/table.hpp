#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace diatile::bench {

enum class Format : std::uint8_t { table, markdown, json };

struct Column {
  const char* title;
  int width;
  bool is_number;
};

/// At least three digits, and no exponent above 1.
std::string figure(double value);
/// "goal", "bar" or "below".
const char* standing(double reached, double bar, double goal);

/// Prints a row at a time on standard output, with the caption and titles before the first. Under
/// Format::json it prints nothing.
class Table {
 public:
  Table(Format format, std::span<const Column> columns, const char* caption)
      : format_(format), columns_(columns), caption_(caption) {}

  void add(const std::vector<std::string>& cells);
  [[nodiscard]] std::string as_code(const std::string& text) const {
    return format_ == Format::markdown ? "`" + text + "`" : text;
  }

 private:
  void print_titles() const;
  void print_row(const std::vector<std::string>& cells) const;

  Format format_;
  std::span<const Column> columns_;
  const char* caption_;
  bool started_ = false;
};

}  // namespace diatile::bench
