#include "lattice/lll/small.hpp"

#include <algorithm>

#include "lattice/lll/digits.hpp"

namespace diatile::detail::lattice {
namespace {

struct OneThread {
  static constexpr int size = 1;

  [[nodiscard]] static int rank() { return 0; }
  static void sync() {}
  [[nodiscard]] static bool any(bool value) { return value; }
  [[nodiscard]] static double sum(double value) { return value; }
  [[nodiscard]] static double dot(const double* x, const double* y, int count) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int j = 0; j < count; ++j) total += x[j] * y[j];
    return total;
  }
};

}  // namespace

bool is_proved_reduced(const Digits& rows, const Conditions& conditions) {
  const Index n = rows.rows();
  const Index m = rows.columns();
  if (n > std::min<Index>(m, Block::most_rows) || m > most_small_columns) return false;
  const std::vector<Index> bits = rows.row_bits(0, m);
  const auto [least, most] = std::ranges::minmax(bits);
  if (most - least > 50) return false;
  Padded rounded(n, m);
  std::vector<double> column(n);
  for (Index j = 0; j < m; ++j) {
    rows.approximate(j, bits, column.data());
    for (Index i = 0; i < n; ++i) {
      rounded[i][j] = column[i] * static_cast<double>(Index{1} << (bits[i] - least));
    }
  }
  Padded work(n, n + 2);
  return prove_reduced(
             OneThread{}, [&](int i) { return rounded[i]; }, [&](int i) { return work[i]; },
             static_cast<int>(n), static_cast<int>(m), conditions) == Proof::reduced;
}

bool SmallReducer::load(const SmallBatch& batch, Index member) {
  const auto [n, m] = std::pair{batch.n, batch.m};
  block_.reset(n, m + (batch.transform != nullptr ? n : 0), false);
  work_.reset(n + 1, std::max(n + 2, m));
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < m; ++j) row(i)[j] = batch.entry((member * n + i) * m + j);
    if (kernels().largest(row(i), m) == HUGE_VAL) return false;
    if (batch.transform != nullptr) row(i)[m + i] = 1;
  }
  return true;
}

Proof SmallReducer::prove(const SmallBatch& batch) {
  return prove_reduced(
      OneThread{}, [this](int i) { return row(i); }, [this](int i) { return work_[i]; }, batch.n,
      batch.m, batch.conditions);
}

// False if the rows seem to be dependent.
bool SmallReducer::factor(int n, int m) {
  const Kernels& kernel = kernels();
  const int width = round_up(m, padding);
  for (int i = 0; i < n; ++i) {
    std::fill(std::copy_n(row(i), m, work_[i]), work_[i] + width, 0.0);
  }
  for (int i = 0; i < n; ++i) {
    kernel.reflect(work_[i], work_.pitch(), n - i, i, width, work_[n]);
    if (!(std::abs(work_[i][i]) > 0x1p-48 * kernel.largest(row(i), m))) return false;
    std::copy_n(work_[i], i + 1, block_.rows[i]);
  }
  return true;
}

bool SmallReducer::proves_reduced(const SmallBatch& batch, Index member) {
  return load(batch, member) && prove(batch) == Proof::reduced;
}

SmallOutcome SmallReducer::reduce(const SmallBatch& batch, Index member) {
  const auto [n, m] = std::pair{batch.n, batch.m};
  if (!load(batch, member)) return SmallOutcome::failed;
  int attempt = 0;
  for (Proof proof = prove(batch); proof != Proof::reduced; proof = prove(batch), ++attempt) {
    if (should_give_up(proof, attempt) || !factor(n, m)) return SmallOutcome::failed;
    const Conditions& conditions = batch.conditions;
    if (!kernels().reduce(block_, conditions.aim(), conditions.depth).is_changed) {
      return SmallOutcome::failed;
    }
  }
  const auto whole = [](double value) { return static_cast<std::int64_t>(value); };
  for (int i = 0; i < n; ++i) {
    std::transform(row(i), row(i) + m, batch.basis + (member * n + i) * m, whole);
    if (batch.transform == nullptr) continue;
    std::transform(row(i) + m, row(i) + m + n, batch.transform + (member * n + i) * n, whole);
  }
  return attempt == 0 ? SmallOutcome::unchanged : SmallOutcome::changed;
}

}  // namespace diatile::detail::lattice
