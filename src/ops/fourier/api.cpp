// fourier_sum, fourier_adjoint and FourierPlan: check the arguments, and run a Transform.
#include <algorithm>

#include "core/batches.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"
#include "diatile/copy.hpp"
#include "ops/checks.hpp"
#include "ops/fourier/transform.hpp"

namespace diatile {
namespace detail::fourier {
namespace {

Axis axis_of(const ConstView& view, int column) {
  const Index offset = view.rank() == 2 && view.size() > 0 ? column * view.stride(1) : 0;
  return {static_cast<const std::byte*>(view.data()) + offset * view.dtype().size, view.extent(0),
          view.stride(0), view.dtype() == f32};
}

// Reads the coordinates of one call.
class Reader {
 public:
  Reader(std::string_view operation, Backend& backend)
      : operation_(operation), check_(operation, backend) {}

  [[nodiscard]] Points list(std::string_view name, const ConstView& view) const {
    check_coordinates(name, view);
    const Index dims = view.rank() == 2 ? view.extent(1) : 1;
    if (view.rank() < 1 || view.rank() > 2 || dims < 1 || dims > most_axes) {
      const bool looks_transposed = view.rank() == 2 && view.extent(0) <= most_axes && dims > 0;
      fail("{}: {} is {}, but must have a row of 1 to 3 coordinates for each point{}", operation_,
           name, to_string(view.shape()), looks_transposed ? "; transpose it" : "");
    }
    Points points{{}, static_cast<int>(dims), false, view.extent(0)};
    for (int k = 0; k < dims; ++k) points.axes[k] = axis_of(view, k);
    return points;
  }

  [[nodiscard]] Points grid(std::span<const ConstView> axes) const {
    if (axes.empty() || axes.size() > most_axes) {
      fail("{}: the grid has {} axes, but must have 1 to 3", operation_, axes.size());
    }
    Points points{{}, static_cast<int>(axes.size()), true, 1};
    for (int k = 0; k < points.dims; ++k) {
      check_coordinates("an axis of the grid", axes[k]);
      if (axes[k].rank() != 1) {
        fail("{}: the grid's axis {} is {}, but must be a vector", operation_, k,
             to_string(axes[k].shape()));
      }
      points.axes[k] = axis_of(axes[k], 0);
      if (__builtin_mul_overflow(points.count, axes[k].size(), &points.count) ||
          points.count > Index{1} << 52) {
        fail<MemoryError>("{}: the grid has more directions than any memory holds", operation_);
      }
    }
    return points;
  }

 private:
  void check_coordinates(std::string_view name, const ConstView& view) const {
    if (view.dtype() != f32 && view.dtype() != f64) {
      fail<TypeError>("{}: {} is {}, but coordinates must be f32 or f64", operation_, name,
                      to_string(view.dtype()));
    }
    check_.is_on_device({name, view});
  }

  std::string_view operation_;
  Checks check_;
};

void check_options(std::string_view operation, DType type, const FourierOptions& options) {
  if (type != c64 && type != c128) {
    fail<TypeError>("{}: the results are {}, but must be c64 or c128", operation, to_string(type));
  }
  if (options.method > FourierMethod::nufft) {
    fail("{}: there is no method {}", operation, static_cast<int>(options.method));
  }
  if (!(options.tolerance > 0 && options.tolerance < 1)) {
    fail("{}: tolerance is {}, but must be between 0 and 1", operation, options.tolerance);
  }
  const double least = type == c64 ? least_fourier_tolerance_c64 : least_fourier_tolerance_c128;
  if (options.tolerance < least) {
    fail("{}: tolerance is {}, but results in {} reach only {}{}", operation, options.tolerance,
         to_string(type), least, type == c64 ? "; use c128" : "");
  }
}

Request read_request(std::string_view operation, Backend& backend, const ConstView& positions,
                     const Directions& directions, DType type, const FourierOptions& options) {
  const Reader read(operation, backend);
  const Request request{operation,
                        read.list("positions", positions),
                        directions.is_grid() ? read.grid(directions.arrays())
                                             : read.list("directions", directions.arrays()[0]),
                        type,
                        options,
                        std::nullopt};
  if (request.positions.dims != request.directions.dims) {
    fail("{}: positions have {} coordinates, but directions have {} (positions is {})", operation,
         request.positions.dims, request.directions.dims, to_string(positions.shape()));
  }
  check_options(operation, type, options);
  if (backend.is_capturing()) {
    fail("{}: it waits for the stream, which is being captured; make a FourierPlan before that",
         operation);
  }
  return request;
}

Extents shape_of(const Points& points) {
  if (!points.is_grid) return {points.count};
  Extents shape;
  for (int k = 0; k < points.dims; ++k) shape.push_back(points.axes[k].count);
  return shape;
}

// The vectors that go in and come out.
class Vectors {
 public:
  Vectors(std::string_view operation, Backend& backend, const Request& request, Way way,
          const ConstView& in, const View& out)
      : way_(way), in_(in), out_(out) {
    const bool is_back = way == Way::to_positions;
    const Checks check(operation, backend);
    const ConstView output = out;
    const Named input{is_back ? "values" : "weights", in};
    check.is_floating(input);
    check.is_on_device(input);
    check.is_writable({"out", output});
    check.apart({"out", output}, input);

    const Extents from = shape_of(is_back ? request.directions : request.positions);
    batch_rank_ = in.rank() - from.size();
    if (batch_rank_ < 0 ||
        !std::equal(from.begin(), from.end(), in.shape().begin() + batch_rank_)) {
      fail("{}: {} is {}, but must end in {}, to match the {}", operation, input.name,
           to_string(in.shape()), to_string(from), is_back ? "directions" : "positions");
    }
    Extents wanted(std::span(in.shape().begin(), batch_rank_));
    for (const Index extent : wanted) count_ *= extent;
    for (const Index extent : shape_of(is_back ? request.positions : request.directions)) {
      wanted.push_back(extent);
    }
    if (out.shape() != wanted) {
      fail("{}: out is {}, but must be {} ({} is {})", operation, to_string(out.shape()),
           to_string(wanted), input.name, to_string(in.shape()));
    }
  }

  [[nodiscard]] Index count() const { return count_; }

  void run(Context& context, Transform& transform) const {
    if (out_.size() > 0) {
      Batches<2> batches;
      for (int axis = 0; axis < batch_rank_; ++axis) {
        batches.add({in_.extent(axis), {in_.stride(axis), out_.stride(axis)}});
      }
      batches.for_each([&](const auto& offsets, const auto& axis) {
        transform.run(context, way_, along(in_, offsets[0], axis.extent, axis.strides[0]),
                      along(out_, offsets[1], axis.extent, axis.strides[1]));
      });
    }
    context.backend().last_method = to_string(transform.method());
  }

 private:
  // With exactly one batch axis.
  template <class Void>
  [[nodiscard]] BasicView<Void> along(const BasicView<Void>& view, Index offset, Index extent,
                                      Index stride) const {
    Extents shape{extent};
    Extents strides{stride};
    for (int axis = batch_rank_; axis < view.rank(); ++axis) {
      shape.push_back(view.extent(axis));
      strides.push_back(view.stride(axis));
    }
    auto* data = static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(view.data())));
    if (view.size() > 0) data += offset * view.dtype().size;
    const BasicView<Void> plain(view.device(), data, view.dtype(), shape, strides);
    return view.is_conjugated() ? plain.conjugated() : plain;
  }

  Way way_;
  const ConstView& in_;
  const View& out_;
  int batch_rank_ = 0;
  Index count_ = 1;
};

void run_once(std::string_view operation, Way way, Context& context, const ConstView& positions,
              const ConstView& in, const Directions& directions, const View& out,
              const FourierOptions& options) {
  Backend& backend = context.backend();
  Request request = read_request(operation, backend, positions, directions, out.dtype(), options);
  const Vectors vectors(operation, backend, request, way, in, out);
  const Checks check(operation, backend);
  const ConstView output = out;
  check.apart({"out", output}, {"positions", positions});
  for (const ConstView& array : directions.arrays())
    check.apart({"out", output}, {"directions", array});

  const Operation scope(backend);
  request.way = way;
  request.vectors = vectors.count();
  Transform transform(context, request);
  vectors.run(context, transform);
}

void run_planned(std::string_view operation, Way way, Context& context, Transform& transform,
                 const ConstView& in, const View& out) {
  if (context.device() != transform.device()) {
    fail("{}: the plan is on {}, but the context is on {}", operation,
         to_string(transform.device()), to_string(context.device()));
  }
  if (out.dtype() != transform.request().type) {
    fail<TypeError>("{}: out is {}, but the plan was made for {}", operation,
                    to_string(out.dtype()), to_string(transform.request().type));
  }
  const Vectors vectors(operation, context.backend(), transform.request(), way, in, out);
  const Operation scope(context.backend());
  vectors.run(context, transform);
}

}  // namespace
}  // namespace detail::fourier

using detail::fourier::Way;

std::string_view to_string(FourierMethod method) {
  constexpr std::array<std::string_view, 4> names{"automatic", "direct", "separable", "nufft"};
  const auto index = static_cast<std::size_t>(method);
  return index < names.size() ? names[index] : "unknown";
}

void fourier_sum(Context& context, const ConstView& positions, const ConstView& weights,
                 const Directions& directions, const View& out, const FourierOptions& options) {
  detail::fourier::run_once("fourier_sum", Way::to_directions, context, positions, weights,
                            directions, out, options);
}

void fourier_adjoint(Context& context, const ConstView& positions, const ConstView& values,
                     const Directions& directions, const View& out, const FourierOptions& options) {
  detail::fourier::run_once("fourier_adjoint", Way::to_positions, context, positions, values,
                            directions, out, options);
}

FourierPlan::FourierPlan(Context& context, const ConstView& positions, const Directions& directions,
                         DType type, const FourierOptions& options) {
  const auto read = [&](const ConstView& points, const Directions& towards) {
    return detail::fourier::read_request("FourierPlan", context.backend(), points, towards, type,
                                         options);
  };
  read(positions, directions);
  const detail::Operation scope(context.backend());
  std::vector<Array> owned;
  std::vector<ConstView> axes;
  for (const ConstView& array : directions.arrays()) {
    axes.emplace_back(owned.emplace_back(copy_to(context, array, context.device())).view());
  }
  const ConstView points = owned.emplace_back(copy_to(context, positions, context.device())).view();
  const auto request =
      read(points, directions.is_grid() ? Directions::grid(axes) : Directions(axes[0]));
  transform_ = std::make_unique<detail::fourier::Transform>(context, request, std::move(owned));
  context.synchronize();
}

FourierPlan::FourierPlan(FourierPlan&&) noexcept = default;
FourierPlan& FourierPlan::operator=(FourierPlan&&) noexcept = default;
FourierPlan::~FourierPlan() = default;

detail::fourier::Transform& FourierPlan::transform() const {
  if (!transform_) detail::fail("this FourierPlan has been moved from");
  return *transform_;
}

void FourierPlan::sum(Context& context, const ConstView& weights, const View& out) {
  detail::fourier::run_planned("FourierPlan::sum", Way::to_directions, context, transform(),
                               weights, out);
}

void FourierPlan::adjoint(Context& context, const ConstView& values, const View& out) {
  detail::fourier::run_planned("FourierPlan::adjoint", Way::to_positions, context, transform(),
                               values, out);
}

FourierMethod FourierPlan::method() const { return transform().method(); }
std::string FourierPlan::description() const { return transform().description(); }

}  // namespace diatile
