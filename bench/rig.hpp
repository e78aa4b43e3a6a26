// What measuring needs from a device: data, a clock, a reference, and its ceilings.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "diatile/context.hpp"
#include "diatile/view.hpp"
#include "fill.hpp"
#include "support/reference.hpp"

namespace diatile::bench {

/// Per second. Copied bytes count once read and once written.
struct Ceilings {
  double bytes = 0;
  double f32_flops = 0;
  double f64_flops = 0;
};

using Work = std::function<void()>;

class Rig {
 public:
  explicit Rig(Context& context) : context_(&context) {}
  virtual ~Rig() = default;

  [[nodiscard]] Context& context() const { return *context_; }

  /// Both take views without gaps.
  virtual void fill(const View& view, const Fill& numbers) = 0;
  virtual bool is_all_finite(const ConstView& view) = 0;

  /// The device's own plain copy, on all of the context's threads.
  virtual void copy_bytes(const void* from, void* to, Index bytes) = 0;

  /// The vendor's transposition of a row-major matrix without gaps. Empty if it has none.
  virtual Work vendor_transpose(const ConstView& /*a*/, const View& /*out*/) { return {}; }

  /// Runs the steps back to back, and gives the seconds that each took on the device.
  virtual std::vector<double> time(std::span<const Work> steps) = 0;

  /// A few entries in higher precision, for views with one batch axis and real d.
  virtual std::vector<support::Exact> reference(const ConstView& a, const ConstView& d,
                                                const ConstView& b) = 0;

  virtual Ceilings measure_ceilings() = 0;

 protected:
  /// The shortest of a few runs.
  double best_time(const Work& work);
  double copy_rate(Index bytes);

 private:
  Context* context_;
};

/// The number of real numbers in a view.
inline Index reals_in(const ConstView& view) {
  return view.size() * (view.dtype().is_complex() ? 2 : 1);
}

/// `name` is auto, cpu or cuda[:N].
DeviceInfo find_device(const std::string& name);

std::unique_ptr<Rig> make_rig(Context& context);
std::unique_ptr<Rig> make_cpu_rig(Context& context);
std::unique_ptr<Rig> make_gpu_rig(Context& context);

}  // namespace diatile::bench
