// The matrices of a synthesis, entry by entry, for both back ends.
#pragma once

#include "antenna/element_shape.hpp"
#include "core/passes.hpp"
#include "diatile/context.hpp"

namespace diatile::detail::antenna {

/// What each element adds to the field at each site. A site has a row for each of its `parts`.
struct Waves {
  const Vector3 *offsets, *directions;
  const int* group_of;
  const Wide* gains;  ///< Each group's, for all rows.
  Index elements, sites;
  int parts;
  const Wide* phases = nullptr;  ///< For each site and element, if they are kept.

  [[nodiscard]] DIATILE_HOST_DEVICE Wide phase(Index site, Index element) const {
    if (phases != nullptr) return phases[site * elements + element];
    return fourier::phasor(dot(offsets[element], directions[site]));
  }
  [[nodiscard]] DIATILE_HOST_DEVICE Wide gain(Index site, int part, Index element) const {
    return gains[(group_of[element] * sites + site) * parts + part];
  }
};

struct WriteSteering {
  Waves waves;
  Wide* matrix;

  [[nodiscard]] DIATILE_HOST_DEVICE Index items() const { return waves.sites * waves.elements; }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Index site = item / waves.elements, element = item % waves.elements;
    const Wide phase = waves.phase(site, element);
    for (int part = 0; part < waves.parts; ++part) {
      matrix[(site * waves.parts + part) * waves.elements + element] =
          phase * waves.gain(site, part, element);
    }
  }
};

/// After the weights' real and imaginary parts, Newton's matrix has a column for each Scale, and
/// one that keeps its rows aligned.
inline constexpr Index scale_columns = 4;

/// The curvature of a penalty on one mix of a site's parts: along its real part, and across.
struct Bend {
  Index site;
  std::array<Wide, 2> mix;
  double along, across;
  int scale;
  double by_scale;  ///< How the penalised excess grows with the scale.
};

/// Two real rows for each bend, whose Gram matrix is their part of Newton's.
struct WriteBends {
  Waves waves;
  const Bend* bends;
  Index count;
  Wide* rows;
  double* curvatures;

  [[nodiscard]] DIATILE_HOST_DEVICE Index width() const {
    return waves.elements + scale_columns / 2;
  }
  [[nodiscard]] DIATILE_HOST_DEVICE Index items() const { return count * width(); }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Index k = item / width(), element = item % width();
    const Bend& bend = bends[k];
    Wide along{}, across{};
    if (element < waves.elements) {
      Wide gain = bend.mix[0] * waves.gain(bend.site, 0, element);
      if (waves.parts == 2) gain = gain + bend.mix[1] * waves.gain(bend.site, 1, element);
      const Wide wave = gain * waves.phase(bend.site, element);
      along = {wave.re, -wave.im};
      across = {wave.im, wave.re};
    } else if (element == waves.elements) {
      along = bend.scale == 0 ? Wide{bend.by_scale, 0} : Wide{0, bend.by_scale};
      curvatures[2 * k] = bend.along;
      curvatures[2 * k + 1] = bend.across;
    }
    rows[2 * k * width() + element] = along;
    rows[(2 * k + 1) * width() + element] = across;
  }
};

/// Of Newton's matrix, the terms that hold one pair of columns alone, or it and the amplitudes'
/// scale.
struct Block {
  double real = 0, mixed = 0, imaginary = 0;
  double real_by_scale = 0, imaginary_by_scale = 0;
};

/// Only the lower triangle gets them.
struct AddBlocks {
  const Block* blocks;
  Index order;
  double* matrix;

  [[nodiscard]] DIATILE_HOST_DEVICE Index items() const { return order / 2; }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Block& block = blocks[item];
    double* const corner = matrix + 2 * item * (order + 1);
    corner[0] += block.real;
    corner[order] += block.mixed;
    corner[order + 1] += block.imaginary;
    if (2 * item >= order - scale_columns) return;
    double* const by_scale = matrix + (order - 2) * order + 2 * item;
    by_scale[0] += block.real_by_scale;
    by_scale[1] += block.imaginary_by_scale;
  }
};

void run_on_gpu(Context& context, const WriteSteering& pass);
void run_on_gpu(Context& context, const WriteBends& pass);
void run_on_gpu(Context& context, const AddBlocks& pass);

}  // namespace diatile::detail::antenna
