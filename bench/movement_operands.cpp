#include "movement_operands.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "diatile/diatile.hpp"
#include "support/movement.hpp"

namespace diatile::bench {
namespace {

using Call = Movement::Call;
using detail::ceil_div;

// The input is filled once, as f32. Read as f64, those bytes are ordinary numbers too.
constexpr Fill input_numbers{.seed = 1};

// Works an entry out anew, and so needs nothing from the device.
void make_entry(Index entry, int size, std::byte* to) {
  const Index first = entry * size;
  std::array<float, 4> words{};
  for (int i = 0; i < ceil_div(size, f32.size); ++i) {
    words.at(i) = static_cast<float>(input_numbers(first / f32.size + i));
  }
  std::memcpy(to, reinterpret_cast<const std::byte*>(words.data()) + first % f32.size, size);
}

// Where runs of `length` entries start: at both ends, across the ends of rows, and anywhere.
std::vector<Index> sample_starts(const View& result, Index length) {
  const Index last = result.size() - length;
  const Index row = result.extent(-1);
  support::Random random(result.size());
  std::vector<Index> starts{0, last};
  for (int i = 0; i < 30; ++i) {
    starts.push_back(random.between(0, last));
    starts.push_back(std::max<Index>(random.between(0, last) / row * row - length / 2, 0));
  }
  return starts;
}

bool grow(Context& context, std::optional<Array>& memory, Index bytes) {
  const Index words = ceil_div(bytes, f32.size);
  if (memory && memory->shape()[0] >= words) return false;
  memory.reset();
  memory.emplace(context, f32, Extents{words});
  return true;
}

}  // namespace

void MovementOperands::prepare(const Movement& spec) {
  spec_ = spec;
  if (grow(rig_->context(), input_, spec.bytes())) rig_->fill(*input_, input_numbers);
  grow(rig_->context(), outputs_, output_bytes());
}

void MovementOperands::run_diatile() {
  Context& context = rig_->context();
  switch (spec_.call) {
    case Call::transpose:
      return transpose(context, input(), transposed());
    case Call::permute:
      return permute(context, input(), spec_.axes, transposed());
    case Call::in_place:
      return void(transpose_in_place(context, output()));
    case Call::ratios:
      return void(ratios(context, input(), output(), {.transposed = transposed()}));
  }
}

void MovementOperands::copy_bytes(Index bytes) {
  rig_->copy_bytes(input_->data<float>(), outputs_->data<float>(), bytes);
}

bool MovementOperands::is_right(const Work& work) {
  if (spec_.call == Call::in_place) {
    copy_bytes(spec_.bytes());
  } else {
    rig_->context().backend().fill_bytes(output().data(), output_bytes(), 0xff);
  }
  work();
  const Extents strides = input().strides();
  return is_sound(transposed(), support::reordered(strides, spec_.axes)) &&
         (spec_.call != Call::ratios || is_sound(output(), strides));
}

View MovementOperands::input() {
  return {input_->device(), input_->data<float>(), spec_.type, spec_.shape};
}

View MovementOperands::output() {
  return {outputs_->device(), outputs_->data<float>(), spec_.type, spec_.shape};
}

// The last of the outputs.
View MovementOperands::transposed() {
  std::byte* end = static_cast<std::byte*>(outputs_->view().data()) + output_bytes();
  return {outputs_->device(), end - spec_.bytes(), spec_.type,
          support::reordered(spec_.shape, spec_.axes)};
}

// A second output is aligned as an allocation of its own would be.
Index MovementOperands::output_bytes() const {
  const Index bytes = spec_.bytes();
  return spec_.call == Call::ratios ? detail::round_up(bytes, 256) + bytes : bytes;
}

bool MovementOperands::is_sound(const View& result, const Extents& strides_in_input) {
  const Index size = spec_.type.size;
  if (size >= f32.size && !rig_->is_all_finite(result)) return false;

  const Index length = std::min<Index>(result.size(), 200);
  std::vector<std::byte> got(length * size);
  for (const Index start : sample_starts(result, length)) {
    rig_->context().backend().transfer(static_cast<std::byte*>(result.data()) + start * size,
                                       got.data(), length * size);
    rig_->context().synchronize();
    for (Index i = 0; i < length; ++i) {
      Index entry = 0;
      Index rest = start + i;
      for (int axis = result.rank() - 1; axis >= 0; rest /= result.shape()[axis--]) {
        entry += rest % result.shape()[axis] * strides_in_input[axis];
      }
      if (!matches(&got[i * size], entry)) return false;
    }
  }
  return true;
}

// Whether `got` is what becomes of that entry of the input.
bool MovementOperands::matches(const std::byte* got, Index entry) const {
  const int size = spec_.type.size;
  // A column of two, the diagonal entry and this one, and then room for their ratios.
  alignas(16) std::array<std::byte, 64> column{};
  make_entry(entry, size, &column[size]);
  const int rank = spec_.shape.size();
  if (spec_.call == Call::ratios) {
    const Index columns = spec_.shape[rank - 1];
    const Index below_diagonal = entry / columns % spec_.shape[rank - 2] - entry % columns;
    if (below_diagonal >= 0) {
      make_entry(entry - below_diagonal * columns, size, column.data());
      const View both(Device::cpu(), column.data(), spec_.type, {2, 2, 1});
      const auto reference =
          support::reference_ratios(both.selected(0, 0), both.selected(0, 1), Triangle::lower);
      return support::matches(spec_.type, got, &column[3 * size], reference.matches[1]);
    }
  }
  return support::matches(spec_.type, got, &column[size], support::Match::bits);
}

}  // namespace diatile::bench
