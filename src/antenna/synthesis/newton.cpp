#include "antenna/synthesis/newton.hpp"

#include <numeric>

#include "diatile/copy.hpp"
#include "diatile/gram.hpp"

namespace diatile::detail::antenna {
namespace {

// Rows are generated this many at a time, which is deep enough for a product's full speed.
constexpr Index slab_rows = 2048;

}  // namespace

void add_bends(std::vector<Bend>& bends, Bend bend, std::span<const Phasor> heading) {
  const Phasor first = heading[0], second = heading.size() == 2 ? heading[1] : 0;
  bend.mix = {to_wide(std::conj(first)), to_wide(std::conj(second))};
  bends.push_back(bend);
  if (heading.size() == 1 || bend.across == 0) return;
  bends.push_back({bend.site, {to_wide(-second), to_wide(first)}, bend.across, bend.across, 0, 0});
}

NewtonMatrix::NewtonMatrix(Context& context, Index elements)
    : context_(context),
      order_(2 * elements + scale_columns),
      staged_bends_(context),
      staged_blocks_(context),
      staged_in_(context),
      staged_out_(context) {
  // The matrix, its factors and their copy of it, with as much again to spare.
  const auto order = static_cast<double>(order_);
  fits_ = 6 * sizeof(double) * order * order < static_cast<double>(context.backend().memory().free);
}

// The CPU's rates were measured on a Zen 3. The GPU's are estimates for an H100.
double NewtonMatrix::factor_seconds(Index bends) const {
  if (!fits_) return std::numeric_limits<double>::infinity();
  const auto order = static_cast<double>(order_), rows = 2 * static_cast<double>(bends);
  const double flops = order * order * (rows + order / 2);
  const double processors = context_.backend().processors();
  if (context_.device().is_cuda()) return 4e-4 + 5e-7 * order + flops / (3e11 * processors);
  return 2e-5 + (flops / 2.5e10 + 6e-9 * rows * order + 4e-9 * order * order) / processors;
}

double NewtonMatrix::solve_seconds() const {
  const auto order = static_cast<double>(order_);
  if (context_.device().is_cuda()) return 1e-4 + 1e-7 * order + 1e-11 * order * order;
  return 5e-6 + 1e-9 * order * order;
}

void NewtonMatrix::add_rows(const Waves& waves, std::span<const Bend> bends) {
  const Bend* const on_device = staged_bends_.send(bends).data();
  for (Index first = 0; first < std::ssize(bends); first += slab_rows / 2) {
    const Index count = std::min(slab_rows / 2, std::ssize(bends) - first);
    run_pass(context_,
             WriteBends{waves, on_device + first, count, static_cast<Wide*>(slab_->view().data()),
                        curvatures_->data<double>()});
    gram(context_, slab_->view().sliced(0, 0, 2 * count),
         curvatures_->view().sliced(0, 0, 2 * count), *matrix_, {.beta = 1});
  }
}

void NewtonMatrix::add_spikes(std::span<const Spike> spikes) {
  if (spikes.empty()) return;
  std::vector<double> rows(spikes.size() * order_);
  for (std::size_t k = 0; k < spikes.size(); ++k) {
    const Weights row = scaled(spikes[k].way, std::sqrt(spikes[k].curvature));
    std::copy_n(reinterpret_cast<const double*>(row.data()), 2 * row.size(), &rows[k * order_]);
  }
  gram(context_,
       matrix_view(context_.device(), staged_in_.send(rows).data(), std::ssize(spikes), order_),
       std::nullopt, *matrix_, {.beta = 1});
  context_.synchronize();
}

double NewtonMatrix::trace() {
  std::vector<double> diagonal(order_);
  staged_out_.receive(diagonal, [&](std::span<double> out) {
    copy(context_, matrix_->view().diagonal(), vector_view(context_.device(), out.data(), order_));
  });
  return std::accumulate(diagonal.begin(), diagonal.end() - scale_columns, 0.0);
}

void NewtonMatrix::factor(const Waves& waves, std::span<const Bend> bends,
                          std::vector<Block> blocks, std::vector<Spike> spikes,
                          std::span<const Weights> normals) {
  if (!matrix_) {
    matrix_.emplace(context_, f64, Extents{order_, order_});
    slab_.emplace(context_, f64, Extents{slab_rows, order_});
    curvatures_.emplace(context_, f64, Extents{slab_rows});
  }
  context_.backend().fill_bytes(matrix_->view().data(), order_ * order_ * Index{sizeof(double)}, 0);
  add_rows(waves, bends);

  const std::span of_weights = std::span(blocks).first(waves.elements);
  double size = trace();
  for (const Block& block : of_weights) size += block.real + block.imaginary;
  spikes.reserve(spikes.size() + normals.size());
  for (const Weights& normal : normals) spikes.push_back({normal, size});
  add_spikes(spikes);

  for (Block& block : of_weights) {
    block.real += rounding_ * size;
    block.imaginary += rounding_ * size;
  }
  run_pass(context_,
           AddBlocks{staged_blocks_.send(blocks).data(), order_, matrix_->data<double>()});
  if (factors_) {
    factors_->refactor(context_, *matrix_);
  } else {
    factors_.emplace(
        context_, *matrix_,
        LdlOptions{.triangle = Triangle::lower, .pivoting = Pivoting::none, .zero_tolerance = 0});
  }
  is_factored_ = true;
}

bool NewtonMatrix::solve(Weights& vector) {
  Weights padded = vector;
  padded.resize(order_ / 2);
  const std::span numbers(reinterpret_cast<double*>(padded.data()), order_);
  const double* const in = staged_in_.send(numbers).data();
  staged_out_.receive(numbers, [&](std::span<double> out) {
    const Device device = context_.device();
    factors_->solve(context_, vector_view(device, in, order_),
                    vector_view(device, out.data(), order_), {.refinements = 0});
  });
  padded.resize(vector.size());
  is_factored_ = inner(padded, vector) >= 0 && std::isfinite(magnitude(padded));
  if (is_factored_) {
    vector = std::move(padded);
  } else {
    rounding_ *= 30;
  }
  return is_factored_;
}

}  // namespace diatile::detail::antenna
