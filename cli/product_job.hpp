// What adb and gram share: check the files against each other, load them and compute.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/job.hpp"
#include "cli/operand.hpp"
#include "cli/options.hpp"
#include "cli/weights.hpp"
#include "diatile/scalar.hpp"
#include "ops/streaming/operations.hpp"

namespace diatile::cli {

struct ProductArguments {
  std::optional<std::string> weights, output, dtype, precision, alpha, beta, initial, memory;

  /// Adds all but the weights, for a result called `letter`.
  void add_options(std::vector<Option>& options, const std::string& letter);
};

/// The operands, on the context's device.
struct ProductCall {
  Context& context;
  std::span<const ConstView> matrices;
  std::optional<ConstView> weights;
  View result;
  Scalar alpha, beta;
};

struct Product {
  std::vector<Operand> matrices;
  Index rows = 0, columns = 0, k = 0;
  std::string reason_for_k;  ///< "A (a.npy, 3×4) has 4 columns".
  bool hermitian = false;    ///< If complex.
  bool half_the_work = false;
  bool writes_every_entry = true;
  std::function<void(const ProductCall&)> compute;
  /// The same product, of host arrays, and without its initial matrix.
  std::function<detail::streaming::Product(const ProductCall&)> describe;
};

class ProductJob {
 public:
  /// Checks the options and the output's name, before any file is read.
  ProductJob(std::string name, const ProductArguments& arguments, const Settings& settings,
             Console& console);

  Source& open(const std::string& path) { return job_.open(path); }
  void run(const Product& product);

 private:
  [[nodiscard]] Extents open_weights_and_initial(const Product& product);
  [[nodiscard]] std::optional<DType> exact_type(const Product& product) const;
  [[nodiscard]] std::vector<MemoryUse> memory_uses(const Product& product, DType type,
                                                   const Extents& shape) const;
  [[nodiscard]] Array starting_result(DType type, const Extents& shape);
  [[nodiscard]] DType loaded_type(const io::FileInfo& file, DType type) const;
  Outcome compute(const Product& product, const View& result);
  void compute_in_slabs(Context& context, detail::streaming::Product product);

  const ProductArguments& arguments_;
  Console& console_;
  io::Reading reading_;
  std::optional<DType> dtype_;
  Factor alpha_, beta_;
  Job job_;
  std::optional<Weights> weights_;
  std::optional<Operand> initial_;
};

}  // namespace diatile::cli
