#include "cli/product_job.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "diatile/copy.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

using io::fail;

Factor parse_beta(const ProductArguments& arguments, const io::Reading& reading) {
  Factor beta = parse_factor("--beta", arguments.beta, arguments.initial ? 1 : 0, reading);
  if (!beta.equals(0) && !arguments.initial) {
    fail("--beta scales the matrix that the product is added to; name that with --initial");
  }
  return beta;
}

// The same elements, repeated along the leading axes of `shape`.
ConstView broadcast_to(const ConstView& view, const Extents& shape) {
  Extents strides;
  for (int axis = view.rank() - shape.size(); axis < view.rank(); ++axis) {
    strides.push_back(axis < 0 || view.extent(axis) == 1 ? 0 : view.stride(axis));
  }
  return {view.device(), view.data(), view.dtype(), shape, strides};
}

}  // namespace

void ProductArguments::add_options(std::vector<Option>& options, const std::string& letter) {
  options.insert(options.end(),
                 {output_option(letter, output),
                  dtype_option(dtype),
                  precision_option(precision),
                  {"--alpha", "NUMBER", "Scale the product, by a real or complex number", &alpha},
                  {"--initial", "FILE", "Add the product to this matrix", &initial},
                  {"--beta", "NUMBER", "Scale the initial matrix (default: 1)", &beta}});
}

ProductJob::ProductJob(std::string name, const ProductArguments& arguments,
                       const Settings& settings, Console& console)
    : arguments_(arguments),
      console_(console),
      reading_(parse_precision(arguments.precision, Integers::kept)),
      dtype_(parse_dtype(arguments.dtype, reading_)),
      alpha_(parse_factor("--alpha", arguments.alpha, 1, reading_)),
      beta_(parse_beta(arguments, reading_)),
      job_(std::move(name), {{"-o", "output", arguments.output}}, settings, console, reading_) {}

void ProductJob::run(const Product& product) {
  const bool is_alpha_real = alpha_.value.to_complex().imag() == 0;
  if (product.hermitian && (!is_alpha_real || beta_.value.to_complex().imag() != 0)) {
    fail(
        "{} must be real, since Xᴴ·diag(d)·X is Hermitian; use --unconjugated for Xᵀ·diag(d)·X, or "
        "adb with --adjoint-a",
        is_alpha_real ? "--beta" : "--alpha");
  }
  const Extents shape = open_weights_and_initial(product);
  const DType type = exact_type(product).value_or(
      dtype_.value_or(job_.promoted_type(alpha_.type.is_complex() || beta_.type.is_complex())));
  job_.check_outputs_hold({shape});
  check_memory(memory_uses(product, type, shape));

  Array result = starting_result(type, shape);
  const Outcome outcome = compute(product, result);
  job_.warn_if_not_finite(result);
  job_.finish({result.view()}, outcome);
}

// Returns the result's shape.
Extents ProductJob::open_weights_and_initial(const Product& product) {
  Extents shape;
  std::string so_far;
  const auto join = [&](const Extents& batch, const std::string& description) {
    const auto joined = broadcast(shape, batch);
    if (!joined) fail("the batch axes of {} do not match those of {}", description, so_far);
    shape = *joined;
    if (batch.size() > 0) so_far += (so_far.empty() ? "" : " and ") + description;
  };
  for (const Operand& matrix : product.matrices) join(matrix.batch(), matrix.describe());
  if (arguments_.weights && *arguments_.weights != "none") {
    weights_.emplace(open(*arguments_.weights), product.k, shape, product.reason_for_k);
    join(weights_->batch(), weights_->describe());
  }
  if (arguments_.initial) {
    initial_.emplace("the initial matrix", open(*arguments_.initial), Modifiers{},
                     product.rows == 1 ? VectorIs::row : VectorIs::column);
    if (initial_->rows() != product.rows || initial_->columns() != product.columns) {
      fail("the product is {}×{}, so it cannot be added to {}", product.rows, product.columns,
           initial_->describe());
    }
    join(initial_->batch(), initial_->describe());
  }
  shape.push_back(product.rows);
  shape.push_back(product.columns);
  return shape;
}

// If every number is an mp::integer, one that holds any result.
std::optional<DType> ProductJob::exact_type(const Product& product) const {
  bool is_whole = true;
  const auto bits_of = [&](DType type, const Factor* factor = nullptr) -> std::int64_t {
    is_whole = is_whole && type.kind == Kind::mp_integer;
    return factor != nullptr && factor->equals(1) ? 0 : type.bits() - 1;
  };
  std::int64_t term = bits_of(alpha_.type, &alpha_) + std::bit_width<std::uint64_t>(product.k);
  // In a Gram matrix they are one.
  for (const Operand* matrix : {&product.matrices.front(), &product.matrices.back()}) {
    term += bits_of(matrix->source().info().dtype);
  }
  if (weights_) term += bits_of(weights_->info().dtype);
  const std::int64_t added =
      initial_ ? bits_of(beta_.type, &beta_) + bits_of(initial_->source().info().dtype) : 0;
  if (!is_whole) return {};
  const std::int64_t bits = std::max(term, added) + 2;
  if (bits > mp::most_bits) {
    fail("the exact result may need {} bits, but there can be at most {}", bits, mp::most_bits);
  }
  return mp::integer(bits);
}

std::vector<MemoryUse> ProductJob::memory_uses(const Product& product, DType type,
                                               const Extents& shape) const {
  std::map<const Source*, DType> loaded;
  for (const Operand& matrix : product.matrices) {
    loaded[&matrix.source()] = operand_type(matrix.source().info(), type);
  }
  if (initial_) loaded[&initial_->source()] = type;

  std::vector uses{memory_of_array("the result", type, shape)};
  for (const auto& [source, own_type] : loaded) {
    uses.push_back(memory_of_file(source->info(), source->load_bytes(own_type)));
  }
  if (weights_) {
    const io::FileInfo& file = weights_->info();
    uses.push_back(memory_of_file(file, weights_->load_bytes(operand_type(file, type))));
  }
  return uses;
}

Array ProductJob::starting_result(DType type, const Extents& shape) {
  if (!initial_) return io::zeros(type, shape);
  Array result(type, shape);
  Context host;
  copy(host, broadcast_to(initial_->viewed(initial_->source().load(type)), shape), result);
  return result;
}

Outcome ProductJob::compute(const Product& product, const View& result) {
  const DType type = result.dtype();
  std::vector<ConstView> inputs;
  inputs.reserve(product.matrices.size() + 1);
  for (const Operand& matrix : product.matrices) {
    inputs.push_back(matrix.source().load(operand_type(matrix.source().info(), type)));
  }
  if (weights_) {
    inputs.push_back(weights_->load(operand_type(weights_->info(), type),
                                    product.hermitian && type.is_complex(), console_.warner()));
  }

  const double terms = static_cast<double>(result.size()) * static_cast<double>(product.k);
  Work work{type, terms * (type.is_complex() ? 8 : 2) * (product.half_the_work ? 0.5 : 1),
            io::array_bytes(type, result.shape())};
  for (const ConstView& input : inputs) work.bytes += io::array_bytes(input.dtype(), input.shape());

  const auto call = [&](Context& context, std::span<const ConstView> stored,
                        std::span<const View> outputs) {
    std::vector<ConstView> matrices;
    matrices.reserve(product.matrices.size());
    for (const Operand& matrix : product.matrices) {
      matrices.push_back(matrix.viewed(stored[matrices.size()]));
    }
    const auto weights = weights_ ? std::optional(weights_->viewed(stored.back())) : std::nullopt;
    product.compute({context, matrices, weights, outputs[0], alpha_.value, beta_.value});
  };
  return job_.compute({work, inputs, {result}, initial_ || !product.writes_every_entry, call});
}

}  // namespace diatile::cli
