// The style in which a warp shares one number, with a limb in each lane.
//
// All 32 lanes run the code that calls it, with the same values, and so write the same words. Each
// routine here waits for the lanes before it writes, and again after.
#pragma once

#include "diatile/mp/detail/limbs.hpp"

namespace diatile::detail::big {

struct Warp {
  using Limb = limbs::Limb;
  using Pair = limbs::Pair;

  __device__ static void fill(Limb* r, int n, Limb value) {
    write(r, n, [&](int /*i*/) { return value; });
  }

  __device__ static void take(Limb* r, int n, const Limb* a, int size, int first = 0) {
    write(r, n, [&](int i) { return limb_at(a, size, first + i); });
  }

  __device__ static bool any(const Limb* a, int n) {
    bool is_set = false;
    for (int i = lane(); i < n; i += 32) is_set |= a[i] != 0;
    return __any_sync(all, is_set) != 0;
  }

  __device__ static int leading(const Limb* a, int n, Limb value = 0) {
    for (int passed = 0; passed < n; passed += 32) {
      const int at = n - 1 - passed - lane();
      const unsigned differing = __ballot_sync(all, at >= 0 && a[at] != value);
      if (differing == 0) continue;
      const int whole = passed + __ffs(static_cast<int>(differing)) - 1;
      return 64 * whole + limbs::zeros_above(a[n - 1 - whole] ^ value);
    }
    return 64 * n;
  }

  __device__ static Limb add(Limb* r, const Limb* a, const Limb* b, int n) {
    Carry carry;
    write(r, n, [&](int i) { return i < n ? Operands{a[i], b[i]} : Operands{ones, 0}; }, carry);
    return carry.bit;
  }

  __device__ static Limb subtract(Limb* r, const Limb* a, const Limb* b, int n) {
    Carry carry{1};
    write(r, n, [&](int i) { return i < n ? Operands{a[i], ~b[i]} : Operands{ones, 0}; }, carry);
    return 1 - carry.bit;
  }

  /// By 0 or 1.
  __device__ static Limb increase(Limb* r, int n, Limb amount) {
    Carry carry{amount};
    if (amount != 0) write(r, n, [&](int i) { return Operands{i < n ? r[i] : ones, 0}; }, carry);
    return carry.bit;
  }

  __device__ static void negate_if(bool is_wanted, Limb* r, int n) {
    Carry carry{1};
    if (is_wanted) write(r, n, [&](int i) { return Operands{i < n ? ~r[i] : ones, 0}; }, carry);
  }

  __device__ static void shift_left(Limb* r, int n, std::int64_t count) {
    if (count == 0) return;
    const auto bit = static_cast<int>(-limbs::smaller<std::int64_t>(count, 64 * n));
    for (int first = (n - 1) / 32 * 32; first >= 0; first -= 32) {
      write(r + first, limbs::smaller(n - first, 32),
            [&](int i) { return bits_at(r, n, 64 * (first + i) + bit, 0); });
    }
  }

  __device__ static bool shift_right(Limb* r, int n, std::int64_t count, Limb above = 0) {
    if (count == 0) return false;
    const auto bit = static_cast<int>(limbs::smaller<std::int64_t>(count, 64 * n));
    const bool is_lost = any(r, bit / 64) || (bit % 64 != 0 && r[bit / 64] << (64 - bit % 64) != 0);
    write(r, n, [&](int i) { return bits_at(r, n, 64 * i + bit, above); });
    return is_lost;
  }

  /// Only whole products. A lane sums a column into three limbs, and passes two of them up.
  __device__ __noinline__ static void multiply(Limb* r, int n, const Limb* a, int a_size,
                                               const Limb* b, int b_size) {
    Limb last_top = 0, last_moved_top = 0, last_middle = 0;
    Carry partial;
    Carry carry;
    const auto column_of = [&](int column) {
      const int first = column - lane();
      const int end = limbs::smaller(first + 32, a_size);
      Pair sum = 0;
      unsigned top = 0;
#pragma unroll 4
      for (int i = limbs::larger(0, first + 1 - b_size); i < end; ++i) {
        const Pair term = Pair{a[i]} * limb_at(b, b_size, column - i);
        sum += term;
        top += sum < term ? 1 : 0;
      }
      const Limb middle = from_below(limbs::high(sum), last_middle);
      return Operands{partial.add({limbs::low(sum), middle}),
                      from_below(from_below(top, last_top), last_moved_top)};
    };
    write(r, n, column_of, carry);
  }

  __device__ __noinline__ static void divide(Limb* q, int q_size, Limb* u, const Limb* v, int n) {
    const limbs::Divisor divisor(v[n - 1]);
    for (int at = q_size - 1; at >= 0; --at) {
      Limb* const rest = u + at;
      Limb digit = divisor.quotient(rest[n], rest[n - 1]);
      Limb last_high = 0;
      Carry partial;
      Carry carry{1};
      const auto less_multiple = [&](int i) {
        const Pair term = Pair{digit} * limb_at(v, n, i);
        const Limb high = from_below(limbs::high(term), last_high, limbs::smaller(n - 1 - i + lane(), 31));
        const Limb multiple = partial.add(i < n ? Operands{limbs::low(term), high} : Operands{ones, 0});
        return i < n ? Operands{rest[i], ~multiple} : Operands{ones, 0};
      };
      write(rest, n, less_multiple, carry);
      // The digit is at most two too large.
      for (Limb top = rest[n] - last_high - partial.bit - (1 - carry.bit); top != 0; --digit) {
        top += add(rest, rest, v, n);
      }
      if (lane() == 0) q[at] = digit;
    }
    __syncwarp();
  }

 private:
  static constexpr unsigned all = 0xffffffffU;
  static constexpr Limb ones = ~Limb{0};

  // Past a number's end they are all ones and zero, which hands the carry on.
  struct Operands {
    Limb first, second;
  };

  // From one run of 32 limbs to the next.
  struct Carry {
    Limb bit = 0;

    // Adding the lanes that make a carry to those that pass one on finds every carry at once.
    __device__ Limb add(Operands operands) {
      const Limb sum = operands.first + operands.second;
      const Limb makers = __ballot_sync(all, sum < operands.first);
      const Limb passers = __ballot_sync(all, sum == ones);
      const Limb arrivals = ((makers << 1U | bit) + passers) ^ passers;
      bit = arrivals >> 32U;
      return sum + (arrivals >> lane() & 1U);
    }
  };

  __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }

  __device__ static Limb limb_at(const Limb* a, int size, int at) {
    return static_cast<unsigned>(at) < static_cast<unsigned>(size) ? a[at] : 0;
  }

  __device__ static Limb bits_at(const Limb* a, int size, int bit, Limb above) {
    const auto limb = [&](int at) { return at >= size ? above : limb_at(a, size, at); };
    return limbs::window(limb((bit >> 6) + 1), limb(bit >> 6), bit & 63);
  }

  // The value of the lane below. Lane 0 gets `kept`, which becomes that of the last lane.
  __device__ static Limb from_below(Limb value, Limb& kept, int last = 31) {
    const Limb below = __shfl_up_sync(all, value, 1);
    const Limb result = lane() == 0 ? kept : below;
    kept = __shfl_sync(all, value, last);
    return result;
  }

  // Lanes past the end call `limb_of` too, so that it can exchange values.
  template <class Function>
  __device__ static void write(Limb* r, int n, const Function& limb_of) {
    for (int first = 0; first < n; first += 32) {
      const int i = first + lane();
      __syncwarp();
      const Limb limb = limb_of(i);
      __syncwarp();
      if (i < n) r[i] = limb;
    }
    __syncwarp();
  }

  template <class Function>
  __device__ static void write(Limb* r, int n, const Function& operands_of, Carry& carry) {
    write(r, n, [&](int i) { return carry.add(operands_of(i)); });
  }
};

}  // namespace diatile::detail::big
