#include "lattice/lll/triangle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cpu/threads.hpp"
#include "diatile/adb.hpp"

namespace diatile::detail::lattice {
namespace {

// What is far too small to matter becomes zero, since subnormal numbers are slow.
double power_of_two(Index exponent) {
  if (exponent < -400) return 0;
  return std::bit_cast<double>((std::min<Index>(exponent, 1023) + 1023) << 52);
}

// Rows are divided by 2^bits[i]. Returns the number of columns, less those that vanish.
Index approximate(const Digits& rows, std::span<const Index> bits, Padded& out) {
  const Index n = rows.rows();
  Index least = INT64_MAX;
  for (Index i = 0; i < n; ++i) least = std::min(least, bits[i] - rows.row_powers()[i]);
  std::vector<Index> kept;
  for (Index j = 0; j < rows.columns(); ++j) {
    const Index top = rows.length(j) * digit_bits + rows.power(j);
    if (rows.length(j) > 0 && top > least - 60) kept.push_back(j);
  }
  const Index width = std::max(n, std::ssize(kept));
  out.reset(n, width);
  Padded columns(padding, n);
  for (Index first = 0; first < std::ssize(kept); first += padding) {
    const Index count = std::min<Index>(padding, std::ssize(kept) - first);
    for (Index c = 0; c < count; ++c) rows.approximate(kept[first + c], bits, columns[c]);
    for (Index i = 0; i < n; ++i) {
      for (Index c = 0; c < count; ++c) out[i][first + c] = columns[c][i];
    }
  }
  return round_up(width, padding);
}

// A panel's reflections multiply to I − Wᵀ·V, which reaches the rows below by two products.
void triangulate(Context& host, Padded& a, Index n, Index width) {
  const Kernels& kernel = kernels();
  constexpr Index panel = 32;
  constexpr Index unblocked = 96;
  Padded v(panel, width);
  Padded w(n > unblocked ? panel : 0, width);
  Padded products(n > unblocked ? n : 0, panel);
  Index first = 0;
  for (; n - first > unblocked; first += panel) {
    cpu::checkpoint();
    const Index length = width - first;
    for (Index p = 0; p < panel; ++p) {
      kernel.reflect(a[first + p] + first, a.pitch(), panel - p, p, length, v[p]);
      std::copy_n(v[p], length, w[p]);
      for (Index q = 0; q < p; ++q) {
        kernel.add_multiple(w[p], -kernel.dot(v[q], v[p], length), w[q], length);
      }
    }
    const View below = a.view(n, width).sliced(0, first + panel, n).sliced(1, first, width);
    const View along = products.view(n - first - panel, panel);
    adb(host, below, std::nullopt, w.view(panel, length).transposed(), along);
    adb(host, along, std::nullopt, v.view(panel, length), below, {.alpha = -1, .beta = 1});
  }
  for (Index i = first; i < n; ++i) kernel.reflect(a[i], a.pitch(), n - i, i, width, v[0]);
}

// Solves with the triangle for pseudo-random errors, each as large as its row.
double estimate_doubt(const Padded& lower, Index n) {
  const Kernels& kernel = kernels();
  Padded solutions(2, n);
  std::uint64_t state = 1;
  for (Index i = 0; i < n; ++i) {
    const double size = kernel.largest(lower[i], i + 1);
    for (int probe = 0; probe < 2; ++probe) {
      state = state * 6364136223846793005ULL + 1442695040888963407ULL;
      const double error = size * (state >> 63U != 0 ? 1 : -1) *
                           (0.5 + static_cast<double>(state >> 32U & 1023U) / 1024);
      solutions[probe][i] =
          (error - kernel.dot(lower[i], solutions[probe], round_up(i, padding))) / lower[i][i];
    }
  }
  const double most = kernel.largest(solutions[0], 2 * solutions.pitch());
  return most < 0x1p300 ? std::log2(most) : HUGE_VAL;
}

// Fills what follows from `logs`.
void close_gaps(Lower& lower) {
  constexpr double least_gap = 6;
  const Index n = std::ssize(lower.logs);
  std::vector<double> lowest_from(lower.logs);
  for (Index i = n - 2; i >= 0; --i) lowest_from[i] = std::min(lowest_from[i], lowest_from[i + 1]);
  lower.shifts.assign(n, 0);
  if (!std::isfinite(lowest_from[0])) {
    lower.doubt = HUGE_VAL;
    return;
  }
  double highest = -HUGE_VAL;
  double shift = std::floor(lowest_from[0]);
  for (Index i = 0; i < n; ++i) {
    // Where the least of the later lengths rises, the row before is the shorter, and stays put.
    const double threshold = std::clamp(highest, shift + least_gap, shift + 2 * least_gap);
    if (lowest_from[i] > threshold) shift = std::floor(lowest_from[i]);
    lower.shifts[i] = static_cast<Index>(shift);
    highest = std::max(highest, lower.logs[i]);
    if (lower.logs[i] - shift > 300) lower.doubt = HUGE_VAL;
  }
  lower.descent = descent_of(lower.logs);
  lower.height = highest - lowest_from[0];
}

}  // namespace

double descent_of(std::span<const double> logs) {
  double highest = -HUGE_VAL;
  double descent = 0;
  for (const double log : logs) {
    highest = std::max(highest, log);
    descent = std::max(descent, highest - log);
  }
  return descent;
}

Lower Lower::of(Context& host, const Digits& rows) {
  const Index n = rows.rows();
  const std::vector<Index> bits = rows.row_bits(0, rows.columns());
  Lower lower;
  triangulate(host, lower.entries, n, approximate(rows, bits, lower.entries));
  lower.doubt = estimate_doubt(lower.entries, n);
  for (Index i = 0; i < n; ++i) {
    lower.logs.push_back(std::log2(std::abs(lower.entries[i][i])) + static_cast<double>(bits[i]));
  }
  close_gaps(lower);
  for (Index i = 0; i < n; ++i) {
    const double scale = power_of_two(bits[i] - lower.shifts[i]);
    for (Index j = 0; j <= i; ++j) lower.entries[i][j] *= scale;
  }
  return lower;
}

Lower Lower::of(const Precise& precise) {
  const Index n = precise.size();
  Lower lower{.entries = {n, n}, .shifts = {}, .logs = precise.logs};
  close_gaps(lower);
  if (lower.doubt == HUGE_VAL) return lower;
  // Errors are now relative to each column, so it is μ's condition that counts.
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      lower.entries[i][j] = precise.rough_mu(i, j, lower.shifts[j] - lower.shifts[i]);
    }
  }
  lower.doubt = estimate_doubt(lower.entries, n);
  std::vector<double> lengths(n);
  for (Index i = 0; i < n; ++i) {
    lengths[i] = std::exp2(lower.logs[i] - static_cast<double>(lower.shifts[i]));
    for (Index j = 0; j <= i; ++j) lower.entries[i][j] *= lengths[j];
  }
  return lower;
}

double potential_of(std::span<const double> logs) {
  double sum = 0;
  for (std::size_t i = 0; i < logs.size(); ++i)
    sum += static_cast<double>(logs.size() - i) * logs[i];
  return sum;
}

bool Lower::looks_reduced(Index count, const Conditions& conditions) const {
  constexpr double slack = 0x1p-6;
  const double most_fall = std::log2(conditions.delta - conditions.eta * conditions.eta) / 2;
  for (Index i = 1; i < count; ++i) {
    if (!(logs[i] - logs[i - 1] > most_fall - slack)) return false;
    const double noise = 0x1p-30 * kernels().largest(entries[i], i + 1);
    for (Index j = 0; j < i; ++j) {
      const double bound = (conditions.eta + slack) * std::abs(entries[j][j]) + noise;
      if (!(std::abs(entries[i][j]) <= bound)) return false;
    }
    if (shifts[i] != shifts[i - 1]) continue;
    const double length = std::hypot(entries[i][i], entries[i][i - 1]) / entries[i - 1][i - 1];
    if (length * length < conditions.delta - 0x1p-14 - std::exp2(std::min(doubt, 44.0) - 50))
      return false;
  }
  return true;
}

double Lower::steepest_descent(Index rows) const {
  double steepest = 0;
  for (Index i = 0; i < size(); ++i) {
    const auto window = std::span(logs).subspan(i, std::min(rows, size() - i));
    steepest = std::max(steepest, logs[i] - std::ranges::min(window));
  }
  return steepest;
}

std::vector<Index> Lower::short_rows_first() const {
  std::vector<Index> order;
  std::vector<Index> others;
  for (Index i = 0; i < size(); ++i) {
    const double square = kernels().dot(entries[i], entries[i], round_up(i + 1, padding));
    const double log_length = std::log2(square) / 2 + static_cast<double>(shifts[i]);
    (log_length < logs[0] - 1 ? order : others).push_back(i);
  }
  order.insert(order.end(), others.begin(), others.end());
  return order;
}

// Each row meets the rows before it as they are, since those are the better conditioned.
Padded Lower::size_reduction(int threads) const {
  const Kernels& kernel = kernels();
  const Index n = size();
  Padded transform(n, n);
  cpu::parallel_for(n > 128 ? threads : 1, ceil_div(n, padding), [&](Index task, int /*worker*/) {
    const Index end = n - task * padding;
    const Index first = std::max<Index>(end - padding, 0);
    Padded own(end - first, end);
    for (Index i = first; i < end; ++i) std::copy_n(entries[i], i, own[i - first]);
    for (Index j = end - 1; j >= 0; --j) {
      if (j >= first) transform[j][j] = 1;
      for (Index i = std::max(first, j + 1); i < end; ++i) {
        const double multiple = -std::nearbyint(own[i - first][j] / entries[j][j]);
        if (multiple == 0 || !(std::abs(multiple) < exact_limit)) continue;
        transform[i][j] = multiple;
        kernel.add_multiple(own[i - first], multiple, entries[j], round_up(j, padding));
      }
    }
  });
  return transform;
}

}  // namespace diatile::detail::lattice
