#include "diatile/ldl.hpp"

#include <cmath>

#include "cli/job.hpp"
#include "cli/ldl_findings.hpp"
#include "cli/options.hpp"
#include "io/elements.hpp"
#include "ops/ldl/conveniences.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* examples =
    R"(  diatile ldl k.mtx                         inertia, determinant and condition
  diatile ldl k.npy --rhs b.npy -o x.npy    solve K·X = B
  diatile ldl k.csv --save-l l.csv --save-d d.csv --save-permutation p.csv
  diatile ldl hilbert.csv --rhs b.csv --precision 1024      entries may be fractions, as 1/3

Solving a singular system, or a breakdown, gives exit status 1, and nothing is written.)";

struct Arguments {
  std::string k;
  std::optional<std::string> rhs, output, l, d, permutation;
  std::optional<std::string> pivot, triangle, zero_tolerance, refinements, dtype, precision;
  bool symmetric = false;
};

// The job's outputs, in order.
enum Output : std::uint8_t { x_output, l_output, d_output, permutation_output };

LdlOptions factor_options(const Arguments& arguments) {
  LdlOptions options{parse_triangle(arguments.triangle.value_or("both"))};
  const std::string pivot = arguments.pivot.value_or("auto");
  if (pivot != "auto" && pivot != "none") {
    fail("--pivot is {}, but must be auto or none", io::excerpt(pivot));
  }
  if (pivot == "none") options.pivoting = Pivoting::none;
  if (const auto& text = arguments.zero_tolerance) {
    const io::Number number = parse_scalar("--zero-tolerance", text, 0);
    if (number.value.imag() != 0 || !(number.value.real() >= 0 && number.value.real() < 1)) {
      fail("--zero-tolerance is {}, but must be at least 0 and below 1", io::excerpt(*text));
    }
    options.zero_tolerance = number.value.real();
  }
  return options;
}

SolveOptions solve_options(const Arguments& arguments) {
  if (!arguments.rhs && arguments.output) {
    fail("-o is for a solution, and needs --rhs; --save-l and --save-d write the factors");
  }
  if (!arguments.refinements) return {};
  if (!arguments.rhs) fail("--refinements needs --rhs");
  for (int steps = 0; steps <= 100; ++steps) {
    if (std::to_string(steps) == *arguments.refinements) return {steps};
  }
  fail("--refinements is {}, but must be from 0 to 100", io::excerpt(*arguments.refinements));
}

// B, and the shape of X, which is a row if B is.
class RightSide {
 public:
  RightSide(Source& source, const Operand& k) : source_(source) {
    const io::FileInfo& file = source.info();
    const int rank = file.shape.size();
    auto sides = detail::ldl::read_right_sides(k.shape(), file.shape);
    is_row_ = !sides && rank >= 2 && file.shape[rank - 2] == 1;
    if (is_row_) sides = detail::ldl::read_right_sides(k.shape(), exchanged(file.shape));
    if (!sides) {
      fail("B ({}, {}) does not fit {}: it must be a vector of {}, or have as many rows{}{}",
           file.name, to_string(file.shape), k.describe(), k.rows(),
           rank > 2 ? ", with batch axes that broadcast" : "", file.advice);
    }
    are_vectors_ = sides->are_vectors;
    solution_ = is_row_ ? exchanged(sides->solution) : sides->solution;
  }

  [[nodiscard]] Source& source() const { return source_; }
  [[nodiscard]] const Extents& solution() const { return solution_; }

  [[nodiscard]] ConstView load(DType type) const {
    const ConstView b = source_.load(type);
    if (const auto entry = io::find_non_finite(b)) {
      fail("B ({}) must be finite, but {}", source_.info().name, *entry);
    }
    return b;
  }

  std::vector<double> solve(Context& context, const LdlFactor& factor, const ConstView& b,
                            const View& x, const SolveOptions& options) const {
    return detail::ldl::solve_broadcast(context, factor, is_row_ ? b.transposed() : b,
                                        is_row_ ? x.transposed() : x, are_vectors_, options)
        .backward_errors(context);
  }

 private:
  static Extents exchanged(Extents shape) {
    std::swap(shape[shape.size() - 2], shape[shape.size() - 1]);
    return shape;
  }

  Source& source_;
  bool is_row_, are_vectors_;
  Extents solution_;
};

struct Result {
  std::string name;
  DType type;
  Extents shape;  // With no elements, if it is not wanted.
};

void check_room(const Operand& k, DType k_type, const std::optional<RightSide>& b,
                const std::vector<Result>& results) {
  std::vector<MemoryUse> uses{{fmt::format("the factor, with its copy of {},", k.describe()),
                               2 * io::array_bytes(k_type, k.shape())},
                              memory_of_file(k.source().info(), k.source().load_bytes(k_type))};
  for (const Result& result : results) {
    uses.push_back(memory_of_array(result.name, result.type, result.shape));
  }
  if (b) {
    const DType type = results[x_output].type;
    uses.push_back(memory_of_file(b->source().info(), b->source().load_bytes(type)));
    uses.push_back({"refining the solution", 6 * io::array_bytes(type, b->solution())});
  }
  check_memory(uses);
}

// A third of n³ for the factor, and 4n² for each step with each right-hand side.
Work work_of(const ConstView& k, const std::vector<Result>& results, int refinements) {
  const auto n = static_cast<double>(k.extent(-1));
  const double solved =
      io::array_bytes(results[x_output].type, results[x_output].shape) / k.dtype().size;
  const double flops = static_cast<double>(k.size()) * n / 3 + 4 * n * solved * (1 + refinements);
  double bytes = io::array_bytes(k.dtype(), k.shape()) + solved * k.dtype().size;
  for (const Result& result : results) bytes += io::array_bytes(result.type, result.shape);
  return {k.dtype(), flops * (k.dtype().is_complex() ? 4 : 1), bytes};
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  LdlOptions options = factor_options(arguments);
  const SolveOptions solving = solve_options(arguments);
  const io::Reading reading = parse_precision(arguments.precision, Integers::as_reals);
  const std::optional<DType> dtype = parse_dtype(arguments.dtype, reading);
  Job job("ldl",
          {{"-o", "output", arguments.output, arguments.rhs.has_value()},
           {"--save-l", "l", arguments.l},
           {"--save-d", "d", arguments.d},
           {"--save-permutation", "permutation", arguments.permutation, false, false}},
          settings, console, reading);
  const Operand k("K", job.open(arguments.k), {}, VectorIs::column);
  const io::FileInfo& file = k.source().info();
  if (k.rows() != k.columns()) fail("{} must be square{}", k.describe(), file.advice);
  std::optional<RightSide> b;
  if (arguments.rhs) b.emplace(job.open(*arguments.rhs), k);

  const DType type = dtype.value_or(job.promoted_type());
  // A real K stays real beside a complex B, which is a quarter of the work.
  const DType k_type = dtype || file.dtype.is_complex() ? type : type.real_part();
  const Extents none{0};
  const std::vector<Result> results{
      {"X", type, b ? b->solution() : none},
      {"L", k_type, arguments.l ? k.shape() : none},
      {"D", k_type, arguments.d ? k.shape() : none},
      {"the permutation", io::i64, arguments.permutation ? leading_axes(k.shape(), 1) : none}};
  job.check_outputs_hold({results[0].shape, results[1].shape, results[2].shape, results[3].shape});
  check_room(k, k_type, b, results);

  std::vector inputs{k.source().load(k_type)};
  if (b) inputs.push_back(b->load(type));
  // With no imaginary parts it is Hermitian too, and has an inertia.
  options.conjugate = !((arguments.symmetric || file.is_symmetric) && k_type.is_complex() &&
                        io::find_imaginary(inputs[0]));
  LdlFindings findings{k, k.viewed(inputs[0]), options};
  findings.check_triangle(console);
  std::vector<Array> arrays;
  arrays.reserve(results.size());
  for (const Result& result : results) arrays.emplace_back(result.type, result.shape);

  std::string method;
  const auto compute = [&](Context& context, std::span<const ConstView> in,
                           std::span<const View> out) {
    const LdlFactor factor = ldl(context, k.viewed(in[0]), options);
    method = context.last_method();
    findings.summaries = factor.summaries(context);
    findings.conditions = factor.conditions(context);
    if (b) findings.errors = b->solve(context, factor, in[1], out[x_output], solving);
    if (arguments.l) factor.lower(context, out[l_output]);
    if (arguments.d) {
      detail::ldl::write_block_diagonal(context, factor, options.conjugate, out[d_output]);
    }
    if (arguments.permutation) factor.permutation(context, out[permutation_output]);
  };
  Outcome outcome = job.compute({work_of(findings.k, results, solving.refinements),
                                 inputs,
                                 {arrays.begin(), arrays.end()},
                                 false,
                                 compute});
  outcome.method = method;

  findings.check_input();
  std::vector<ConstView> views(arrays.begin(), arrays.end());
  if (!b) views[x_output] = findings.k;  // For the report's shape and type.
  const auto add_keys = [&](Json& report) { findings.add_to(report); };
  if (const auto refusal = findings.refusal()) {
    job.add_findings("", add_keys);
    return job.answer_no(views[x_output], outcome, refusal->reason, refusal->entry);
  }
  findings.warn(console);
  for (const Output factor : {l_output, d_output}) job.warn_if_not_finite(views[factor]);
  job.add_findings(findings.as_text(), add_keys);
  return job.finish(views, outcome);
}

}  // namespace

Command ldl_command() {
  const auto arguments = std::make_shared<Arguments>();
  const std::vector<Option> options{
      {"K", "FILE", "A symmetric or Hermitian matrix, or a batch of them", &arguments->k},
      {"--rhs", "B", "Solve K·X = B, for a vector or a matrix of columns", &arguments->rhs},
      output_option("X", arguments->output),
      {"--pivot", "HOW", "auto (the default), or none for definite and quasi-definite matrices",
       &arguments->pivot},
      {"--triangle", "PART", "Read both (the default), lower or upper", &arguments->triangle},
      {"--symmetric", "", "A complex K is symmetric, not Hermitian", &arguments->symmetric},
      {"--zero-tolerance", "NUMBER", "The relative error that may hide a zero pivot (default: 16ε)",
       &arguments->zero_tolerance},
      {"--refinements", "N", "The most steps of iterative refinement (default: 2)",
       &arguments->refinements},
      {"--save-l", "FILE", "Write the unit lower triangle L", &arguments->l},
      {"--save-d", "FILE", "Write D, as a block-diagonal matrix", &arguments->d},
      {"--save-permutation", "FILE", "Write the row of K, from 0, for each row of the factors",
       &arguments->permutation},
      dtype_option(arguments->dtype),
      precision_option(arguments->precision)};
  return {"ldl", "Factor P·K·Pᵀ = L·D·Lᴴ: inertia, determinant and solutions", examples, options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
