// What the stages that reduce one basis share.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "core/backend.hpp"
#include "lattice/lll/conditions.hpp"
#include "lattice/lll/digits.hpp"

namespace diatile::detail::lattice {

struct Job {
  Context& host;
  Context& device;  ///< The caller's, which may be the host.
  Conditions conditions;
  std::function<void(double)> progress = nullptr;
  std::string_view forced_method{};

  /// Where the dense work on n rows is the faster.
  [[nodiscard]] Context& dense(Index n) const {
    return n >= 256 || forced_method == "lll-device" ? device : host;
  }
  /// For a stage whose progress is that part of the whole.
  [[nodiscard]] Job within(double from, double to) const {
    Job stage = *this;
    if (progress)
      stage.progress = [=, this](double part) {
        progress(from + (to - from) * std::min(part, 1.0));
      };
    return stage;
  }
  void report(double part) const {
    if (progress) progress(part);
  }
};

/// Plain rows, and if it is wanted the transform that made them.
struct Lattice {
  Digits rows;
  std::optional<Digits> transform{};

  void apply(Context& host, const Digits& unimodular) {  // NOLINT(misc-no-recursion)
    if (!unimodular.is_plain()) return apply(host, unimodular.levelled(0));
    rows = multiply(host, unimodular, rows);
    if (transform) transform = multiply(host, unimodular, *transform);
  }
};

}  // namespace diatile::detail::lattice
