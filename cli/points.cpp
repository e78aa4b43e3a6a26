#include "cli/points.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "io/elements.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::cli {
namespace {

constexpr Index most_dimensions = 3;

std::optional<Range> range_in(std::string_view text) {
  if (std::ranges::count(text, ':') != 2) return {};
  const std::size_t first = text.find(':');
  const std::size_t second = text.rfind(':');
  const auto start = io::parse_real(text.substr(0, first));
  const auto stop = io::parse_real(text.substr(first + 1, second - first - 1));
  const auto count = io::parse_integer_bits(text.substr(second + 1), io::i64);
  if (!start || !stop || !count || !std::isfinite(*stop - *start)) return {};
  const Range range{*start, *stop, static_cast<Index>(*count)};
  // This refuses -1:0.01:1, which in MATLAB has the step in the middle.
  if (range.count < (range.start == range.stop ? 1 : 2)) return {};
  return range;
}

Array evenly_spaced(const Range& range) {
  Array array(f64, {range.count});
  auto* const values = array.data<double>();
  const double step =
      (range.stop - range.start) / static_cast<double>(std::max<Index>(1, range.count - 1));
  for (Index i = 0; i < range.count; ++i) values[i] = range.start + static_cast<double>(i) * step;
  values[range.count - 1] = range.stop;
  return array;
}

}  // namespace

std::optional<Range> parse_range(const std::string& text) {
  if (const auto range = range_in(text)) return range;
  std::error_code ignored;
  if (text.find(':') == std::string::npos || std::filesystem::exists(text, ignored)) return {};
  io::fail("--grid is {}, but must be a file, or START:STOP:COUNT with both ends, as in -1:1:201",
           io::excerpt(text));
}

bool is_vector_of(const Extents& shape, Index length) {
  return shape == Extents{length} || shape == Extents{length, 1} || shape == Extents{1, length};
}

Points::Points(std::string role, Source& source, bool is_1d)
    : role_(std::move(role)), source_(&source) {
  const Extents& shape = source.info().shape;
  if (shape.size() != 1 && shape.size() != 2) {
    io::fail("{} must be a vector or a matrix", describe());
  }
  count_ = shape[0];
  if (shape.size() == 1) return;
  dimensions_ = shape[1];
  if (count_ == 1 && (is_1d || dimensions_ > most_dimensions)) std::swap(count_, dimensions_);
  if (dimensions_ >= 1 && dimensions_ <= most_dimensions) return;
  io::fail("{} must have a row of 1 to 3 coordinates for each point; {}{}", describe(),
           count_ >= 1 && count_ <= most_dimensions
               ? "if the points are its columns, use diatile transpose"
           : role_ == "POSITIONS" ? "choose the coordinates with --columns"
                                  : "keep only the columns of coordinates",
           source.info().advice);
}

Points::Points(const Range& range) : range_(range), count_(range.count) {}

std::string Points::describe() const {
  return fmt::format("{} ({}, {})", role_, source_->info().name, to_string(source_->info().shape));
}

DType Points::type() const { return source_->info().dtype.real_part() == f32 ? f32 : f64; }

MemoryUse Points::memory() const {
  if (source_ == nullptr) return memory_of_array("an axis of the grid", f64, {count_});
  return memory_of_file(source_->info(), source_->load_bytes(type()));
}

void Points::warn_if_misordered(Console& console) const {
  if (source_ == nullptr) return;
  std::string letters;
  for (const std::string& name : source_->info().names) {
    if (name.size() != 1) return;
    letters += io::lowercase(name);
  }
  for (const std::string_view axes : {"xyz", "uvw", "enu"}) {
    if (letters.find_first_not_of(axes) != std::string::npos ||
        std::ranges::is_sorted(letters, {}, [&](char letter) { return axes.find(letter); })) {
      continue;
    }
    console.warn(fmt::format("{}: the columns are named {}, and are read in that order{}",
                             source_->info().name, fmt::join(source_->info().names, ","),
                             role_ == "POSITIONS" ? "; --columns gives another" : ""));
  }
}

ConstView Points::load() {
  if (source_ == nullptr) return generated_.emplace(evenly_spaced(range_)).view();
  const io::FileInfo& file = source_->info();
  if (file.dtype.is_complex()) {
    if (const auto entry = io::find_imaginary(source_->load(file.dtype))) {
      io::fail("{}: {}, but coordinates must be real", file.name, *entry);
    }
  }
  const ConstView stored = source_->load(type());
  if (const auto entry = io::find_non_finite(stored)) {
    io::fail("{}: {}, but coordinates must be finite", file.name, *entry);
  }
  if (dimensions_ > 1) return stored;
  return {stored.device(), stored.data(), stored.dtype(), Extents{count_}};
}

}  // namespace diatile::cli
