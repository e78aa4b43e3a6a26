// FLINT is large, so it is opened at run time, and the program also starts where it is missing.
#include <dlfcn.h>

#include <chrono>

#include "core/fail.hpp"
#include "mp_peers.hpp"
#include "ops/mp/numbers.hpp"

// FLINT declares its conversions only if MPFR's header came first.
#include <flint/arb.h>
#include <flint/arb_mat.h>

namespace diatile::bench {
namespace {

void* flint_library() {
  static void* const library = dlopen(DIATILE_FLINT_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  return library;
}

void* flint_symbol(const char* name) {
  void* const symbol = dlsym(flint_library(), name);
  if (symbol == nullptr) detail::fail("{} has no {}", DIATILE_FLINT_LIBRARY, name);
  return symbol;
}

#define DIATILE_FLINT(name) reinterpret_cast<decltype(&(name))>(flint_symbol(#name))

class ArbMatrix {
 public:
  ArbMatrix(Index rows, Index columns) { DIATILE_FLINT(arb_mat_init)(&matrix, rows, columns); }
  explicit ArbMatrix(const ConstView& from)
      : ArbMatrix(from.size() / from.extent(-1), from.extent(-1)) {
    const auto set = DIATILE_FLINT(arf_set_mpfr);
    for (Index i = 0; i < from.size(); ++i) {
      set(middle(i), detail::big::Real(from.dtype(), entry_at(from, i)).get());
    }
  }
  ArbMatrix(const ArbMatrix&) = delete;
  ArbMatrix& operator=(const ArbMatrix&) = delete;
  ~ArbMatrix() { clear_(&matrix); }

  arf_ptr middle(Index place) { return arb_midref(matrix.entries + place); }

  arb_mat_struct matrix{};

 private:
  decltype(&arb_mat_clear) clear_ = DIATILE_FLINT(arb_mat_clear);
};

}  // namespace

std::optional<PeerRun> flint_product(const ConstView& a, const ConstView& d, const ConstView& b,
                                     const View& c) {
  if (flint_library() == nullptr) return std::nullopt;
  const int bits = c.dtype().bits();
  ArbMatrix left(a);
  ArbMatrix weights(d);
  ArbMatrix right(b);
  ArbMatrix result(c.extent(0), c.extent(1));
  const auto multiply = DIATILE_FLINT(arf_mul_rnd_down);

  const auto start = std::chrono::steady_clock::now();
  for (Index i = 0; i < a.size(); ++i) {
    multiply(left.middle(i), left.middle(i), weights.middle(i % d.size()), bits);
  }
  DIATILE_FLINT(arb_mat_approx_mul)(&result.matrix, &left.matrix, &right.matrix, bits);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  const auto get = DIATILE_FLINT(arf_get_mpfr);
  detail::big::Real entry(bits);
  for (Index i = 0; i < c.size(); ++i) {
    get(entry.get(), result.middle(i), MPFR_RNDN);
    mp::from_mpfr(entry.get(), c.dtype(), entry_at(c, i));
  }
  return PeerRun{"FLINT " FLINT_VERSION, time.count()};
}

}  // namespace diatile::bench
