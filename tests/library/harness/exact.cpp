#include "harness/exact.hpp"

#include "diatile/mp/gmp.hpp"
#include "diatile/mp/text.hpp"

namespace diatile::test {
namespace {

Array dense_on_host(Context& context, const ConstView& view) {
  Array host(view.dtype(), view.shape());
  copy(context, view, host);
  return host;
}

std::byte* element_of(Array& host, Index i) {
  return static_cast<std::byte*>(host.view().data()) + i * host.dtype().size;
}

Array rounded_on(Context& context, const std::vector<Rational>& values, DType type,
                 const Extents& shape) {
  Array host(type, shape);
  mpfr_t real;
  mpfr_init2(real, type.bits());
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (type.kind == Kind::mp_integer) {
      mp::from_mpz(values[i].get_num_mpz_t(), type, element_of(host, i));
    } else {
      mpfr_set_q(real, values[i].get_mpq_t(), MPFR_RNDN);
      mp::from_mpfr(real, type, element_of(host, i));
    }
  }
  mpfr_clear(real);
  return copy_to(context, host, context.device());
}

Index rough_log(const Rational& x) {
  return static_cast<Index>(mpz_sizeinbase(x.get_num_mpz_t(), 2)) -
         static_cast<Index>(mpz_sizeinbase(x.get_den_mpz_t(), 2));
}

}  // namespace

Rational power_of_two(Index exponent) {
  return exponent < 0 ? Rational(Rational(1) >> -exponent) : Rational(Rational(1) << exponent);
}

Rational random_integer(support::Random& random, Index bits) {
  mpz_class value;
  for (Index have = 0; have < bits; have += 64) value = (value << 64U) + random.bits();
  mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), bits);
  return random.chance(0.5) ? value : mpz_class(-value);
}

Rational random_fraction(support::Random& random, Index bits) {
  return random_integer(random, bits) * power_of_two(-bits);
}

Exact::Exact(Index rows, Index columns, const std::function<Rational(Index, Index)>& entry)
    : Exact(rows, columns) {
  for (Index i = 0; i < rows * columns; ++i) entries[i] = entry(i / columns, i % columns);
}

Exact::Exact(std::initializer_list<std::initializer_list<Rational>> list)
    : rows(std::ssize(list)), columns(std::ssize(*list.begin())) {
  for (const auto& row : list) entries.insert(entries.end(), row.begin(), row.end());
}

Exact Exact::transposed() const {
  return {columns, rows, [&](Index i, Index j) { return (*this)(j, i); }};
}

Exact Exact::absolute() const {
  return {rows, columns, [&](Index i, Index j) { return Rational(abs((*this)(i, j))); }};
}

Exact Exact::weighted(const Exact& d) const {
  return {rows, columns, [&](Index i, Index j) { return Rational((*this)(i, j) * d(0, j)); }};
}

// Over common denominators, since reducing each partial sum would take most of the time.
Exact operator*(const Exact& a, const Exact& b) {
  const auto numerators = [](const Exact& matrix, mpz_class& denominator) {
    for (const Rational& x : matrix.entries) denominator = lcm(denominator, x.get_den());
    std::vector<mpz_class> all;
    all.reserve(matrix.entries.size());
    for (const Rational& x : matrix.entries)
      all.emplace_back(denominator / x.get_den() * x.get_num());
    return all;
  };
  mpz_class a_denominator = 1;
  mpz_class b_denominator = 1;
  const std::vector left = numerators(a, a_denominator);
  const std::vector right = numerators(b, b_denominator);
  return {a.rows, b.columns, [&](Index i, Index j) {
            Rational sum(0, a_denominator * b_denominator);
            for (Index k = 0; k < a.columns; ++k) {
              mpz_addmul(sum.get_num_mpz_t(), left[i * a.columns + k].get_mpz_t(),
                         right[k * b.columns + j].get_mpz_t());
            }
            sum.canonicalize();
            return sum;
          }};
}

Exact operator*(const Rational& factor, const Exact& a) {
  return {a.rows, a.columns, [&](Index i, Index j) { return Rational(factor * a(i, j)); }};
}

Exact operator+(const Exact& a, const Exact& b) {
  return {a.rows, a.columns, [&](Index i, Index j) { return Rational(a(i, j) + b(i, j)); }};
}

Exact solved(Exact a, Exact b) {
  const auto add_row = [&](Index to, Index from, const Rational& factor) {
    for (Exact* matrix : {&a, &b}) {
      for (Index j = 0; j < matrix->columns; ++j) (*matrix)(to, j) += factor * (*matrix)(from, j);
    }
  };
  for (Index j = 0; j < a.rows; ++j) {
    for (Index i = j + 1; a(j, j) == 0 && i < a.rows; ++i) add_row(j, i, 1);
    for (Index i = 0; i < a.rows; ++i) {
      if (i != j) add_row(i, j, -a(i, j) / a(j, j));
    }
  }
  return {b.rows, b.columns, [&](Index i, Index j) { return Rational(b(i, j) / a(i, i)); }};
}

Array array_of(Context& context, const Exact& matrix, DType type) {
  return rounded_on(context, matrix.entries, type, {matrix.rows, matrix.columns});
}

Array array_of(Context& context, const std::vector<Exact>& batch, DType type) {
  std::vector<Rational> all;
  for (const Exact& matrix : batch)
    all.insert(all.end(), matrix.entries.begin(), matrix.entries.end());
  return rounded_on(context, all, type, {std::ssize(batch), batch[0].rows, batch[0].columns});
}

Exact exact_of(Context& context, const ConstView& view) {
  Array host = dense_on_host(context, view);
  const DType type = view.dtype();
  Index rows = 1;
  for (int axis = 0; axis < view.rank() - 1; ++axis) rows *= view.extent(axis);
  Exact matrix(rows, view.extent(-1));
  mpfr_t real;
  mpfr_init2(real, type.bits());
  for (Index i = 0; i < view.size(); ++i) {
    if (type.kind == Kind::mp_integer) {
      mp::to_mpz(matrix.entries[i].get_num_mpz_t(), type, element_of(host, i));
    } else {
      mp::to_mpfr(real, type, element_of(host, i));
      EXPECT_TRUE(mpfr_number_p(real)) << "entry " << i << " is not finite";
      mpfr_get_q(matrix.entries[i].get_mpq_t(), real);
    }
  }
  mpfr_clear(real);
  return matrix;
}

Array parsed(Context& context, const std::vector<std::string>& texts, DType type,
             const Extents& shape) {
  Array host(type, shape);
  for (Index i = 0; i < std::ssize(texts); ++i) mp::parse(texts[i], type, element_of(host, i));
  return copy_to(context, host, context.device());
}

std::vector<std::string> texts_of(Context& context, const ConstView& view) {
  Array host = dense_on_host(context, view);
  std::vector<std::string> texts(view.size());
  for (Index i = 0; i < view.size(); ++i)
    texts[i] = mp::to_string(view.dtype(), element_of(host, i));
  return texts;
}

testing::AssertionResult is_near(const Exact& got, const Exact& wanted, const Exact& scale,
                                 Index bits) {
  if (got.entries.size() != wanted.entries.size()) {
    return testing::AssertionFailure()
           << got.entries.size() << " entries, not " << wanted.entries.size();
  }
  for (Index i = 0; i < std::ssize(got.entries); ++i) {
    const Rational error = abs(got.entries[i] - wanted.entries[i]);
    if (error <= abs(scale.entries[i]) * power_of_two(-bits)) continue;
    return testing::AssertionFailure()
           << "entry (" << i / wanted.columns << ", " << i % wanted.columns << ") is "
           << got.entries[i].get_d() << ", not " << wanted.entries[i].get_d() << ": it has about "
           << rough_log(scale.entries[i]) - rough_log(error) << " bits, not " << bits;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult is_equal(const Exact& got, const Exact& wanted) {
  return is_near(got, wanted, {wanted.rows, wanted.columns}, 0);
}

}  // namespace diatile::test
