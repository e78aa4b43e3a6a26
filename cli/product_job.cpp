#include "cli/product_job.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/host_memory.hpp"
#include "diatile/copy.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

using io::fail;

std::optional<DType> parse_dtype(const std::optional<std::string>& text) {
  if (!text) return {};
  for (const DType type : {f32, f64, c64, c128}) {
    if (to_string(type) == *text) return type;
  }
  fail("--dtype is {}, but must be f32, f64, c64 or c128", io::excerpt(*text));
}

io::Number parse_scalar(std::string_view flag, const std::optional<std::string>& text,
                        double otherwise) {
  if (!text) return {otherwise};
  const auto number = io::parse_number(*text);
  if (!number || text->find(',') != std::string::npos) {
    fail("{} is {}, but must be a number such as -0.5 or 1+2j", flag, io::excerpt(*text));
  }
  return *number;
}

io::Number parse_beta(const ProductArguments& arguments) {
  const io::Number beta = parse_scalar("--beta", arguments.beta, arguments.initial ? 1 : 0);
  if (beta.value != 0.0 && !arguments.initial) {
    fail("--beta scales the matrix that the product is added to; name that with --initial");
  }
  return beta;
}

std::optional<io::Destination> destination_for(const ProductArguments& arguments, bool json) {
  if (json && !arguments.output) return {};
  io::Destination destination(arguments.output.value_or("-"));
  if (json && destination.path().is_standard_output()) {
    fail("--json keeps standard output for its report; give -o a file");
  }
  return destination;
}

// The same elements, repeated along the leading axes of `shape`.
ConstView broadcast_to(const ConstView& view, const Extents& shape) {
  Extents strides;
  for (int axis = view.rank() - shape.size(); axis < view.rank(); ++axis) {
    strides.push_back(axis < 0 || view.extent(axis) == 1 ? 0 : view.stride(axis));
  }
  return {view.device(), view.data(), view.dtype(), shape, strides};
}

std::string describe_seconds(double seconds) {
  return seconds < 1 ? fmt::format("{:.3f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

}  // namespace

void ProductArguments::add_options(std::vector<Option>& options, const std::string& letter) {
  options.insert(options.end(),
                 {{"-o,--output", letter,
                   "A .npy, .mtx, .csv, .tsv or .txt file (default: print text)", &output},
                  {"--dtype", "TYPE",
                   "f32, f64, c64 or c128 (default: the inputs' type; f64 for text)", &dtype},
                  {"--alpha", "NUMBER", "Scale the product, by a real or complex number", &alpha},
                  {"--initial", "FILE", "Add the product to this matrix", &initial},
                  {"--beta", "NUMBER", "Scale the initial matrix (default: 1)", &beta}});
}

ProductJob::ProductJob(std::string name, const ProductArguments& arguments,
                       const Settings& settings, Console& console)
    : name_(std::move(name)),
      arguments_(arguments),
      settings_(settings),
      console_(console),
      dtype_(parse_dtype(arguments.dtype)),
      alpha_(parse_scalar("--alpha", arguments.alpha, 1)),
      beta_(parse_beta(arguments)),
      destination_(destination_for(arguments, settings.json)),
      executor_(settings, console) {}

Source& ProductJob::open(const std::string& path) {
  return sources_.try_emplace(path, path, console_).first->second;
}

void ProductJob::run(const Product& product) {
  if (product.hermitian && (alpha_.value.imag() != 0 || beta_.value.imag() != 0)) {
    fail(
        "{} must be real, since Xᴴ·diag(d)·X is Hermitian; use --unconjugated for Xᵀ·diag(d)·X, or "
        "adb with --adjoint-a",
        alpha_.value.imag() != 0 ? "--alpha" : "--beta");
  }
  const Extents shape = open_weights_and_initial(product);
  const DType type = dtype_ ? *dtype_ : promoted_type();
  if (destination_) destination_->check_holds(shape);
  check_memory(product, type, shape);

  Array result = starting_result(type, shape);
  const Outcome outcome = compute(product, result);
  if (const auto entry = io::find_non_finite(result)) {
    console_.warn(
        fmt::format("the result holds NaN or infinity ({}): an input holds one, or {} overflowed",
                    *entry, to_string(type)));
  }
  if (destination_) {
    // A stream may lead to the terminal that progress is drawn on.
    if (destination_->path().is_stream()) {
      console_.stop_progress();
    } else {
      console_.progress("writing " + destination_->path().name());
    }
    destination_->save(result);
  }
  report(result, outcome);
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

// As NumPy promotes, except that f16 is computed as f32, and integers alone as f64.
DType ProductJob::promoted_type() const {
  bool complex = alpha_.is_complex || beta_.is_complex;
  bool any_floating = false;
  bool needs_double = false;
  for (const auto& [path, source] : sources_) {
    const DType type = source.info().dtype;
    const bool floating = type.real_part().kind == Kind::real;
    complex = complex || type.is_complex();
    any_floating = any_floating || floating;
    needs_double = needs_double || type.real_part().size > (floating ? 4 : 2);
  }
  if (needs_double || !any_floating) return complex ? c128 : f64;
  return complex ? c64 : f32;
}

void ProductJob::check_memory(const Product& product, DType type, const Extents& shape) const {
  std::set<const Source*> loaded;
  for (const Operand& matrix : product.matrices) loaded.insert(&matrix.source());
  if (initial_) loaded.insert(&initial_->source());

  double total = io::array_bytes(type, shape);
  double largest = total;
  std::string culprit = fmt::format("the result ({} {})", to_string(shape), to_string(type));
  const auto add = [&](const io::FileInfo& file, double bytes) {
    total += bytes;
    if (bytes <= largest) return;
    largest = bytes;
    culprit = fmt::format("{} ({}, held densely)", file.name, to_string(file.shape));
  };
  for (const Source* source : loaded) add(source->info(), source->load_bytes(type));
  if (weights_) add(weights_->info(), weights_->load_bytes(type));

  const auto limit = static_cast<double>(detail::host_memory_limit());
  if (total > limit) {
    fail<MemoryError>("the job needs {} of memory, but this process can have {}; {} takes {}",
                      detail::describe_bytes(total), detail::describe_bytes(limit), culprit,
                      detail::describe_bytes(largest));
  }
}

Array ProductJob::starting_result(DType type, const Extents& shape) {
  Array result(type, shape);
  const View view = result.view();
  if (initial_) {
    Context host;
    copy(host, broadcast_to(initial_->viewed(initial_->source().load(type)), shape), view);
  } else {
    std::fill_n(static_cast<char*>(view.data()), view.size() * type.size, 0);
  }
  return result;
}

Outcome ProductJob::compute(const Product& product, const View& result) {
  const DType type = result.dtype();
  std::vector<ConstView> inputs;
  inputs.reserve(product.matrices.size() + 1);
  for (const Operand& matrix : product.matrices) inputs.push_back(matrix.source().load(type));
  if (weights_) {
    inputs.push_back(
        weights_->load(type, product.hermitian && type.is_complex(), console_.warner()));
  }

  const double terms = static_cast<double>(result.size()) * static_cast<double>(product.k);
  Work work{type, terms * (type.is_complex() ? 8 : 2) * (product.half_the_work ? 0.5 : 1),
            io::array_bytes(type, result.shape())};
  for (const ConstView& input : inputs) work.bytes += io::array_bytes(input.dtype(), input.shape());

  const auto call = [&](Context& context, std::span<const ConstView> stored, const View& output) {
    std::vector<ConstView> matrices;
    matrices.reserve(product.matrices.size());
    for (const Operand& matrix : product.matrices) {
      matrices.push_back(matrix.viewed(stored[matrices.size()]));
    }
    const auto weights = weights_ ? std::optional(weights_->viewed(stored.back())) : std::nullopt;
    product.compute({context, matrices, weights, output, alpha_.value, beta_.value});
  };
  return executor_.run({work, inputs, result, initial_ || !product.writes_every_entry, call});
}

void ProductJob::report(const ConstView& result, const Outcome& outcome) {
  if (settings_.json) {
    Json object;
    object["command"] = name_;
    object["device"] = to_string(outcome.device);
    object["seconds"] = outcome.seconds;
    object["method"] = outcome.method;
    object["threads"] = executor_.threads();
    object["shape"] = std::vector(result.shape().begin(), result.shape().end());
    object["dtype"] = to_string(result.dtype());
    object["output"] = arguments_.output ? Json(*arguments_.output) : Json();
    console_.report(object);
    return;
  }
  std::string text;
  for (const auto& [path, source] : sources_) {
    const io::FileInfo& file = source.info();
    if (!file.remark.empty()) {
      text += fmt::format("{}: {}; {}\n", file.name, to_string(file.shape), file.remark);
    }
  }
  const bool printed = !destination_ || destination_->path().is_standard_output();
  text += fmt::format(
      "{}: {} {} in {} on {} ({}{}){}\n", name_, to_string(result.shape()),
      to_string(result.dtype()), describe_seconds(outcome.seconds), to_string(outcome.device),
      outcome.device.is_cuda() ? "" : io::counted(executor_.threads(), "thread") + ", ",
      outcome.method, printed ? "" : ", written to " + destination_->path().name());
  console_.summary(text, printed);
}

}  // namespace diatile::cli
