#include "diatile/ratios.hpp"

#include "cli/job.hpp"
#include "cli/options.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

constexpr const char* examples = R"(  diatile ratios a.npy -o l.npy
  diatile ratios a.csv --triangle both                 A·diag(A)⁻¹, printed as text
  diatile ratios a.mtx -o l.mtx --transposed lt.mtx    L and Lᵀ from one pass

A zero on the diagonal gives exit status 1, and nothing is written.)";

struct Arguments {
  std::string a;
  std::optional<std::string> output, transposed, triangle, dtype, precision;
};

Extents index_of(DiagonalZero zero, const Extents& batch) {
  Extents index = batch;
  for (int axis = batch.size() - 1; axis >= 0; --axis) {
    index[axis] = zero.matrix % batch[axis];
    zero.matrix /= batch[axis];
  }
  index.push_back(zero.index);
  index.push_back(zero.index);
  return index;
}

Extents matrices(Extents batch, Index rows, Index columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

// The shapes of L and, if it is asked for, of its transpose.
std::vector<Extents> result_shapes(const Operand& a, Triangle triangle, bool transposed) {
  if (triangle != Triangle::lower && a.rows() < a.columns()) {
    io::fail("{} has no diagonal entry in column {}, so only its lower triangle can be divided",
             a.describe(), a.rows() + 1);
  }
  std::vector shapes{matrices(a.batch(), a.rows(), a.columns())};
  if (transposed) shapes.push_back(matrices(a.batch(), a.columns(), a.rows()));
  return shapes;
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  const Triangle triangle = parse_triangle(arguments.triangle.value_or("lower"));
  const io::Reading reading = parse_precision(arguments.precision, Integers::as_reals);
  const std::optional<DType> dtype = parse_dtype(arguments.dtype, reading);
  Job job(
      "ratios",
      {{"-o", "output", arguments.output}, {"--transposed", "transposed", arguments.transposed}},
      settings, console, reading);
  const Operand a("A", job.open(arguments.a), {}, VectorIs::column);
  const DType type = dtype.value_or(job.promoted_type());
  const std::vector<Extents> shapes = result_shapes(a, triangle, arguments.transposed.has_value());
  job.check_outputs_hold(shapes);

  std::vector<MemoryUse> uses{memory_of_array("the result", type, shapes[0]),
                              memory_of_file(a.source().info(), a.source().load_bytes(type))};
  if (arguments.transposed) uses.push_back(memory_of_array("its transpose", type, shapes[1]));
  check_memory(uses);
  const ConstView input = a.source().load(type);
  std::vector<Array> results;
  results.reserve(shapes.size());
  for (const Extents& shape : shapes) results.emplace_back(type, shape);

  std::optional<RatiosStatus> status;
  const auto compute = [&](Context& context, std::span<const ConstView> inputs,
                           std::span<const View> outputs) {
    status.reset();  // So that a second run reuses its memory.
    status = ratios(context, a.viewed(inputs[0]), outputs[0],
                    {.triangle = triangle,
                     .transposed = outputs.size() > 1 ? std::optional(outputs[1]) : std::nullopt});
  };
  const Work work{type, static_cast<double>(input.size()),
                  static_cast<double>(1 + shapes.size()) * io::array_bytes(type, shapes[0])};
  const Outcome outcome =
      job.compute({work, {input}, {results.begin(), results.end()}, false, compute});

  if (const auto zero = status ? status->first_zero(*outcome.context) : std::nullopt) {
    const Extents entry = index_of(*zero, a.batch());
    return job.answer_no(results[0], outcome,
                         fmt::format("{} has a zero on its diagonal, at {}", a.describe(),
                                     io::describe_place(entry)),
                         entry);
  }
  job.warn_if_not_finite(results[0]);
  return job.finish({results.begin(), results.end()}, outcome);
}

}  // namespace

Command ratios_command() {
  const auto arguments = std::make_shared<Arguments>();
  const std::vector<Option> options{
      {"A", "FILE", "An m×n matrix, or a batch of them", &arguments->a},
      output_option("L", arguments->output),
      {"--transposed", "LT", "Also write the transpose of the result", &arguments->transposed},
      {"--triangle", "PART", "Divide lower (the default), upper or both; the rest is copied",
       &arguments->triangle},
      dtype_option(arguments->dtype),
      precision_option(arguments->precision)};
  return {"ratios", "Divide by the diagonal: L[i][j] = A[i][j] / A[j][j] for i ≥ j", examples,
          options, [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
