#include "cases.hpp"

#include <span>
#include <string_view>

#include "fields.hpp"

namespace diatile::bench {
namespace {

using detail::fail;

void parse_orders(Case& spec, std::string_view letters) {
  const bool fits = spec.is_gram ? letters.size() == 1 : letters.size() == 2 || letters.size() == 3;
  if (!fits || letters.find_first_not_of("rc") != std::string_view::npos) {
    fail("{}: order takes r or c for {}", spec.name,
         spec.is_gram ? "x" : "each of a, b and optionally c");
  }
  for (std::size_t i = 0; i < spec.orders.size(); ++i) {
    const std::size_t at = spec.is_gram ? 0 : i;
    if (at < letters.size() && letters[at] == 'c') spec.orders.at(i) = Order::column_major;
  }
}

void parse_option(Case& spec, std::string_view option) {
  const std::string_view value = option.substr(option.find('=') + 1);
  if (option.starts_with("batch=")) {
    spec.batch = parse_number(spec.name, value);
  } else if (option.starts_with("order=")) {
    parse_orders(spec, value);
  } else if (option == "positive") {
    spec.positive = true;
  } else if (option == "wide-weights") {
    spec.wide_weights = true;
  } else if (option == "lower" && !spec.is_gram) {
    spec.lower = true;
  } else {
    fail("{}: \"{}\" is none of batch=B, order=…, positive, wide-weights and, for adb, lower",
         spec.name, option);
  }
}

struct Row {
  const char* operation;
  const char* shape;
  Targets for_f32;
  Targets for_f64;
  bool has_complex;
};

constexpr Targets level{.bar = 0.95, .goal = 1.3};
constexpr Targets narrow_gram{.bar = 2.5, .floor_goal = 0.9};
constexpr Targets middle_gram{.bar = 1.6, .goal = 2.2};
constexpr Targets long_sum{.bar = 1.6, .floor_goal = 0.9};
constexpr Targets tall{.bar = 1.1, .floor_goal = 0.9};
constexpr Targets batched{.bar = 1.4, .floor_goal = 0.9};
constexpr Targets large_f32{.bar = 2, .goal = 3.5};

constexpr std::array gpu_rows{
    Row{"gram", "10000000x16", narrow_gram, narrow_gram, true},
    Row{"gram", "4000000x50", narrow_gram, narrow_gram, true},
    Row{"gram", "2000000x128", narrow_gram, narrow_gram, true},
    Row{"gram", "500000x512", middle_gram, middle_gram, false},
    Row{"adb", "64x64x2000000", long_sum, long_sum, false},
    Row{"adb", "1000000x64x64", tall, tall, false},
    Row{"adb", "16x16x16:batch=100000", batched, batched, true},
    Row{"adb", "64x64x64:batch=20000", batched, batched, true},
    Row{"adb", "4096x4096x4096", large_f32, level, true},
    Row{"adb", "8192x8192x8192", large_f32, level, true},
    Row{"gram", "50000x4096", large_f32, level, true},
    Row{"adb", "1001x777x3003", level, level, true},
    Row{"gram", "3003x1001", level, level, true},
};

constexpr Targets no_slower{.bar = 0.95};
constexpr Targets twice{.bar = 2};

constexpr std::array cpu_rows{
    Row{"gram", "2000000x32", twice, twice, false},
    Row{"gram", "1000000x16", no_slower, no_slower, true},
    Row{"gram", "400000x50", no_slower, no_slower, true},
    Row{"gram", "100000x128", no_slower, no_slower, false},
    Row{"gram", "10000x512", no_slower, no_slower, false},
    Row{"adb", "64x64x200000", no_slower, no_slower, false},
    Row{"adb", "200000x64x64", no_slower, no_slower, false},
    Row{"adb", "16x16x16:batch=10000", no_slower, no_slower, true},
    Row{"adb", "64x64x64:batch=1000", no_slower, no_slower, true},
    Row{"adb", "1024x1024x1024", no_slower, no_slower, true},
    Row{"adb", "2048x2048x2048", no_slower, no_slower, false},
    Row{"gram", "3003x1001", no_slower, no_slower, true},
    Row{"adb", "1001x777x3003", no_slower, no_slower, true},
};

}  // namespace

double Case::bytes() const {
  const Index elements = (is_gram ? 0 : m * k) + k * n + (lower ? m * n / 2 : m * n);
  return static_cast<double>(batch) * (static_cast<double>(elements) * type.size +
                                       static_cast<double>(k) * type.real_part().size);
}

double Case::flops() const {
  const double per_term = (type.is_complex() ? 8 : 2) * (is_gram || lower ? 0.5 : 1);
  return per_term * static_cast<double>(batch * k) * static_cast<double>(m * n);
}

Case parse_case(const std::string& text) {
  Case spec;
  spec.name = text;
  const std::vector<std::string_view> fields = split(text, ':');
  spec.is_gram = fields[0] == "gram";
  const auto sizes = split(fields.size() < 3 ? "" : fields[2], 'x');
  if ((!spec.is_gram && fields[0] != "adb") || sizes.size() != (spec.is_gram ? 2 : 3)) {
    fail(
        "{}: a product starts with gram:TYPE:ROWSxCOLUMNS or adb:TYPE:MxNxK; --help shows the "
        "other cases",
        text);
  }
  spec.type = parse_type(text, fields[1], floating_types);
  spec.n = parse_number(spec.name, sizes[1]);
  spec.m = spec.is_gram ? spec.n : parse_number(spec.name, sizes[0]);
  spec.k = parse_number(spec.name, spec.is_gram ? sizes[0] : sizes[2]);
  for (std::size_t i = 3; i < fields.size(); ++i) parse_option(spec, fields[i]);
  return spec;
}

std::vector<Case> standard_cases(Device device) {
  std::vector<Case> cases;
  for (const Row& row : device.is_cuda() ? std::span<const Row>(gpu_rows) : cpu_rows) {
    for (const DType type : floating_types) {
      if (type.is_complex() && !row.has_complex) continue;
      Case spec = parse_case(fmt::format("{}:{}:{}", row.operation, to_string(type), row.shape));
      spec.targets = type == f32 ? row.for_f32 : row.for_f64;
      if (type.is_complex()) spec.targets = device.is_cuda() ? level : no_slower;
      cases.push_back(spec);
    }
  }
  return cases;
}

}  // namespace diatile::bench
