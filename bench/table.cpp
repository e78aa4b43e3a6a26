#include "table.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <utility>

namespace diatile::bench {

std::string figure(double value) {
  return value < 999.5 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

const char* standing(double reached, double bar, double goal) {
  return reached >= goal ? "goal" : (reached >= bar ? "bar" : "below");
}

void Table::add(const std::vector<std::string>& cells) {
  if (format_ == Format::json) return;
  if (!std::exchange(started_, true)) print_titles();
  print_row(cells);
}

void Table::print_titles() const {
  fmt::print("\n{}\n\n", caption_);
  std::vector<std::string> titles;
  std::vector<std::string> rules;
  for (const Column& column : columns_) {
    titles.emplace_back(column.title);
    rules.emplace_back(column.is_number ? "---:" : "---");
  }
  print_row(titles);
  if (format_ == Format::markdown) print_row(rules);
}

void Table::print_row(const std::vector<std::string>& cells) const {
  std::string line = format_ == Format::markdown ? "|" : "";
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Column& column = columns_[i];
    if (format_ == Format::markdown) {
      line += " " + cells[i] + " |";
    } else {
      line += i == 0 ? "" : " ";
      line += column.is_number ? fmt::format("{:>{}}", cells[i], column.width)
                               : fmt::format("{:<{}}", cells[i], column.width);
    }
  }
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

}  // namespace diatile::bench
