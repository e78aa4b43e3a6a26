#include "diatile/scalar.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "diatile/mp/detail/floats.hpp"

namespace diatile {

Scalar::Scalar(DType type, const void* element) {
  namespace limbs = detail::limbs;
  const bool is_unsigned = type == dtype_of<std::uint64_t>;
  if (!type.is_mp() && !is_unsigned && type != dtype_of<std::int64_t>) {
    detail::fail<TypeError>("Scalar: the element is {}, but must be of an mp type, i64 or u64",
                            to_string(type));
  }
  std::vector<limbs::Limb> given(type.size / 8 + (is_unsigned ? 1 : 0));
  std::copy_n(static_cast<const std::byte*>(element), type.size,
              reinterpret_cast<std::byte*>(given.data()));
  const limbs::Number number =
      type.kind == Kind::mp_real
          ? limbs::load(given.data(), type.limbs())
          : limbs::from_integer<limbs::Rolled>(given.data(), static_cast<int>(given.size()));
  value_ = limbs::to_real<limbs::Rolled, double>(number);
  if (!number.is_regular()) return;
  const int width = 64 * number.size - limbs::Rolled::trailing_zeros(number.limbs, number.size);
  if (width <= 53 && std::abs(number.exponent) < 1000) return;
  exact_.resize((width + 63) / 64 + 1);
  limbs::round_into<limbs::Rolled>(exact_.data(), static_cast<int>(exact_.size()) - 1, number);
}

}  // namespace diatile
