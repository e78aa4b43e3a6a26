// Prints results on standard output.
#pragma once

#include <optional>
#include <vector>

#include "diatile/device.hpp"
#include "measure.hpp"
#include "movement_measure.hpp"
#include "table.hpp"

namespace diatile::bench {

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
  void add(const MovementResult& result);
  void finish();

 private:
  [[nodiscard]] std::optional<double> floor_share(const Result& result) const;
  [[nodiscard]] const char* verdict(const Result& result) const;

  Format format_;
  Setting setting_;
  std::vector<Result> results_;
  std::vector<MovementResult> movements_;
  Table product_table_;
  Table movement_table_;
};

}  // namespace diatile::bench
