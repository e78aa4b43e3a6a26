#include "movement_cases.hpp"

#include <algorithm>
#include <cmath>

#include "core/layout.hpp"
#include "fields.hpp"
#include "support/movement.hpp"
#include "support/random.hpp"

namespace diatile::bench {
namespace {

using detail::fail;
using Call = Movement::Call;

constexpr std::array<std::string_view, 4> call_names{"transpose", "permute", "in-place", "ratios"};

constexpr DType u8 = dtype_of<std::uint8_t>;
constexpr std::array each_size{u8, f16, f32, f64, c128};
constexpr std::array movable_types{u8, f16, f32, f64, c64, c128};

Extents parse_numbers(std::string_view name, std::string_view text, char separator, int least) {
  const std::vector<std::string_view> parts = split(text, separator);
  if (parts.size() > max_rank) fail("{}: an array can have at most {} axes", name, max_rank);
  Extents numbers;
  for (const std::string_view part : parts) numbers.push_back(parse_number(name, part, least));
  return numbers;
}

Extents parse_axes(const Movement& spec, std::string_view text) {
  const Extents axes = parse_numbers(spec.name, text, ',', 0);
  bool fits = axes.size() == spec.shape.size();
  for (int axis = 0; axis < axes.size(); ++axis) fits = fits && std::ranges::count(axes, axis) == 1;
  if (!fits) fail("{}: the axes must name each of 0 to {} once", spec.name, spec.shape.size() - 1);
  return axes;
}

struct Sizes {
  const char* square;
  const char* odd_square;
  const char* small_square;
  std::array<const char*, 2> primes;
  std::array<const char*, 4> narrow;
  std::array<const char*, 2> images;
  double random_elements;
};

constexpr Sizes gpu_sizes{"16384x16384",
                          "14143x14143",
                          "8192x8192",
                          {"10007x19997", "19997x10007"},
                          {"50000000x3", "3x50000000", "10000000x17", "17x10000000"},
                          {"64x224x224x64:axes=0,3,1,2", "64x64x224x224:axes=0,2,3,1"},
                          250e6};

constexpr Sizes cpu_sizes{"8192x8192",
                          "7069x7069",
                          "4096x4096",
                          {"5003x9973", "9973x5003"},
                          {"16000000x3", "3x16000000", "3000000x17", "17x3000000"},
                          {"16x224x224x64:axes=0,3,1,2", "16x64x224x224:axes=0,2,3,1"},
                          60e6};

// Three to six axes, whose lengths have logarithms up to four times each other's.
std::string random_permutation(int number, double elements) {
  support::Random random(3, number);
  const int rank = 3 + number % 4;
  std::vector<double> weights(rank);
  double total = 0;
  for (double& weight : weights) total += weight = random.uniform(1, 4);

  std::vector<Index> shape;
  for (const double weight : weights) {
    shape.push_back(std::max<Index>(std::llround(std::pow(elements, weight / total)), 2));
    elements /= static_cast<double>(shape.back());
    total -= weight;
  }
  std::vector<int> axes;
  while (std::ranges::is_sorted(axes)) {
    axes.clear();
    for (int axis = 0; axis < rank; ++axis)
      axes.insert(axes.begin() + random.between(0, axis), axis);
  }
  return fmt::format("{}:axes={}", fmt::join(shape, "x"), fmt::join(axes, ","));
}

Shares targets_of(const Movement& spec, Device device) {
  const int size = spec.type.size;
  const bool only_permutes = spec.call == Call::transpose || spec.call == Call::permute;
  if (spec.is_random) return worst_targets(device);
  if (!device.is_cuda()) return only_permutes && (size == 4 || size == 8) ? Shares{0.5} : Shares{};
  if (only_permutes) return size >= 4 ? Shares{0.85, 0.97} : Shares{0.7, 0.9};
  if (spec.call == Call::ratios) return spec.type.is_complex() ? Shares{} : Shares{0.8, 0.95};
  return spec.shape[0] == spec.shape[1] ? Shares{0.8, 0.95} : Shares{0.18, 0.3};
}

}  // namespace

Index Movement::bytes() const { return detail::dense_bytes(type, shape); }

std::optional<Movement> parse_movement(const std::string& text) {
  const std::vector<std::string_view> fields = split(text, ':');
  const auto* found = std::ranges::find(call_names, fields[0]);
  if (found == call_names.end()) return std::nullopt;

  Movement spec;
  spec.name = text;
  spec.call = static_cast<Call>(found - call_names.begin());
  constexpr std::string_view axes_option = "axes=";
  const bool is_permute = spec.call == Call::permute;
  const bool fits = is_permute
                        ? fields.size() == 4 && fields[3].starts_with(axes_option)
                        : fields.size() == 3 && fields[2].find('x') != std::string_view::npos;
  if (!fits) {
    fail("{}: write it as {}:TYPE:{}", text, fields[0], is_permute ? "AxBxC:axes=2,0,1" : "MxN");
  }
  spec.type = spec.call == Call::ratios ? parse_type(text, fields[1], floating_types)
                                        : parse_type(text, fields[1], movable_types);
  spec.shape = parse_numbers(text, fields[2], 'x', 1);
  spec.axes = is_permute ? parse_axes(spec, fields[3].substr(axes_option.size()))
                         : support::transposing_axes(spec.shape.size());
  return spec;
}

std::vector<Movement> standard_movements(Device device) {
  const Sizes& sizes = device.is_cuda() ? gpu_sizes : cpu_sizes;
  std::vector<Movement> cases;
  const auto add = [&](const char* call, std::string_view shape, std::span<const DType> types) {
    for (const DType type : types) {
      cases.push_back(*parse_movement(fmt::format("{}:{}:{}", call, to_string(type), shape)));
    }
  };
  constexpr std::array reals{f32, f64};

  add("transpose", sizes.square, each_size);
  for (const char* shape : sizes.primes) add("transpose", shape, each_size);
  for (const char* shape : sizes.narrow) add("transpose", shape, each_size);
  for (const char* shape : sizes.images) add("permute", shape, each_size);

  add("in-place", sizes.square, each_size);
  add("in-place", sizes.odd_square, reals);
  add("in-place", sizes.primes[0], each_size);
  add("in-place", sizes.primes[1], reals);
  for (const char* shape : sizes.narrow) add("in-place", shape, reals);

  add("ratios", sizes.square, reals);
  for (const char* shape : sizes.primes) add("ratios", shape, reals);
  add("ratios", sizes.small_square, std::array{c64, c128});

  for (int number = 0; number < 30; ++number) {
    add("permute", random_permutation(number, sizes.random_elements), std::array{f32});
    cases.back().is_random = true;
  }
  for (Movement& spec : cases) spec.targets = targets_of(spec, device);
  return cases;
}

Shares median_targets(Device device) { return device.is_cuda() ? Shares{0.8, 0.92} : Shares{0.5}; }

Shares worst_targets(Device device) { return device.is_cuda() ? Shares{0.45, 0.75} : Shares{}; }

}  // namespace diatile::bench
