// cuFFT, loaded on first use.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "diatile/view.hpp"

namespace diatile::detail::cuda {

/// Transforms each row of a packed complex matrix in place, with a positive exponent.
class CufftPlan {
 public:
  struct Shape {
    Index rows, columns;
    DType type;
    friend bool operator==(const Shape&, const Shape&) = default;
  };

  /// For the current GPU.
  explicit CufftPlan(const Shape& shape);
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan();

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index work_bytes() const { return work_bytes_; }
  /// Any thread may call it, with work memory of its own.
  void run(void* matrix, void* work, Stream stream);

 private:
  Shape shape_;
  int handle_ = 0;
  Index work_bytes_ = 0;
  std::mutex mutex_;
};

/// Keeps the latest plans, since making one takes longer than most transforms.
class Cufft {
 public:
  static bool is_installed();
  std::shared_ptr<CufftPlan> plan(const CufftPlan::Shape& shape);

 private:
  std::list<std::shared_ptr<CufftPlan>> latest_;
};

}  // namespace diatile::detail::cuda
