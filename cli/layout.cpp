#include "diatile/antenna/layout.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "antenna/files/layout_write.hpp"
#include "cli/executor.hpp"
#include "cli/options.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::cli {
namespace {

using antenna::Layout;
using io::excerpt;
using io::fail;

constexpr const char* examples =
    R"(  diatile layout line 100 --spacing 0.5 -o line.csv      along x
  diatile layout grid 16x16 --spacing 0.5,0.7            printed as CSV; x varies fastest
  diatile layout grid 100 100 --jitter 0.1 --seed 7 -o grid.npy
  diatile layout triangular 20x23 -o triangles.csv       23 rows of 20
  diatile layout rings 9 -o rings.csv                    a centre and 9 rings
  diatile layout spiral 64 --radius 2.5 -o spiral.csv    a sunflower
  diatile layout cylinder 32 8 -o cylinder.csv           8 rings of 32 that look outward

Layouts are centred on the origin. Lengths are in any one unit, such as metres or wavelengths.)";

struct Arguments {
  std::string kind, count;
  std::optional<std::string> second_count, spacing, radius, jitter, seed, output;
};

struct Sizes {
  std::vector<Index> counts;
  std::vector<double> spacings;  // One, or one for each count.
  std::optional<double> radius;
};

Layout make_line(const Sizes& sizes) {
  return antenna::line_layout(sizes.counts[0], sizes.spacings[0]);
}
Layout make_grid(const Sizes& sizes) {
  return antenna::grid_layout(sizes.counts[0], sizes.counts[1], sizes.spacings.front(),
                              sizes.spacings.back());
}
Layout make_triangular(const Sizes& sizes) {
  return antenna::triangular_layout(sizes.counts[0], sizes.counts[1], sizes.spacings[0]);
}
Layout make_rings(const Sizes& sizes) {
  return antenna::rings_layout(sizes.counts[0], sizes.spacings[0]);
}
// By default, each element has as much area as in a square grid.
Layout make_spiral(const Sizes& sizes) {
  const double steps = std::sqrt(static_cast<double>(sizes.counts[0]) / std::numbers::pi);
  return antenna::spiral_layout(sizes.counts[0], sizes.radius.value_or(steps * sizes.spacings[0]));
}
// By default, neighbours in a ring are one spacing apart along its arc.
Layout make_cylinder(const Sizes& sizes) {
  const double steps = static_cast<double>(sizes.counts[0]) / (2 * std::numbers::pi);
  return antenna::cylinder_layout(sizes.counts[0], sizes.counts[1],
                                  sizes.radius.value_or(steps * sizes.spacings[0]),
                                  sizes.spacings[0]);
}

struct LayoutKind {
  std::string_view name;
  std::size_t counts;
  std::string_view counts_are;
  Layout (*make)(const Sizes&);
};

constexpr std::array<LayoutKind, 6> kinds{{
    {"line", 1, "the number of elements, as in 100", make_line},
    {"grid", 2, "the numbers along x and y, as in 16x16", make_grid},
    {"triangular", 2, "the numbers along x and y, as in 16x16", make_triangular},
    {"rings", 1, "the number of rings, as in 9", make_rings},
    {"spiral", 1, "the number of elements, as in 64", make_spiral},
    {"cylinder", 2, "the numbers around and along it, as in 32x8", make_cylinder},
}};

const LayoutKind& kind_named(const std::string& name) {
  for (const LayoutKind& kind : kinds) {
    if (kind.name == io::lowercase(name)) return kind;
  }
  fail("the kind of layout is {}, but must be line, grid, triangular, rings, spiral or cylinder",
       excerpt(name));
}

// The parts of 16x16, 16×16 or 0.5,0.7.
std::vector<std::string> sides_of(std::string_view text) {
  std::vector<std::string> sides(1);
  while (!text.empty()) {
    if (std::ranges::any_of(std::array{"x", "X", "×", ","},
                            [&](const char* mark) { return io::consume(text, mark); })) {
      sides.emplace_back();
    } else {
      sides.back() += text.front();
      text.remove_prefix(1);
    }
  }
  return sides;
}

std::optional<Index> parse_whole(std::string_view text) {
  text = io::trimmed(text);
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return value;
}

std::vector<Index> parse_counts(const LayoutKind& kind, const Arguments& arguments) {
  std::vector<std::string> sides = sides_of(arguments.count);
  if (arguments.second_count) sides.push_back(*arguments.second_count);
  std::vector<Index> counts;
  counts.reserve(sides.size());
  for (const std::string& side : sides) counts.push_back(parse_whole(side).value_or(0));
  if (counts.size() == kind.counts && std::ranges::min(counts) >= 1) return counts;
  fail("layout {} takes {}, but got {}", kind.name, kind.counts_are,
       excerpt(arguments.count + (arguments.second_count ? " " + *arguments.second_count : "")));
}

double parse_length(std::string_view flag, const std::string& text, bool may_be_zero = false) {
  const double length = io::parse_real(io::trimmed(text)).value_or(-1);
  if (std::isfinite(length) && (length > 0 || (may_be_zero && length == 0))) return length;
  fail("{} is {}, but must be a positive number with no unit, such as 0.5", flag, excerpt(text));
}

Sizes parse_sizes(const LayoutKind& kind, const Arguments& arguments) {
  Sizes sizes{parse_counts(kind, arguments), {}, {}};
  const std::string spacing = arguments.spacing.value_or("0.5");
  const std::vector<std::string> sides = sides_of(spacing);
  if (sides.size() > (kind.name == "grid" ? 2 : 1)) {
    fail("--spacing is {}, but layout {} takes one number, such as 0.5{}", excerpt(spacing),
         kind.name, kind.name == "grid" ? ", or two, such as 0.5,0.7" : "");
  }
  for (const std::string& side : sides) sizes.spacings.push_back(parse_length("--spacing", side));
  if (!arguments.radius) return sizes;
  if (kind.name != "spiral" && kind.name != "cylinder") {
    fail("--radius is for a spiral or a cylinder; give layout {} its --spacing", kind.name);
  }
  if (kind.name == "spiral" && arguments.spacing) {
    fail("--radius and --spacing both set the size of a spiral; give one of them");
  }
  sizes.radius = parse_length("--radius", *arguments.radius);
  return sizes;
}

antenna::Vector3 extent_of(const Layout& layout) {
  antenna::Vector3 extent{};
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    const auto [least, most] = std::ranges::minmax(
        layout.positions, {}, [axis](const antenna::Vector3& position) { return position[axis]; });
    extent[axis] = most[axis] - least[axis];
  }
  return extent;
}

void report(const Layout& layout, const Arguments& arguments, double seconds, Console& console) {
  Json object;
  object["command"] = "layout";
  object["device"] = "cpu";
  object["seconds"] = seconds;
  object["kind"] = layout.source;
  object["elements"] = layout.positions.size();
  object["extent"] = extent_of(layout);
  object["oriented"] = !layout.orientations.empty();
  object["output"] = arguments.output ? Json(*arguments.output) : Json();
  object["remarks"] = layout.remarks;
  console.report(object);
}

void summarise(const Layout& layout, const io::OutputPath& path, Console& console) {
  const antenna::Vector3 extent = extent_of(layout);
  console.summary(
      fmt::format("layout: {} of {}, spanning {:g} × {:g} × {:g}{}\n", layout.source,
                  io::counted(std::ssize(layout.positions), "element"), extent[0], extent[1],
                  extent[2], path.is_standard_output() ? "" : ", written to " + path.name()),
      path.is_standard_output());
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  const LayoutKind& kind = kind_named(arguments.kind);
  const Sizes sizes = parse_sizes(kind, arguments);
  const double jitter = parse_length("--jitter", arguments.jitter.value_or("0"), true);
  if (arguments.seed && !arguments.jitter) fail("--seed has no effect without --jitter");
  const std::uint64_t seed = parse_seed(arguments.seed);
  const Executor checks_the_settings(settings, console);
  const io::Destination destination(arguments.output.value_or("-"));
  if (settings.json && arguments.output && destination.path().is_standard_output()) {
    fail("--json keeps standard output for its report; give -o a file");
  }
  detail::antenna::check_layout_destination(destination, kind.name == "cylinder");

  const auto start = std::chrono::steady_clock::now();
  Layout layout = kind.make(sizes);
  if (jitter > 0) layout = antenna::jittered(std::move(layout), jitter, seed);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  if (!destination.path().is_stream()) console.progress("writing " + destination.path().name());
  if (arguments.output || !settings.json) detail::antenna::write_layout(destination, layout);
  if (settings.json) {
    report(layout, arguments, elapsed.count(), console);
  } else {
    summarise(layout, destination.path(), console);
  }
  return ExitStatus::done;
}

}  // namespace

Command layout_command() {
  const auto arguments = std::make_shared<Arguments>();
  const std::vector<Option> options{
      {"KIND", "NAME", "line, grid, triangular, rings, spiral or cylinder", &arguments->kind},
      {"COUNT", "N", "Elements, or rings; NxM for a grid, triangular or cylinder",
       &arguments->count},
      {"SECOND", "M", "The second count, as in 16 16", &arguments->second_count},
      {"--spacing", "D", "Between neighbours (default: 0.5); DX,DY for a grid",
       &arguments->spacing},
      {"--radius", "R", "Of a spiral or cylinder (default: from the spacing)", &arguments->radius},
      {"--jitter", "AMOUNT", "Move each element at random, by up to this along x and along y",
       &arguments->jitter},
      {"--seed", "N", "For --jitter (default: 0)", &arguments->seed},
      {"-o,--output", "FILE", "A .csv, .tsv, .txt, .npy or .mtx file (default: print CSV)",
       &arguments->output}};
  return {"layout", "Write the positions of an antenna array's elements", examples, options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
