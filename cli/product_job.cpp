#include "cli/product_job.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "cli/ranks.hpp"
#include "cli/slabs.hpp"
#include "core/layout.hpp"
#include "core/together.hpp"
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

}  // namespace

void ProductArguments::add_options(std::vector<Option>& options, const std::string& letter) {
  options.insert(options.end(),
                 {output_option(letter, output),
                  dtype_option(dtype),
                  precision_option(precision),
                  {"--alpha", "NUMBER", "Scale the product, by a real or complex number", &alpha},
                  {"--initial", "FILE", "Add the product to this matrix", &initial},
                  {"--beta", "NUMBER", "Scale the initial matrix (default: 1)", &beta},
                  memory_option(memory)});
}

ProductJob::ProductJob(std::string name, const ProductArguments& arguments,
                       const Settings& settings, Console& console)
    : arguments_(arguments),
      console_(console),
      reading_(parse_precision(arguments.precision, Integers::kept)),
      dtype_(parse_dtype(arguments.dtype, reading_)),
      alpha_(parse_factor("--alpha", arguments.alpha, 1, reading_)),
      beta_(parse_beta(arguments, reading_)),
      job_(std::move(name), {{"-o", "output", arguments.output}},
           with_memory(settings, arguments.memory), console, reading_) {}

void ProductJob::run(const Product& product) {
  const bool is_alpha_real = alpha_.value.to_complex().imag() == 0;
  if (product.hermitian && (!is_alpha_real || beta_.value.to_complex().imag() != 0)) {
    fail(
        "{} must be real, since Xᴴ·diag(d)·X is Hermitian; use --symmetric for Xᵀ·diag(d)·X, or "
        "adb with --adjoint-a",
        is_alpha_real ? "--beta" : "--alpha");
  }
  const Extents shape = open_weights_and_initial(product);
  const DType type = exact_type(product).value_or(
      dtype_.value_or(job_.promoted_type(alpha_.type.is_complex() || beta_.type.is_complex())));
  job_.check_outputs_hold({shape});
  job_.check_fits(memory_uses(product, type, shape));
  if (weights_) {
    job_.check_limit(
        {{weights_->describe(), weights_->bytes_read_whole(product.hermitian && type.is_complex()),
          "save the weights as a vector, and real ones as real"}});
  }
  if (job_.team() != nullptr && !job_.needs_slabs()) console_.warn(not_split);

  Array result =
      job_.needs_slabs() ? job_.result_in_slabs(type, shape, true) : starting_result(type, shape);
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

DType ProductJob::loaded_type(const io::FileInfo& file, DType type) const {
  return job_.needs_slabs() ? file.dtype : operand_type(file, type);
}

std::vector<MemoryUse> ProductJob::memory_uses(const Product& product, DType type,
                                               const Extents& shape) const {
  std::map<const Source*, DType> loaded;
  for (const Operand& matrix : product.matrices) {
    loaded[&matrix.source()] = loaded_type(matrix.source().info(), type);
  }
  if (initial_)
    loaded[&initial_->source()] = job_.needs_slabs() ? initial_->source().info().dtype : type;

  std::vector<MemoryUse> uses;
  uses.reserve(loaded.size() + 2);
  if (!job_.needs_slabs()) uses.push_back(memory_of_array("the result", type, shape));
  for (const auto& [source, own_type] : loaded) {
    uses.push_back(memory_of_file(source->info(), source->load_bytes(own_type)));
  }
  if (weights_) {
    const io::FileInfo& file = weights_->info();
    uses.push_back(memory_of_file(file, weights_->load_bytes(loaded_type(file, type))));
  }
  return uses;
}

Array ProductJob::starting_result(DType type, const Extents& shape) {
  if (!initial_) return io::zeros(type, shape);
  Array result(type, shape);
  Context host;
  copy(host, detail::broadcast_to(initial_->viewed(initial_->source().load(type)), shape), result);
  return result;
}

Outcome ProductJob::compute(const Product& product, const View& result) {
  const DType type = result.dtype();
  std::vector<ConstView> inputs;
  inputs.reserve(product.matrices.size() + 1);
  for (const Operand& matrix : product.matrices) {
    inputs.push_back(matrix.source().load(loaded_type(matrix.source().info(), type)));
    job_.access().name(inputs.back(), matrix.source().info().name);
  }
  if (weights_) {
    const bool hermitian = product.hermitian && type.is_complex();
    inputs.push_back(job_.needs_slabs() ? weights_->load_as_stored(hermitian, console_.warner())
                                        : weights_->load(operand_type(weights_->info(), type),
                                                         hermitian, console_.warner()));
    job_.access().name(inputs.back(), weights_->info().name);
  }

  const double terms = static_cast<double>(result.size()) * static_cast<double>(product.k);
  Work work{type, terms * (type.is_complex() ? 8 : 2) * (product.half_the_work ? 0.5 : 1),
            io::array_bytes(type, result.shape())};
  for (const ConstView& input : inputs) work.bytes += io::array_bytes(input.dtype(), input.shape());

  const auto call_with = [&](Context& context, std::span<const ConstView> stored, const View& out,
                             const std::function<void(const ProductCall&)>& use) {
    std::vector<ConstView> matrices;
    matrices.reserve(product.matrices.size());
    for (const Operand& matrix : product.matrices) {
      matrices.push_back(matrix.viewed(stored[matrices.size()]));
    }
    const auto weights = weights_ ? std::optional(weights_->viewed(stored.back())) : std::nullopt;
    use({context, matrices, weights, out, alpha_.value, beta_.value});
  };
  Task task{
      work,
      inputs,
      {result},
      initial_ || !product.writes_every_entry,
      [&](Context& context, std::span<const ConstView> stored, std::span<const View> outputs) {
        call_with(context, stored, outputs[0], product.compute);
      }};
  if (!type.is_mp()) {
    task.in_slabs = [&](Context& context) {
      call_with(context, inputs, result, [&](const ProductCall& call) {
        compute_in_slabs(context, product.describe(call));
      });
    };
  }
  return job_.compute(task);
}

void ProductJob::compute_in_slabs(Context& context, detail::streaming::Product product) {
  Team* const team = job_.team();
  const auto [first, end] = detail::share_of(team, product.a.extent(-1));
  product.a = product.a.sliced(-1, first, end);
  product.b = product.b.sliced(-2, first, end);
  if (product.d) product.d = product.d->sliced(-1, first, end);
  if (initial_ && (team == nullptr || team->rank() == 0)) {
    Source& source = initial_->source();
    const ConstView stored = source.load(source.info().dtype);
    job_.access().name(stored, source.info().name);
    product.initial = initial_->viewed(stored);
  } else {
    product.options.beta = 0;
  }
  multiply(context, product, job_.slabs());
  if (team != nullptr)
    detail::together(team, [&] { detail::streaming::add_over(*team, product.c); });
}

}  // namespace diatile::cli
