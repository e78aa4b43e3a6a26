#include "diatile/transpose.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "cli/job.hpp"
#include "cli/options.hpp"
#include "cli/slabs.hpp"
#include "core/layout.hpp"
#include "io/elements.hpp"
#include "io/lines.hpp"
#include "ops/checks.hpp"
#include "ops/permute/arguments.hpp"
#include "ops/streaming/operations.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* examples = R"(  diatile transpose a.npy -o at.npy
  diatile transpose a.csv                                      Aᵀ, printed as text
  diatile transpose z.mtx --conjugate --scale 0.5 -o h.mtx     Zᴴ/2
  diatile transpose nhwc.npy --axes 0,3,1,2 -o nchw.npy        as numpy.transpose
  diatile transpose big.npy --in-place -o t.npy                in half the memory)";

struct Arguments {
  std::string input;
  std::optional<std::string> output, axes, scale, precision, memory;
  bool conjugate = false, in_place = false;
};

// Reads 0,2,1 and, as Python prints them, (0, 2, 1) and [0, 2, 1].
std::vector<int> parse_axes(const std::string& text) {
  std::string_view rest = io::trimmed(text);
  if ((rest.starts_with('(') && rest.ends_with(')')) ||
      (rest.starts_with('[') && rest.ends_with(']'))) {
    rest = io::trimmed(rest.substr(1, rest.size() - 2));
  }
  std::vector<int> axes;
  while (!rest.empty()) {
    const auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), axes.emplace_back());
    rest = io::trimmed(rest.substr(end - rest.data()));
    if (error != std::errc{} || (!rest.empty() && !io::consume(rest, ","))) {
      fail("--axes is {}, but must be a list such as 0,3,1,2", io::excerpt(text));
    }
    rest = io::trimmed(rest);
  }
  return axes;
}

// With none of them negative.
Extents checked_axes(const std::vector<int>& given, const io::FileInfo& file) {
  const int rank = file.shape.size();
  const std::string has = fmt::format("{} ({}) has {}", file.name, to_string(file.shape),
                                      io::counted(rank, "axis", "axes"));
  if (std::ssize(given) != rank) {
    fail("--axes lists {}, but {}", io::counted(std::ssize(given), "axis", "axes"), has);
  }
  Extents axes;
  for (const int number : given) {
    const int axis = number < 0 ? number + rank : number;
    if (axis < 0 || axis >= rank) fail("--axes lists axis {}, but {}, counted from 0", number, has);
    if (std::ranges::count(axes, axis) > 0) fail("--axes lists axis {} twice", axis);
    axes.push_back(axis);
  }
  return axes;
}

Extents last_two_exchanged(const io::FileInfo& file, Console& console) {
  const int rank = file.shape.size();
  Extents axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  if (rank >= 2) {
    std::swap(axes[rank - 2], axes[rank - 1]);
  } else {
    console.warn(fmt::format("{} has {}, so it keeps its shape", file.name,
                             rank == 0 ? "no axes" : "one axis"));
  }
  return axes;
}

void check_scale(const Scalar& factor, const io::FileInfo& file) {
  const DType type = file.dtype;
  const std::complex<double> scale = factor.to_complex();
  if (type.real_part().kind != Kind::real && !type.is_mp()) {
    fail(
        "--scale needs floating-point numbers, but {} holds {}, and transpose keeps the type; "
        "convert the file first, as NumPy's astype does, or give --precision",
        file.name, to_string(type));
  }
  if (factor.exact().empty() && (!std::isfinite(scale.real()) || !std::isfinite(scale.imag()))) {
    fail("--scale must be a finite number");
  }
  if (scale.imag() != 0 && !type.is_complex()) {
    fail("--scale is complex, but {} holds {}, and transpose keeps the type", file.name,
         to_string(type));
  }
  if (type.real_part() != f64 && !type.is_mp() && detail::is_lost_in_f32(scale)) {
    fail("--scale is outside the range of f32, in which {} is multiplied", to_string(type));
  }
}

// Only reals can be scaled, so integers pass through ones that hold their products.
DType moving_type(DType stored, const Factor& scale, const io::Reading& reading) {
  if (stored.kind != Kind::mp_integer || scale.equals(1)) return stored;
  return mp::real(scale.type.kind == Kind::mp_integer ? stored.bits() + scale.type.bits()
                                                      : reading.bits);
}

// Reorders `memory`, which holds an array of this shape and order, into the row-major result.
// Transposing the last axes as one matrix rotates them, so each pass puts another axis in its
// place.
void permute_in_place(Context& context, const View& memory, const Extents& shape, Order order,
                      const Extents& axes, TransposeOptions options) {
  std::vector<int> stored(shape.size());  // The axes as they lie in memory, slowest first.
  std::iota(stored.begin(), stored.end(), 0);
  if (order == Order::column_major) std::ranges::reverse(stored);

  const auto elements = [&](auto first, auto last) {
    return std::accumulate(first, last, Index{1},
                           [&](Index count, int axis) { return count * shape[axis]; });
  };
  bool moved = false;
  const auto pass = [&](const Extents& matrices) {
    const View view(memory.device(), memory.data(), memory.dtype(), matrices);
    static_cast<void>(transpose_in_place(context, view, std::exchange(options, {})));
    moved = true;
  };
  auto place = stored.begin();
  for (const Index axis : axes) {
    const auto found = std::find(place, stored.end(), axis);
    if (shape[*found] == 1) {
      std::rotate(place, found, found + 1);  // It may stand anywhere.
    } else {
      if (const Index rows = elements(place, found); rows != 1) {
        pass({elements(stored.begin(), place), rows, elements(found, stored.end())});
      }
      std::rotate(place, found, stored.end());
    }
    ++place;
  }
  if (!moved) pass({memory.size(), 1});  // Only to scale and conjugate.
}

struct Request {
  DType type;
  Extents axes, shape;  // Of the result.
  TransposeOptions options;
};

struct Moved {
  Array result;
  Outcome outcome;
};

// Work with no arithmetic never makes `auto` take a GPU.
Work moving(const Request& request) {
  return {request.type, 0, 2 * io::array_bytes(request.type, request.shape)};
}

Moved move_to_new_memory(Job& job, Source& source, const Request& request) {
  const io::FileInfo& file = source.info();
  std::vector uses{memory_of_file(file, source.load_bytes(request.type))};
  if (!job.needs_slabs())
    uses.insert(uses.begin(), memory_of_array("the result", request.type, request.shape));
  job.check_fits(uses);
  const ConstView input = source.load(request.type);
  Array result = job.needs_slabs() ? job.result_in_slabs(request.type, request.shape,
                                                         request.options.scale.to_complex() != 1.0)
                                   : Array(request.type, request.shape);
  const auto compute = [&](Context& context, std::span<const ConstView> inputs,
                           std::span<const View> outputs) {
    permute(context, inputs[0], request.axes, outputs[0], request.options);
  };
  Task task{moving(request), {input}, {result.view()}, false, compute};
  if (!request.type.is_mp()) {
    task.in_slabs = [&](Context& context) {
      detail::streaming::move(context, detail::permuted(input, request.axes), result,
                              request.options, job.slabs());
    };
  }
  Outcome outcome = job.compute(task);
  return {std::move(result), std::move(outcome)};
}

Moved move_in_place(Job& job, Source& source, const Request& request) {
  const io::FileInfo& file = source.info();
  // A mapped file counts here, since each page that is written becomes a private copy.
  const double bytes = io::array_bytes(request.type, file.shape);
  check_memory({memory_of_file(file, std::max(bytes, source.load_bytes(request.type))),
                {"the workspace", bytes / 20}});
  const auto loaded = std::make_shared<Array>(source.load_to_overwrite(request.type));
  const View input = loaded->view();
  const Order order =
      detail::is_dense(input, Order::row_major) ? Order::row_major : Order::column_major;
  const View result(Device::cpu(), input.data(), request.type, request.shape);
  const auto compute = [&](Context& context, std::span<const ConstView> /*inputs*/,
                           std::span<const View> outputs) {
    permute_in_place(context, outputs[0], file.shape, order, request.axes, request.options);
  };
  return {Array(result, loaded), job.compute({moving(request), {}, {result}, true, compute})};
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  if (arguments.in_place && arguments.memory) {
    fail("--in-place holds the whole array, so it does not go with --memory, which needs less");
  }
  const std::vector<int> axes = parse_axes(arguments.axes.value_or(""));
  const io::Reading reading = parse_precision(arguments.precision, Integers::kept);
  const Factor scale = parse_factor("--scale", arguments.scale, 1, reading);
  Job job("transpose", {{"-o", "output", arguments.output}},
          with_memory(settings, arguments.memory), console, reading);
  Source& source = job.open(arguments.input);
  const io::FileInfo& file = source.info();

  if (arguments.scale) check_scale(scale.value, file);
  Request request{moving_type(file.dtype, scale, reading),
                  arguments.axes ? checked_axes(axes, file) : last_two_exchanged(file, console),
                  {},
                  {.scale = scale.value, .conjugate = arguments.conjugate}};
  for (const Index axis : request.axes) request.shape.push_back(file.shape[static_cast<int>(axis)]);
  job.check_outputs_hold({request.shape});

  auto [result, outcome] = arguments.in_place ? move_in_place(job, source, request)
                                              : move_to_new_memory(job, source, request);
  if (!scale.equals(1)) job.warn_if_not_finite(result);
  if (result.dtype() != file.dtype && scale.type.kind == Kind::mp_integer) {
    result = io::convert_to_mp(result, mp::integer(request.type.bits()));
  }
  return job.finish({result.view()}, outcome);
}

}  // namespace

Command transpose_command() {
  const auto arguments = std::make_shared<Arguments>();
  const std::vector<Option> options{
      {"IN", "FILE", "An array of any type, which the result keeps", &arguments->input},
      output_option("OUT", arguments->output),
      {"--axes", "LIST", "IN's axes in their new order, from 0 (default: exchange the last two)",
       &arguments->axes},
      {"--scale", "NUMBER", "Multiply by a real or complex number; integers need --precision",
       &arguments->scale},
      {"--conjugate", "", "Conjugate each element, before the scale", &arguments->conjugate},
      {"--in-place", "", "Hold one copy in memory instead of two; IN is not changed",
       &arguments->in_place},
      memory_option(arguments->memory),
      precision_option(arguments->precision)};
  return {"transpose", "Transpose a matrix, or reorder the axes of an array", examples, options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
