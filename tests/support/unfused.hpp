// The way that diatile replaces: scale a copy of the smaller operand, then call the vendor's BLAS.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "diatile/array.hpp"
#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile::support {

/// A matrix as BLAS takes it: column-major, without gaps, perhaps to be transposed.
struct BlasMatrix {
  const void* data = nullptr;
  Index rows = 0;  ///< As stored, so also the leading dimension.
  Index columns = 0;
  bool transposed = false;
  bool conjugated = false;  ///< Only if transposed.

  [[nodiscard]] Index size() const { return rows * columns; }
};

/// to = from·diag(d) or diag(d)·from, for each of a batch that lies end to end.
struct Scaling {
  DType type = f64;
  Index batch = 1;
  BlasMatrix from;
  bool scales_rows = false;
  const void* d = nullptr;
  bool d_is_complex = false;
  void* to = nullptr;
};

/// Column-major c = a·b, where a or b is the result of `scaling`.
struct BlasProduct {
  Scaling scaling;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  BlasMatrix a;
  BlasMatrix b;
  void* c = nullptr;
  bool c_is_transposed = false;  ///< The caller's c is row-major.
};

class Unfused {
 public:
  enum class Routine : std::uint8_t {
    gemm,
    syrkx,  ///< Or herkx. It writes only the lower triangle.
  };

  virtual ~Unfused() = default;
  /// Whether syrkx can compute the lower triangle.
  [[nodiscard]] virtual bool has_syrkx() const { return false; }
  /// Scales and multiplies, on the context's stream or threads.
  virtual void run(Routine routine) = 0;
};

/// Prepares c = a·diag(d)·b with cuBLAS or OpenBLAS; everything is allocated here. Matrices are not
/// empty and have no gaps, in either order, and a batch is one leading axis of all four views. A
/// conjugated operand must have the order that lets BLAS take it as an adjoint.
std::unique_ptr<Unfused> make_unfused(Context& context, const ConstView& a, const ConstView& d,
                                      const ConstView& b, const View& c);

// The two halves of make_unfused. They keep `scaled`, which is the memory at scaling.to.
std::unique_ptr<Unfused> make_openblas_peer(Context& context, const BlasProduct& product,
                                            Array scaled);
std::unique_ptr<Unfused> make_cublas_peer(Context& context, const BlasProduct& product,
                                          Array scaled);

}  // namespace diatile::support
