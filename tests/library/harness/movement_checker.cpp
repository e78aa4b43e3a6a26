#include "harness/movement_checker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <utility>

#include "core/backend.hpp"
#include "diatile/copy.hpp"
#include "support/elements.hpp"

namespace diatile::test {
namespace {

using support::Match;

constexpr int most_reports = 3;
constexpr Index packed_bytes = 4 * detail::mib;
constexpr Index guard_bytes = 256;

View bytes_of(std::vector<std::byte>& image) {
  return {Device::cpu(), image.data(), u8, {std::ssize(image)}};
}

Extents axes_of(const Movement& movement) {
  return movement.call == Call::permute ? movement.axes
                                        : support::transposing_axes(movement.shape.size());
}

// What transpose_in_place must return.
View turned(const View& a) {
  const Index rows = a.extent(-2);
  const Index columns = a.extent(-1);
  if (rows == columns) return a;
  const bool by_columns = a.stride(-2) < a.stride(-1);
  Extents strides = a.strides();
  strides[a.rank() - 2] = by_columns ? 1 : rows;
  strides[a.rank() - 1] = by_columns ? columns : 1;
  const View view(a.device(), a.data(), a.dtype(), a.transposed().shape(), strides);
  return a.is_conjugated() ? view.conjugated() : view;
}

std::string fault_in_view(const View& got, const View& expected) {
  bool same = got.shape() == expected.shape() && got.data() == expected.data() &&
              got.dtype() == expected.dtype() && got.is_conjugated() == expected.is_conjugated();
  for (int axis = 0; same && got.size() > 0 && axis < got.rank(); ++axis) {
    same = got.extent(axis) == 1 || got.stride(axis) == expected.stride(axis);
  }
  if (same) return "";
  return fmt::format("the returned view is wrong: {} with strides {}", to_string(got.shape()),
                     fmt::join(got.strides(), " "));
}

std::string index_of(Index entry, const Extents& shape) {
  Extents index = shape;
  for (int axis = shape.size() - 1; axis >= 0; entry /= shape[axis--]) {
    index[axis] = entry % shape[axis];
  }
  return fmt::format("({})", fmt::join(index, ", "));
}

std::string shown(const std::byte* element, DType type) {
  std::string text = "0x";
  for (int i = type.size - 1; i >= 0; --i) text += fmt::format("{:02x}", int(element[i]));
  if (std::ranges::count(floating_types, type) == 0) return text;
  const support::Number value = support::load({Device::cpu(), element, type, {}}, 0);
  return type.is_complex() ? fmt::format("{} ({}{:+}i)", text, value.real(), value.imag())
                           : fmt::format("{} ({})", text, value.real());
}

}  // namespace

View MovementChecker::Block::on(Array& memory) const {
  return footprint.view_at(memory.device(), memory.data<std::uint8_t>() + start);
}

View MovementChecker::Block::on(std::vector<std::byte>& image) const {
  return footprint.view_at(Device::cpu(), image.data() + start);
}

MovementChecker::MovementChecker(Device device) : MovementChecker(device, {}) {}

// Three threads share out few jobs evenly.
MovementChecker::MovementChecker(Device device, Options options)
    : options_(std::move(options)),
      context_(device, options_.stream,
               {.threads = 3, .workspace_limit = std::size_t(options_.workspace_limit)}),
      random_(test_random()) {
  if (options_.methods.empty()) options_.methods = permute_methods(device);
}

MovementChecker::Block MovementChecker::reserve(std::vector<std::byte>& image, DType type,
                                                const Extents& shape, const Layout& layout) {
  const Block block{{type, shape, std::min(shape.size(), 2), layout, guard_bytes},
                    detail::round_up(std::ssize(image), guard_bytes)};
  image.resize(block.start + block.footprint.bytes(), finite_filler);
  return block;
}

void MovementChecker::add(Movement movement) {
  if (failures_ >= most_reports) return;
  if (options_.unpacked) movement.a.guarded = false;
  const DType type = movement.type;
  const Extents& shape = movement.shape;
  const Extents turned_shape = support::reordered(shape, axes_of(movement));

  std::vector<std::byte>& home = movement.is_in_place() ? before_ : inputs_;
  const Block a = reserve(home, type, shape, movement.a);
  fill_input(random_, movement, std::span(home).subspan(a.start), a.on(home));
  Job job{movement, a, a};
  if (!movement.is_in_place()) {
    job.out = reserve(before_, type, movement.is_ratios() ? shape : turned_shape, movement.out);
  }
  if (movement.transposed) {
    job.transposed = reserve(before_, type, turned_shape, *movement.transposed);
  }
  if (movement.is_ratios()) {
    const Extents batch(std::span(shape.begin(), shape.end() - 2));
    job.first_zeros = reserve(before_, dtype_of<Index>, batch, {});
  }
  jobs_.push_back(std::move(job));
  if (options_.unpacked || std::ssize(before_) > packed_bytes) flush();
}

void MovementChecker::expect_methods_ran(const std::vector<std::string>& methods) {
  flush();
  if (failures_ > 0) return;
  for (const std::string& method : methods) {
    EXPECT_TRUE(method.empty() || ran_.contains(method)) << "no case ran the method " << method;
  }
}

void MovementChecker::work_out(Job& job) {
  const Movement& movement = job.movement;
  const View a = job.a.on(movement.is_in_place() ? before_ : inputs_);
  const View out = job.out.on(expected_);
  if (!movement.is_ratios()) {
    return support::reference_permute(a, axes_of(movement),
                                      movement.is_in_place() ? turned(out) : out, movement.options);
  }
  support::ReferenceRatios reference = support::reference_ratios(a, out, movement.triangle);
  job.matches = std::move(reference.matches);
  std::ranges::copy(reference.first_zeros,
                    static_cast<Index*>(job.first_zeros->on(expected_).data()));
  if (job.transposed) {
    support::reference_permute(out, axes_of(movement), job.transposed->on(expected_));
  }
}

void MovementChecker::flush() {
  if (jobs_.empty()) return;
  expected_ = before_;
  for (Job& job : jobs_) work_out(job);
  const Job* latest = &jobs_.front();
  try {
    Array inputs = copy_to(context_, bytes_of(inputs_), context_.device());
    Array outputs(context_, u8, {std::ssize(before_)});
    got_.resize(before_.size());
    for (const std::string& method : options_.methods) {
      if (failures_ >= most_reports) break;
      copy(context_, bytes_of(before_), outputs);
      context_.backend().forced_method = method;
      options_.around([&] {
        for (Job& job : jobs_) {
          latest = &job;
          run(job, inputs, outputs);
        }
      });
      copy(context_, outputs, bytes_of(got_));
      for (Job& job : jobs_) compare(job);
      context_.backend().forced_method.clear();
    }
    got_.resize(inputs_.size());
    copy(context_, inputs, bytes_of(got_));
    if (!same_bytes(got_, inputs_)) report(*latest, "this call or an earlier one changed an input");
  } catch (const std::exception& error) {
    // A fault on a GPU spoils all later work, so only the first one is worth reading.
    report(*latest, fmt::format("this call threw, or an earlier one failed (CUDA_LAUNCH_BLOCKING=1 "
                                "shows which): {}",
                                error.what()));
    failures_ = most_reports;
  }
  jobs_.clear();
  inputs_.clear();
  before_.clear();
}

void MovementChecker::run(Job& job, Array& inputs, Array& outputs) {
  const Movement& movement = job.movement;
  const View out = job.out.on(outputs);
  const View a = movement.is_in_place() ? out : job.a.on(inputs);
  job.method = "unknown";
  if (movement.call == Call::transpose) {
    transpose(context_, a, out, movement.options);
  } else if (movement.call == Call::permute) {
    permute(context_, a, movement.axes, out, movement.options);
  } else if (movement.call == Call::in_place) {
    job.fault = fault_in_view(transpose_in_place(context_, a, movement.options), turned(a));
  } else {
    RatiosOptions options{.triangle = movement.triangle};
    if (job.transposed) options.transposed = job.transposed->on(outputs);
    const RatiosStatus status = ratios(context_, a, out, options);
    copy(context_, status.first_zeros(), job.first_zeros->on(outputs));
  }
  job.method = context_.last_method();
  ran_.insert(job.method);
}

std::string MovementChecker::fault_in(const Job& job, const Block& block, const char* name) {
  const std::span got = std::span(got_).subspan(block.start, block.footprint.bytes());
  const std::byte* expected = expected_.data() + block.start;
  if (std::memcmp(got.data(), expected, got.size()) == 0) return "";

  View view = block.on(got_);
  if (job.movement.call == Call::in_place) view = turned(view);
  if (job.transposed && &block == &*job.transposed) view = view.transposed();
  const DType type = view.dtype();
  const bool has_matches = type != dtype_of<Index> && job.movement.is_ratios();
  const Match usual = job.movement.is_scaled() ? Match::value : Match::bits;
  const Index origin = static_cast<std::byte*>(view.data()) - got.data();
  const std::vector<Index> places = support::offsets(view, view.shape());

  std::string first;
  Index wrong = 0;
  for (Index entry = 0; entry < std::ssize(places); ++entry) {
    const Index at = origin + places[entry] * type.size;
    const Match match = has_matches ? job.matches[entry] : usual;
    if (!support::matches(type, &got[at], expected + at, match) && wrong++ == 0) {
      first = fmt::format("entry {} of {} is {}, but should be {}", index_of(entry, view.shape()),
                          name, shown(&got[at], type), shown(expected + at, type));
    }
    // What then still differs is in a gap or a guard band.
    std::memcpy(&got[at], expected + at, type.size);
  }
  if (wrong > 0) return fmt::format("{}; {} of {} are wrong", first, wrong, places.size());
  if (std::memcmp(got.data(), expected, got.size()) == 0) return "";
  return fmt::format("byte {} from the start of {} is outside it, but was written",
                     std::mismatch(got.begin(), got.end(), expected).first - got.begin() - origin,
                     name);
}

void MovementChecker::compare(Job& job) {
  if (failures_ >= most_reports) return;
  std::string fault = std::exchange(job.fault, "");
  if (fault.empty()) fault = fault_in(job, job.out, "the result");
  if (fault.empty() && job.transposed) {
    fault = fault_in(job, *job.transposed, "the transposed output (indexed as the result)");
  }
  if (fault.empty() && job.first_zeros) fault = fault_in(job, *job.first_zeros, "first_zeros");
  if (!fault.empty()) report(job, fault);
}

void MovementChecker::report(const Job& job, const std::string& fault) {
  ++failures_;
  std::string text =
      fmt::format("method {} (forced: \"{}\"): {}\n{}, workspace limit {}\na: {}", job.method,
                  context_.backend().forced_method, fault, job.movement.describe(),
                  options_.workspace_limit, job.a.footprint.describe());
  if (!job.movement.is_in_place()) text += "\nout: " + job.out.footprint.describe();
  if (job.transposed) text += "\ntransposed: " + job.transposed->footprint.describe();
  ADD_FAILURE() << text;
}

}  // namespace diatile::test
