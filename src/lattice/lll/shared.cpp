#include "lattice/lll/shared.hpp"

#include <algorithm>

#include "core/hand_out.hpp"
#include "core/together.hpp"
#include "io/basis.hpp"
#include "lattice/lll/integers.hpp"

namespace diatile::detail::lattice {
namespace {

// From `first`, as many bases as lie evenly, up to `most`.
ConstView even_bases(const ConstView& group, Index first, Index most) {
  Index run = 1;
  Index stride = 0;
  for (int axis = group.rank() - 3; axis >= 0; --axis) {
    if (run == 1) stride = group.stride(axis);
    if (group.extent(axis) > 1 && group.stride(axis) != run * stride) break;
    run *= group.extent(axis);
  }
  const ConstView one = io::matrix_at(group, first);
  return {one.device(),
          one.data(),
          one.dtype(),
          {std::min(most, run - first % run), one.extent(0), one.extent(1)},
          {stride, one.stride(0), one.stride(1)}};
}

using PieceStep = std::function<void(const BatchPiece&, Parcel&)>;

bool hand_out_pieces(Team& team, std::span<const ConstView> groups, const LllOptions& options,
                     const PieceStep& work, const PieceStep& keep) {
  std::vector<Index> starts{0};
  for (const ConstView& group : groups) {
    starts.push_back(starts.back() + io::matrices_in(group.shape()));
  }
  const auto by_pieces = [&](const PieceStep& step) {
    return [&](Index first, Index end, Parcel& parcel) {
      while (first < end) {
        const std::size_t group = std::ranges::upper_bound(starts, first) - starts.begin() - 1;
        const Index member = first - starts[group];
        const BatchPiece piece{group, member, even_bases(groups[group], member, end - first)};
        step(piece, parcel);
        first += piece.bases.extent(0);
      }
    };
  };
  bool has_all = false;
  together(&team, [&] {
    has_all = hand_out(team, {starts.back(), by_pieces(work), by_pieces(keep), options.progress});
  });
  return has_all;
}

void put_matrices(Parcel& parcel, const ConstView& matrices) {
  parcel.put(matrices.dtype());
  parcel.put_bytes(matrices.data(), matrices.size() * matrices.dtype().size);
}

// Widens the whole if these need that.
void take_matrices(Parcel& parcel, const BatchPiece& piece, Array& whole) {
  DType type{};
  parcel.take(type);
  Array part(type, {piece.bases.extent(0), whole.view().extent(-2), whole.view().extent(-1)});
  parcel.take_bytes(part.view().data(), part.view().size() * type.size);
  if (type.size > whole.dtype().size) whole = resized(whole, type);
  const View list(Device::cpu(), whole.view().data(), whole.dtype(),
                  {io::matrices_in(whole.shape()), part.shape()[1], part.shape()[2]});
  resize_into(part, list.sliced(0, piece.first, piece.first + part.shape()[0]));
}

Reduction room_for_reduction(Extents shape, bool with_transform) {
  Reduction whole{{i64, shape}, std::nullopt, std::vector<LllSummary>(io::matrices_in(shape))};
  shape[shape.size() - 1] = shape[shape.size() - 2];
  if (with_transform) whole.transform.emplace(i64, shape);
  return whole;
}

template <class Value>
void take_list(Parcel& parcel, const BatchPiece& piece, std::vector<Value>& whole) {
  std::vector<Value> part;
  parcel.take(part);
  std::ranges::copy(part, whole.begin() + piece.first);
}

}  // namespace

std::optional<std::vector<Reduction>> reduce_shared(
    Team& team, std::span<const ConstView> groups, const LllOptions& options,
    const std::function<Reduction(const BatchPiece&)>& reduce) {
  const auto work = [&](const BatchPiece& piece, Parcel& parcel) {
    const Reduction part = reduce(piece);
    parcel.put(part.summaries);
    put_matrices(parcel, part.basis);
    if (part.transform) put_matrices(parcel, *part.transform);
  };
  std::vector<Reduction> wholes;
  const auto keep = [&](const BatchPiece& piece, Parcel& parcel) {
    while (wholes.size() <= piece.group) {
      wholes.push_back(room_for_reduction(groups[wholes.size()].shape(), options.transform));
    }
    Reduction& whole = wholes[piece.group];
    take_list(parcel, piece, whole.summaries);
    take_matrices(parcel, piece, whole.basis);
    if (whole.transform) take_matrices(parcel, piece, *whole.transform);
  };
  if (!hand_out_pieces(team, groups, options, work, keep)) return {};
  return wholes;
}

std::optional<std::vector<std::vector<LllVerdict>>> check_shared(
    Team& team, std::span<const ConstView> groups, const LllOptions& options,
    const std::function<std::vector<LllVerdict>(const BatchPiece&)>& check) {
  std::vector<std::vector<LllVerdict>> wholes(groups.size());
  const auto work = [&](const BatchPiece& piece, Parcel& parcel) { parcel.put(check(piece)); };
  const auto keep = [&](const BatchPiece& piece, Parcel& parcel) {
    wholes[piece.group].resize(io::matrices_in(groups[piece.group].shape()));
    take_list(parcel, piece, wholes[piece.group]);
  };
  if (!hand_out_pieces(team, groups, options, work, keep)) return {};
  return wholes;
}

}  // namespace diatile::detail::lattice

namespace diatile {

std::optional<Reduction> lll(Context& context, Team& team, const ConstView& basis,
                             const LllOptions& options) {
  using namespace detail::lattice;
  if (basis.device().is_cuda()) detail::fail("lll: a team takes its bases from the host");
  if (basis.rank() < 2 || basis.size() == 0) {
    Reduction trivial = lll(context, basis, options);
    return team.rank() == 0 ? std::optional(std::move(trivial)) : std::nullopt;
  }
  LllOptions quiet = options;
  quiet.progress = nullptr;
  auto wholes = reduce_shared(team, std::span(&basis, 1), options, [&](const BatchPiece& piece) {
    try {
      return lll(context, piece.bases, quiet);
    } catch (const ValueError& error) {
      detail::fail("{} (in the part of the batch that starts at matrix {})", error.what(),
                   piece.first);
    }
  });
  if (!wholes) return {};
  return std::move(wholes->front());
}

}  // namespace diatile
