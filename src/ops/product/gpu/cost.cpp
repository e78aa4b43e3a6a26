#include "ops/product/gpu/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace diatile::detail::gpu {
namespace {

// For each multiprocessor of an H100: bytes, and FP64 tensor-core multiply-adds, a second.
constexpr double memory_rate = 3e12 / 132;
constexpr double tensor_rate = 30e12 / 132;
constexpr double launch_seconds = 2.5e-6;

struct Pace {
  double efficiency;  // Share of tensor_rate on a full multiprocessor.
  double overhead;    // Of an item, as a number of terms.
  double bandwidth;   // Share of memory_rate.
  double occupancy;   // With fewer items than this on a multiprocessor, they finish no sooner.
  double start;       // Microseconds.
  double ragged;      // More overhead, if rows of c do not start on sectors of the cache.
  double mirror;      // More overhead, if the kernel writes a second triangle.
  double rewrites;    // With such rows, the share of c that is as good as written again.
  double reflection;  // What a second triangle adds to that share.
};

// For each Method and type. Fitted to diatile-bench with each method forced, on 2400
// random shapes, on an H100 80GB HBM3 and an H200. The types are f32, f64, c64 and c128.
constexpr std::array<std::array<Pace, 4>, method_names.size()> paces{{
    // portable
    {{{0.21, 12, 0.59, 2, 4.2, 0, 0, 0, 0},
      {0.11, 1, 0.57, 2, 3.5, 0, 0, 0, 0},
      {0.21, 12, 0.59, 2, 4.2, 0, 0, 0, 0},
      {0.11, 1, 0.57, 2, 3.5, 0, 0, 0, 0}}},
    // cublas
    {{{0.89, 9, 0.57, 1, 12.6, 0, 0, 0, 0.2},
      {0.99, 97, 0.88, 1, 10.2, 14, 0, 0, 0},
      {0.81, 2, 0.49, 1, 7.9, 0, 6, 0, 0},
      {1.17, 45, 0.92, 1, 8.5, 24, 1, 0.2, 0}}},
    // warp-16
    {{{0.39, 0, 0.68, 9.5, 4.9, 0, 7, 0.2, 0.6},
      {0.23, 0, 0.72, 7, 4.8, 0, 0, 0, 0.7},
      {0.35, 7, 0.67, 8.1, 3.7, 0, 9, 0, 0.3},
      {0.26, 0, 0.72, 7.1, 4.5, 0, 4, 0.6, 0.2}}},
    // warp-32
    {{{0.66, 5, 0.74, 7.3, 6.6, 0, 0, 0.6, 0.5},
      {0.42, 0, 0.81, 3.4, 7.9, 0, 10, 0, 0.8},
      {0.6, 20, 1.03, 6.9, 5.8, 0, 0, 1, 0.5},
      {0.46, 2, 0.86, 7.3, 5.8, 0, 0, 0.9, 0.3}}},
    // short-sums
    {{{0.69, 14, 0.95, 1.9, 3.7, 0, 1, 0.3, 0.2},
      {0.48, 7, 1.03, 1.4, 4.5, 0, 0, 0, 0.3},
      {0.58, 12, 1.59, 1.7, 2.9, 5, 2, 0, 0},
      {0.44, 2, 1.23, 2, 3.6, 0, 1, 0.7, 0}}},
    // block-64
    {{{0.86, 28, 1.15, 1.5, 8.4, 3, 32, 1.3, 0.9},
      {0.64, 1, 1.01, 1.4, 11, 0, 0, 0.7, 0.5},
      {0.75, 30, 1.38, 1.5, 6.5, 4, 15, 0.1, 0.1},
      {0.76, 30, 0.85, 1.4, 6.2, 4, 2, 1, 0.2}}},
    // block-128
    {{{1.06, 23, 0.93, 1, 6.9, 18, 40, 1.3, 0.6},
      {0.77, 0, 0.91, 1, 11.3, 0, 0, 0.6, 1.3},
      {1.02, 41, 1.07, 1, 7.5, 1, 18, 1, 0.7},
      {0.94, 35, 1.01, 1, 8, 0, 0, 1.7, 0.2}}},
    // gram-slabs
    {{{1.06, 399, 0.91, 1, 5.7, 0, 0, 0, 0},
      {1.08, 383, 0.97, 1, 4.7, 0, 0, 0, 0},
      {0.94, 444, 0.91, 1, 2.2, 0, 0, 0, 0},
      {1.2, 387, 1.11, 1, 5.7, 0, 0, 0, 0}}},
    // gram-stairs, which is the sum of its parts
    {},
    // split-fp16
    {{{5, 476, 0.85, 1, 19.1, 10, 2, 0, 0}, {}, {5.41, 313, 0.91, 1, 19.9, 62, 0, 0, 0}, {}}},
}};

const Pace& pace_of(Method method, DType type) {
  return paces.at(static_cast<std::size_t>(method))
      .at((type.real_part() == f32 ? 0 : 1) + (type.is_complex() ? 2 : 0));
}

double real(Index count) { return static_cast<double>(count); }

bool is_ragged(const Product& p) {
  return std::max(std::abs(p.c.row_stride), std::abs(p.c.column_stride)) * p.type.size % 32 != 0;
}

double overhead_of(const Product& p, const Pace& pace) {
  return pace.overhead + (is_ragged(p) ? pace.ragged : 0) + (p.is_gram() ? pace.mirror : 0);
}

// Arithmetic and memory traffic overlap well, but not perfectly.
double overlapped(double first, double second) {
  return std::sqrt(std::sqrt(first * first * first * first + second * second * second * second));
}

// The host takes about this long to queue two launches, or cuBLAS, so a GPU that would be done
// sooner gains little. Measured on a Xeon with an H100: 8 µs for one launch and 13 for two in C++,
// and 17 and 25 from PyTorch.
double with_queueing(double seconds) {
  constexpr double queueing_seconds = 15e-6;
  return seconds + 0.9 * std::max(queueing_seconds - seconds, 0.0);
}

}  // namespace

double Cost::moving(double bytes) const {
  return bytes / (memory_rate * limits_.multiprocessors * pace_of(method_, p_.type).bandwidth);
}

double Cost::operand_bytes() const {
  const auto lines = [&](const Factor& factor, Index outers) {
    return real(factor.batch_stride == 0 ? outers : p_.batch * outers);
  };
  return (lines(p_.a, p_.m) + (p_.is_gram() ? 0 : lines(p_.b, p_.n))) * real(p_.k) * p_.type.size;
}

double Cost::output_bytes() const {
  const double passes = (p_.beta == 0.0 ? 1 : 2) * (p_.part == Part::lower ? 0.5 : 1);
  const Pace& pace = pace_of(method_, p_.type);
  const double rewrites = is_ragged(p_) ? pace.rewrites + (p_.is_gram() ? pace.reflection : 0) : 0;
  return real(p_.batch * p_.m * p_.n) * p_.type.size * passes * (1 + rewrites);
}

double Cost::summing(const Schedule& schedule) const {
  const Pace& pace = pace_of(method_, p_.type);
  const int parts = parts_of(p_.type);
  const int rows = schedule.tile_rows * parts;
  const int columns = schedule.tile_columns * parts;
  double area = rows * columns;
  if (method_ == Method::gram_slabs) area = (rows + 8) * (rows + 8) / 2.0;
  // These have two sizes of tile, and the smaller loads more for its sums.
  if (method_ == Method::portable) area = (parts == 1 ? 32 : 16) * (rows + columns);
  if (method_ == Method::split_fp16 && rows == columns) area *= 1.1;

  const double terms = real(round_up(ceil_div(p_.k, schedule.slabs), 16)) + overhead_of(p_, pace);
  const double turns = real(ceil_div(schedule.items, limits_.multiprocessors));
  // However narrow its triangle, a block of gram_slabs takes this long to start and to add it up.
  const double changing = method_ == Method::gram_slabs ? (turns - 1) * 2.2e-6 : 0;
  return changing +
         std::max(turns, pace.occupancy) * terms * area / (tensor_rate * pace.efficiency);
}

bool Cost::is_memory_bound(const Schedule& schedule) const {
  return moving(operand_bytes() + output_bytes()) > 0.9 * summing(schedule);
}

double Cost::of_tiles(const Schedule& schedule) const {
  double seconds = pace_of(method_, p_.type).start * 1e-6;
  double read = operand_bytes();
  if (method_ == Method::split_fp16) {
    const int unit = schedule.tile_columns;
    const double halves = real(p_.batch * (round_up(p_.m, unit) + round_up(p_.n, unit))) *
                          real(round_up(p_.k, 64)) * p_.type.size;
    seconds += moving(2 * read + halves);
    read = halves;
  }
  seconds += overlapped(moving(read + output_bytes()), summing(schedule));
  if (schedule.slabs == 1) return seconds;
  const double share = p_.part == Part::full ? 1.5 : 1;
  return with_queueing(seconds + launch_seconds +
                       moving(real(partial_sum_bytes(p_, schedule.slabs)) * share));
}

double Cost::of_gemm(Index copied_bytes) const {
  const Pace& pace = pace_of(method_, p_.type);
  const int parts = parts_of(p_.type);
  const auto padded = [&](Index size) {
    return real(round_up(size * parts, size <= 32 ? 16 : 64));
  };
  double entries = real(p_.batch) * padded(p_.m) * padded(p_.n);
  if (p_.is_gram()) {
    // SYRKX gives each 64×64 tile to one multiprocessor, however long the sum.
    const Index tiles = Schedule(p_, 64 / parts, 64 / parts).tiles;
    entries = 1.1 * 64 * 64 * real(round_up(tiles, limits_.multiprocessors));
  }
  // A batch is not cut along k, and on an H200 even its smallest tile takes this long alone.
  const double one_tile = p_.batch > 1 ? real(p_.k) * parts * 8e-9 : 0;
  const double summing =
      std::max(one_tile, entries * (real(p_.k) + overhead_of(p_, pace)) /
                             (tensor_rate * pace.efficiency * limits_.multiprocessors));
  const double copying =
      copied_bytes == 0
          ? 0
          : launch_seconds + 2 * real(copied_bytes) / (memory_rate * limits_.multiprocessors);
  return with_queueing(pace.start * 1e-6 + copying +
                       overlapped(moving(operand_bytes() + output_bytes()), summing));
}

double Cost::least() const {
  const Pace& pace = pace_of(method_, p_.type);
  // Without a pace, a method is made of others or does not take the type.
  if (pace.bandwidth == 0) return 4 * launch_seconds;
  return pace.start * 1e-6 + moving(operand_bytes() + output_bytes());
}

double Cost::of_mirror() const {
  return p_.is_gram() ? launch_seconds + real(p_.batch * p_.n * p_.n) * p_.type.size * 1.5 /
                                             (memory_rate * limits_.multiprocessors)
                      : 0;
}

}  // namespace diatile::detail::gpu
