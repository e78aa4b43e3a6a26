#include <algorithm>

#include "cli/fourier_work.hpp"
#include "cli/options.hpp"
#include "cli/points.hpp"
#include "io/columns.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* examples =
    R"(  diatile fourier-sum r.csv c.csv s.csv                        a sum for each row of s.csv
  diatile fourier-sum r.csv none --grid -1:1:201 --grid -1:1:201 -o pattern.npy
  diatile fourier-sum r.npy c.npy --grid u.txt --grid 0:0:1 --tolerance 1e-12
  diatile fourier-sum stations.csv none s.csv --columns x,y    a table with other columns too
  diatile fourier-sum r.npy field.npy s.npy --adjoint -o c.npy

For an antenna array, positions are in wavelengths and directions are direction cosines.)";

struct Arguments {
  std::string positions, weights;
  std::optional<std::string> directions, columns, output, tolerance, method, memory_limit, dtype;
  std::vector<std::string> grid;
  bool adjoint = false;
};

double parse_tolerance(const std::optional<std::string>& text) {
  if (!text) return FourierOptions{}.tolerance;
  const std::optional<double> tolerance = io::parse_real(*text);
  if (tolerance && *tolerance >= least_fourier_tolerance_c128 && *tolerance < 1) return *tolerance;
  fail("--tolerance is {}, but must be at least {} and below 1", io::excerpt(*text),
       least_fourier_tolerance_c128);
}

FourierMethod parse_method(const std::string& text) {
  if (text == "auto") return FourierMethod::automatic;
  if (text == "direct") return FourierMethod::direct;
  if (text == "separable") return FourierMethod::separable;
  if (text == "nufft") return FourierMethod::nufft;
  fail("--method is {}, but must be auto, direct, separable or nufft", io::excerpt(text));
}

// The library takes 0 for its default.
std::size_t parse_memory_limit(const std::optional<std::string>& text) {
  if (!text) return 0;
  return std::max<std::size_t>(1, parse_bytes("--memory", text, "512M or 4G"));
}

// None if it is for the files to decide.
std::optional<DType> parse_result_type(const std::optional<std::string>& text, double tolerance) {
  const bool needs_double = tolerance < least_fourier_tolerance_c64;
  if (!text) return needs_double ? std::optional(c128) : std::nullopt;
  if (*text == "c128") return c128;
  if (*text != "c64") {
    fail("--dtype is {}, but must be c64 or c128, since the sums are complex", io::excerpt(*text));
  }
  if (!needs_double) return c64;
  fail("--tolerance is {}, but c64 results reach only {}; give --dtype c128, or a larger tolerance",
       tolerance, least_fourier_tolerance_c64);
}

// A range, or else null, for each --grid.
std::vector<std::optional<Range>> parse_grid(const Arguments& arguments) {
  if (arguments.directions && !arguments.grid.empty()) {
    fail("there are both DIRECTIONS ({}) and --grid; for a grid, put --grid before each axis",
         *arguments.directions);
  }
  if (!arguments.directions && arguments.grid.empty()) {
    fail("directions are needed: a file after POSITIONS and WEIGHTS, or --grid for each axis");
  }
  std::vector<std::optional<Range>> ranges;
  ranges.reserve(arguments.grid.size());
  for (const std::string& axis : arguments.grid) ranges.push_back(parse_range(axis));
  return ranges;
}

Source& open_positions(Job& job, const std::string& path, const io::Columns& columns) {
  try {
    return job.open(path, columns);
  } catch (const io::LabelError& error) {
    fail("{}, or choose the coordinates with --columns", error.what());
  }
}

// The list, or the axes of the grid.
std::vector<Points> open_directions(Job& job, const Arguments& arguments,
                                    const std::vector<std::optional<Range>>& ranges,
                                    const Points& positions) {
  const Index wanted = positions.dimensions();
  std::vector<Points> lists;
  if (arguments.directions) {
    const Points& list =
        lists.emplace_back("DIRECTIONS", job.open(*arguments.directions), wanted == 1);
    if (list.dimensions() == wanted) return lists;
    fail("{} is {}-D, but {} is {}-D", positions.describe(), wanted, list.describe(),
         list.dimensions());
  }
  if (std::ssize(ranges) != wanted) {
    fail(
        "{} is {}-D, but --grid is given {}; give it for each coordinate, or choose some with "
        "--columns",
        positions.describe(), wanted, io::counted(std::ssize(ranges), "time"));
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (const auto& range = ranges[i]) {
      lists.emplace_back(*range);
      continue;
    }
    const Points& axis = lists.emplace_back("--grid", job.open(arguments.grid[i]), true);
    if (axis.dimensions() != 1) fail("{} must be one row or one column", axis.describe());
  }
  return lists;
}

// WEIGHTS: what is summed, with an entry for each position, or for each direction in the adjoint.
class Summands {
 public:
  Summands(Job& job, const Arguments& arguments, const Extents& core)
      : source_(arguments.weights == "none" ? nullptr : &job.open(arguments.weights)),
        core_rank_(core.size()),
        shape_(core) {
    if (source_ == nullptr) return;
    const io::FileInfo& file = source_->info();
    const Extents& stored = file.shape;
    if (core.size() == 1 && is_vector_of(stored, core[0])) return;
    shape_ = stored;
    if (stored.size() >= core.size() &&
        std::equal(core.begin(), core.end(), stored.end() - core.size())) {
      return;
    }
    // Two columns are as likely to be the parts of complex numbers as two vectors.
    const bool has_columns = core.size() == 1 && stored.size() == 2 && stored[0] == core[0];
    fail("WEIGHTS ({}, {}) must have an entry for each of the {} {}{}{}", file.name,
         to_string(stored), to_string(core), arguments.adjoint ? "directions" : "positions",
         has_columns ? "; write a complex number in one cell, as 1+2j, and several vectors as rows"
                     : "",
         file.advice);
  }

  [[nodiscard]] Extents batch() const { return leading_axes(shape_, core_rank_); }

  [[nodiscard]] MemoryUse memory() const {
    if (source_ == nullptr) return memory_of_array("the ones", f32, shape_);
    return memory_of_file(source_->info(), source_->load_bytes(type()));
  }

  ConstView load() {
    if (source_ == nullptr) {
      Array& ones = ones_.emplace(f32, shape_);
      std::fill_n(ones.data<float>(), ones.view().size(), 1.0F);
      return ones.view();
    }
    const ConstView stored = source_->load(type());
    if (stored.shape() == shape_) return stored;
    return {stored.device(), stored.data(), stored.dtype(), shape_};
  }

 private:
  [[nodiscard]] DType type() const {
    const DType type = source_->info().dtype;
    return type.is_complex() || type == f32 ? type : f64;
  }

  Source* source_;  // Null for ones.
  int core_rank_;
  Extents shape_;
  std::optional<Array> ones_;
};

Extents joined(Extents batch, const Extents& core) {
  for (const Index extent : core) batch.push_back(extent);
  return batch;
}

// The inputs are the summands, the positions, and then the list or the axes.
Task task_for(const Arguments& arguments, const FourierOptions& options,
              const std::vector<ConstView>& inputs, const View& result, const Extents& batch) {
  const auto directions_in = [is_list = arguments.grid.empty()](std::span<const ConstView> all) {
    return is_list ? Directions(all[2]) : Directions::grid({all.begin() + 2, all.end()});
  };
  double vectors = 1;
  for (const Index extent : batch) vectors *= static_cast<double>(extent);
  Work work{result.dtype(),
            fourier_flops(measure_fourier(inputs[1], directions_in(inputs), vectors), options),
            io::array_bytes(result.dtype(), result.shape())};
  for (const ConstView& input : inputs) work.bytes += io::array_bytes(input.dtype(), input.shape());

  const auto transform = arguments.adjoint ? fourier_adjoint : fourier_sum;
  const auto compute = [=](Context& context, std::span<const ConstView> stored,
                           std::span<const View> outputs) {
    transform(context, stored[1], stored[0], directions_in(stored), outputs[0], options);
  };
  return {work, inputs, {result}, false, compute};
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  const FourierOptions options{parse_tolerance(arguments.tolerance),
                               parse_method(arguments.method.value_or("auto")),
                               parse_memory_limit(arguments.memory_limit)};
  const std::optional<DType> dtype = parse_result_type(arguments.dtype, options.tolerance);
  const io::Columns columns =
      arguments.columns ? io::parse_columns("--columns", *arguments.columns) : io::Columns{};
  const std::vector<std::optional<Range>> ranges = parse_grid(arguments);

  Job job("fourier-sum", {{"-o", "output", arguments.output}}, settings, console);
  Points positions("POSITIONS", open_positions(job, arguments.positions, columns),
                   arguments.grid.size() == 1 && columns.empty());
  std::vector<Points> directions = open_directions(job, arguments, ranges, positions);
  positions.warn_if_misordered(console);
  directions.front().warn_if_misordered(console);
  Extents from{positions.count()};
  Extents to;
  for (const Points& list : directions) to.push_back(list.count());
  if (arguments.adjoint) std::swap(from, to);
  Summands summands(job, arguments, from);
  const Extents shape = joined(summands.batch(), to);
  const DType type = dtype.value_or(job.promoted_type(true));
  job.check_outputs_hold({shape});

  std::vector uses{memory_of_array("the result", type, shape), summands.memory(),
                   positions.memory()};
  for (const Points& list : directions) uses.push_back(list.memory());
  check_memory(uses);
  std::vector inputs{summands.load(), positions.load()};
  for (Points& list : directions) inputs.push_back(list.load());

  Array result(type, shape);
  const Outcome outcome =
      job.compute(task_for(arguments, options, inputs, result, summands.batch()));
  job.warn_if_not_finite(result);
  return job.finish({result.view()}, outcome);
}

}  // namespace

Command fourier_sum_command() {
  const auto arguments = std::make_shared<Arguments>();
  const std::vector<Option> options{
      {"POSITIONS", "FILE", "M rows of 1 to 3 coordinates", &arguments->positions},
      {"WEIGHTS", "FILE", "M numbers, a row of M for each of several sums, or none for ones",
       &arguments->weights},
      {"DIRECTIONS", "FILE", "N rows of as many coordinates; or use --grid",
       &arguments->directions},
      {"--columns", "LIST", "The coordinates in POSITIONS, by name (x,y) or by number from 1 (4,5)",
       &arguments->columns},
      {"--grid", "AXIS", "A file or START:STOP:COUNT; once for each coordinate", &arguments->grid},
      output_option("R", arguments->output),
      {"--tolerance", "NUMBER", "The largest error, as a fraction of Σ|weights| (default: 1e-6)",
       &arguments->tolerance},
      {"--method", "NAME", "auto (the default), direct, separable or nufft", &arguments->method},
      {"--adjoint", "", "Sum a value for each direction, with exp(−2πi·r·s), at each position",
       &arguments->adjoint},
      {"--memory", "SIZE", "Memory besides the arrays, such as 4G (default: half of free)",
       &arguments->memory_limit},
      {"--dtype", "TYPE", "c64 or c128 (default: c64 if the files and the tolerance allow)",
       &arguments->dtype}};
  return {"fourier-sum", "Sums of plane waves: R(s) = Σ c·exp(2πi·r·s)", examples, options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
