#include "lll_cases.hpp"

#include <algorithm>
#include <regex>

#include "diatile/diatile.hpp"
#include "fields.hpp"
#include "lll_entries.hpp"

namespace diatile::bench {
namespace {

using detail::big::Integer;
using NamedTargets = std::pair<std::string, std::vector<LllTarget>>;

std::vector<NamedTargets> standard_lll_cases(Device device) {
  if (device.is_cuda()) {
    const std::vector<LllTarget> large{{"blaster", 3, 20}, {"cpu"}};
    const std::vector<LllTarget> batch{{"fplll", 10, 100}, {"fplll-fast"}, {"cpu"}};
    return {{"qary:256:30", {{"cpu"}}},
            {"qary:512:30", large},
            {"qary:1024:30", large},
            {"uniform:16:20:batch=100000", batch},
            {"uniform:16:20:batch=100000:host", {}},
            {"qary:32:30:batch=10000", batch},
            {"qary:32:30:batch=10000:host", {}}};
  }
  const std::vector<LllTarget> medium{{"fplll", 2, 10}};
  const std::vector<LllTarget> large{{"blaster+fplll", 1, 3}, {"blaster"}};
  const std::vector<LllTarget> long_entries{{"flatter", 1, 3}};
  const std::vector<LllTarget> easy{{"fplll", 0.8, 2}};
  const std::vector<LllTarget> batch{{"fplll"}, {"fplll-fast"}};
  return {{"qary:128:30", medium},
          {"knapsack:100:1000", medium},
          {"gm:120:1200", medium},
          {"qary:256:30", large},
          {"qary:512:30", large},
          {"knapsack:128:10000", long_entries},
          {"coppersmith:33:2048", long_entries},
          {"uniform:4:20", easy},
          {"uniform:16:20", easy},
          {"qary:32:30", easy},
          {"knapsack:10:200", easy},
          {"uniform:2:10000", easy},
          {"qary:32:30:reduced", easy},
          {"qary:128:30:reduced", easy},
          {"qary:128:30:nearly", easy},
          {"knapsack:100:1000:nearly", easy},
          {"uniform:16:20:batch=10000", batch},
          {"qary:32:30:batch=200", batch}};
}

std::optional<LllCase> parse_lll_case(const std::string& name, std::vector<LllTarget> targets) {
  static const std::regex form(
      "(qary|knapsack|gm|uniform|coppersmith):([0-9]+):([0-9]+)"
      "(?::(reduced|nearly))?(?::batch=([0-9]+))?(:host)?");
  std::smatch parts;
  if (!std::regex_match(name, parts, form)) return std::nullopt;
  constexpr std::array families{"qary", "knapsack", "gm", "uniform", "coppersmith"};
  return LllCase{.name = name,
                 .family = Family(std::ranges::find(families, parts.str(1)) - families.begin()),
                 .rows = parse_number(name, parts.str(2), 2),
                 .bits = parse_number(name, parts.str(3), 8),
                 .count = parts[5].matched ? parse_number(name, parts.str(5)) : 1,
                 .is_on_host = parts[6].matched,
                 .is_reduced = parts[4].matched,
                 .is_disturbed = parts[4] == "nearly",
                 .targets = std::move(targets)};
}

// Draws from GMP's generator in the order that latticegen does, so that the bases are the same.
class BasisMaker {
 public:
  BasisMaker(const LllCase& spec, int seed)
      : spec_(&spec), columns_(spec.rows + (spec.family == Family::knapsack ? 1 : 0)) {
    entries_.resize(spec.rows * columns_);
    gmp_randinit_default(random_);
    gmp_randseed_ui(random_, seed);
  }
  BasisMaker(const BasisMaker&) = delete;
  BasisMaker& operator=(const BasisMaker&) = delete;
  ~BasisMaker() { gmp_randclear(random_); }

  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] const std::vector<Integer>& entries() const { return entries_; }

  void draw() {
    switch (spec_->family) {
      case Family::q_ary:
        draw_q_ary(spec_->rows / 2, false);
        break;
      case Family::goldstein_mayer:
        draw_q_ary(1, true);
        break;
      case Family::knapsack:
        draw_knapsack();
        break;
      case Family::coppersmith:
        draw_coppersmith();
        break;
      case Family::uniform:
        for (Integer& entry : entries_) draw_bits(entry);
    }
    is_first_ = false;
  }

 private:
  mpz_ptr at(Index i, Index j) { return entries_[i * columns_ + j]; }

  // latticegen takes a new seed from each long number. That is too slow for a whole batch.
  void draw_bits(mpz_ptr value) {
    mpz_urandomb(value, random_, spec_->bits);
    if (spec_->bits <= 32 || !is_first_) return;
    const std::uint64_t root = mpz_get_ui(value) & ~std::uint64_t{0x8000'0000};
    gmp_randseed_ui(random_, root * root);
  }

  void draw_q_ary(Index q_rows, bool is_prime) {
    Integer q;
    while (mpz_sgn(q) == 0) draw_bits(q);
    if (is_prime) mpz_nextprime(q, q);
    const Index free_rows = spec_->rows - q_rows;
    for (Index i = 0; i < free_rows; ++i) {
      mpz_set_ui(at(i, i), 1);
      for (Index j = free_rows; j < columns_; ++j) mpz_urandomm(at(i, j), random_, q);
    }
    for (Index i = free_rows; i < spec_->rows; ++i) mpz_set(at(i, i), q);
  }

  void draw_knapsack() {
    for (Index i = 0; i < spec_->rows; ++i) {
      draw_bits(at(i, 0));
      mpz_set_ui(at(i, i + 1), 1);
    }
  }

  Integer draw_prime(Index bits) {
    Integer prime;
    mpz_urandomb(prime, random_, bits);
    mpz_setbit(prime, bits - 1);
    mpz_setbit(prime, bits - 2);
    mpz_nextprime(prime, prime);
    return prime;
  }

  // To factor N = p·q from the top of p. With f = top + x and m half of the rows, they hold
  // N^(m−i)·fⁱ and then xʲ·fᵐ, where x is scaled by the bound on the root.
  void draw_coppersmith() {
    const Index unknown_bits = spec_->bits * 490 / 2048;
    const Index m = spec_->rows / 2;
    Integer top = draw_prime(spec_->bits / 2);
    Integer modulus = draw_prime(spec_->bits / 2);
    mpz_mul(modulus, modulus, top);
    mpz_tdiv_q_2exp(top, top, unknown_bits);
    mpz_mul_2exp(top, top, unknown_bits);
    mpz_pow_ui(at(0, 0), modulus, m);
    for (Index i = 1; i < spec_->rows; ++i) {
      mpz_set_ui(at(i, 0), 0);
      for (Index j = 1; j <= i; ++j) mpz_mul_2exp(at(i, j), at(i - 1, j - 1), unknown_bits);
      for (Index j = 0; i <= m && j <= i; ++j) {
        mpz_addmul(at(i, j), at(i - 1, j), top);
        mpz_divexact(at(i, j), at(i, j), modulus);
      }
    }
  }

  const LllCase* spec_;
  Index columns_;
  std::vector<Integer> entries_;
  gmp_randstate_t random_;
  bool is_first_ = true;
};

// Every eighth row gains the next, and then the two change places with the row before.
void disturb(const View& basis) {
  const Index columns = basis.extent(1);
  Integer before;
  Integer row;
  Integer next;
  for (Index i = 1; i + 1 < basis.extent(0); i += 8) {
    for (Index place = i * columns; place < (i + 1) * columns; ++place) {
      read_entry(before, basis, place - columns);
      read_entry(row, basis, place);
      read_entry(next, basis, place + columns);
      mpz_add(row, row, next);
      write_entry(row, basis, place - columns);
      write_entry(next, basis, place);
      write_entry(before, basis, place + columns);
    }
  }
}

DType roomy_type(const std::vector<Integer>& entries, Index least_bits) {
  for (const Integer& entry : entries) {
    least_bits = std::max(least_bits, static_cast<Index>(mpz_sizeinbase(entry, 2)));
  }
  constexpr Index room = 12;
  return least_bits + room <= 64 ? dtype_of<std::int64_t> : mp::integer(least_bits + room);
}

Array reduced_bases(const Array& bases) {
  Context context;
  Array reduced = lll(context, bases).basis;
  std::vector<Integer> entries(reduced.view().size());
  for (Index i = 0; i < std::ssize(entries); ++i) read_entry(entries[i], reduced, i);
  return convert_to(context, reduced, roomy_type(entries, 0));
}

}  // namespace

std::vector<LllCase> chosen_lll_cases(const std::vector<std::string>& names, Device device) {
  std::vector<LllCase> cases;
  for (const std::string& name : names.empty() ? std::vector<std::string>(1) : names) {
    const std::size_t before = cases.size();
    const std::optional<LllCase> whole = parse_lll_case(name, {{"fplll"}});
    for (const auto& [standard, targets] : standard_lll_cases(device)) {
      if (whole ? standard == name : name.empty() || standard.starts_with(name + ":")) {
        cases.push_back(parse_lll_case(standard, targets).value());
      }
    }
    if (cases.size() > before) continue;
    if (!whole) {
      detail::fail(
          "--case is \"{}\", but must be FAMILY:ROWS:BITS[:reduced|:nearly][:batch=COUNT][:host], "
          "where FAMILY is qary, knapsack, gm, uniform or coppersmith, or start a standard case",
          name);
    }
    cases.push_back(*whole);
  }
  return cases;
}

Array make_bases(const LllCase& spec, int seed) {
  BasisMaker maker(spec, seed);
  maker.draw();
  // Later members may be longer than the first.
  const Index bits = spec.family == Family::coppersmith ? spec.bits * (spec.rows / 2) : spec.bits;
  Array bases(roomy_type(maker.entries(), bits), {spec.count, spec.rows, maker.columns()});
  const View all = bases;
  for (Index member = 0, place = 0; member < spec.count; ++member) {
    if (member > 0) maker.draw();
    for (const Integer& entry : maker.entries()) write_entry(entry, all, place++);
  }
  if (spec.is_reduced) bases = reduced_bases(bases);
  for (Index member = 0; spec.is_disturbed && member < spec.count; ++member) {
    disturb(bases.view().selected(0, member));
  }
  return bases;
}

}  // namespace diatile::bench
