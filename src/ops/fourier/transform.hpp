// A geometry with the method chosen for it, ready to run.
#pragma once

#include <string_view>
#include <vector>

#include "diatile/array.hpp"
#include "ops/fourier/method.hpp"

namespace diatile::detail::fourier {

/// Checked coordinates, which stay in place for as long as the Transform runs.
struct Request {
  std::string_view operation;
  Points positions, directions;
  DType type;
  FourierOptions options;
  std::optional<Way> way;  ///< None for a plan.
  Index vectors = 1;
};

/// Surveys the coordinates, and throws ValueError if they are bad.
Problem pose(Context& context, const Request& request);

/// What the fastest method would take for a list of directions. It reads no coordinates, but only
/// the counts and surveys, and fills in the rates.
double estimate_list_seconds(Context& context, Problem problem);

class Transform {
 public:
  /// `owned` holds the coordinates, unless the caller does.
  Transform(Context& context, const Request& request, std::vector<Array> owned = {});

  /// The first axis of each view counts vectors.
  void run(Context& context, Way way, const ConstView& in, const View& out);

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] FourierMethod method() const { return method_->kind(); }
  [[nodiscard]] std::string description() const;

 private:
  Request request_;
  Device device_;
  std::vector<Array> owned_;
  std::unique_ptr<Method> method_;
  Index bytes_ = 0;
  std::shared_ptr<void> memory_;
};

}  // namespace diatile::detail::fourier
