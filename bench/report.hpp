// Prints results on standard output.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "diatile/device.hpp"
#include "measure.hpp"

namespace diatile::bench {

enum class Format : std::uint8_t { table, markdown, json };

struct Setting {
  DeviceInfo device;
  int threads = 0;
  int repeats = 0;
  std::optional<Ceilings> ceilings;
};

/// Tables appear a line at a time, and JSON at the end.
class Report {
 public:
  Report(Format format, Setting setting);
  void add(const Result& result);
  void finish() const;

 private:
  [[nodiscard]] std::optional<double> floor_share(const Result& result) const;
  [[nodiscard]] const char* verdict(const Result& result) const;
  void print_row(const std::vector<std::string>& cells) const;

  Format format_;
  Setting setting_;
  std::vector<Result> results_;
};

}  // namespace diatile::bench
