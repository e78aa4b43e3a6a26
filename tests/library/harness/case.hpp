// A call of adb or gram, described fully enough to build it again.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "diatile/adb.hpp"
#include "harness/placed.hpp"
#include "support/elements.hpp"
#include "support/random.hpp"

namespace diatile::test {

inline constexpr std::array floating_types{f32, f64, c64, c128};

enum class Operation : std::uint8_t { adb, gram };
enum class Weights : std::uint8_t { absent, real, complex };

/// What the operands hold. The wide kinds have weights from 1e-15 to 1e15.
enum class Data : std::uint8_t {
  random,
  integers,  ///< Small enough that sums are exact, so one lost term in a long sum shows.
  positive,
  wide_dense,
  wide_triangular,
  wide_sparse,
  scaled_outer,  ///< Rows of a and columns of b differ by many orders of magnitude.
  scaled_inner,  ///< So do columns of a and rows of b, though their products do not.
  non_finite,
};

struct Operand {
  Extents batch;
  Layout layout;
};

/// For gram, x is b and m equals n.
struct Case {
  std::uint64_t seed = 0;
  Operation operation = Operation::adb;
  DType type = f64;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Operand a;
  Operand d;
  Operand b;
  Operand c;
  Weights weights = Weights::real;
  Data data = Data::random;
  support::Number alpha = 1;
  support::Number beta = 0;
  Triangle triangle = Triangle::both;
  bool conjugate = true;  ///< As in GramOptions.
  std::size_t workspace_limit = ContextOptions{}.workspace_limit;
  int threads = 0;

  [[nodiscard]] bool is_gram() const { return operation == Operation::gram; }
  [[nodiscard]] bool is_hermitian() const { return is_gram() && conjugate && type.is_complex(); }
};

struct Shape {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Extents batch = {};  // NOLINT(readability-redundant-member-init): lets callers leave it out.
};

/// The numbers of the running test. DIATILE_SEED changes them.
support::Random test_random();

/// Row-major operands, real weights and default options. gram ignores shape.m.
Case plain_case(support::Random& random, Operation operation, DType type, const Shape& shape);

/// The same with random layouts, broadcasting, weights and options.
Case varied_case(support::Random& random, Operation operation, DType type, const Shape& shape);

/// The same, of a random operation and type.
Case varied_case(support::Random& random, const Shape& shape);

}  // namespace diatile::test
