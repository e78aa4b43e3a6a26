#include "harness/reductions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/devices.hpp"
#include "harness/minors.hpp"

namespace diatile::test {
namespace {

DType result_type(const std::vector<Exact>& batch) {
  const bool fits = std::ranges::all_of(batch, [](const Exact& matrix) {
    return std::ranges::all_of(matrix.entries,
                               [](const Rational& x) { return x.get_num().fits_slong_p(); });
  });
  return fits ? dtype_of<std::int64_t> : integer_type(batch);
}

std::string words_for(const LllVerdict& verdict) {
  constexpr std::array names{"none", "dependent", "size", "lovasz"};
  return fmt::format("{} at row {}, other {}, value {}", names.at(static_cast<int>(verdict.fault)),
                     verdict.row, verdict.other, verdict.value);
}

Minors minors_of(const Exact& matrix, const LllOptions& options) {
  return {options.is_gram ? matrix : gram_of(matrix), options};
}

std::vector<Exact> result_of(Context& context, const Array& result, const ConstView& input,
                             Index columns) {
  Extents shape = input.shape();
  shape[shape.size() - 1] = columns;
  EXPECT_EQ(result.shape(), shape);
  EXPECT_TRUE(result.view().size() == 0 || result.view().stride(-1) == 1 || columns == 1);
  EXPECT_EQ(result.device(), input.device());
  std::vector<Exact> matrices = matrices_of(context, result);
  EXPECT_EQ(to_string(result.dtype()), to_string(result_type(matrices)));
  return matrices;
}

void expect_reduced(const Minors& minors, const Exact& input, const Exact& output,
                    const LllSummary& summary) {
  for (const LllVerdict& fault : minors.faults()) ADD_FAILURE() << words_for(fault);
  EXPECT_EQ(summary.rank, input.rows - minors.zero_rows());
  EXPECT_EQ(summary.is_changed, output.entries != input.entries);
}

void expect_transform(const Exact& u, const Exact& input, const Exact& output, bool is_gram) {
  EXPECT_TRUE(is_equal(output, is_gram ? u * input * u.transposed() : u * input));
  EXPECT_EQ(absolute_determinant(u).get_str(), "1");
}

// A sublattice of the same rank and volume is the whole. A Gram matrix has no vectors to test.
void expect_same_lattice(const Minors& minors, const Exact& basis, const Minors& known_minors,
                         const Exact& known, bool is_gram) {
  EXPECT_EQ(minors.zero_rows(), known_minors.zero_rows());
  EXPECT_EQ(minors.squared_volume().get_str(), known_minors.squared_volume().get_str());
  EXPECT_TRUE(is_gram || !known_minors.faults().empty() || known_minors.generates(known, basis));
}

}  // namespace

std::vector<Exact> matrices_of(Context& context, const ConstView& view) {
  Index count = 1;
  for (int axis = 0; axis < view.rank() - 2; ++axis) count *= view.extent(axis);
  Context host;
  const Array copied = copy_to(context, view, Device::cpu());
  const DType type = view.dtype().is_mp() ? view.dtype() : mp::integer(1088);
  const Exact all = exact_of(host, convert_to(host, copied, type));
  const Index rows = view.extent(-2);
  std::vector<Exact> matrices;
  matrices.reserve(count);
  for (Index member = 0; member < count; ++member) {
    matrices.emplace_back(rows, all.columns,
                          [&](Index i, Index j) { return all(member * rows + i, j); });
  }
  return matrices;
}

Array lattice_array(Context& context, const std::vector<Exact>& batch) {
  const Array wide = array_of(context, batch, integer_type(batch));
  return convert_to(context, batch.size() == 1 ? wide.view().selected(0, 0) : wide.view(),
                    result_type(batch));
}

Reduced expect_reduces(Context& context, const ConstView& input, const LllOptions& options) {
  const std::vector<Exact> inputs = matrices_of(context, input);
  LllOptions asked = options;
  asked.transform = true;
  const Reduction full = lll(context, input, asked);
  asked.transform = false;
  const Reduction plain = lll(context, input, asked);
  EXPECT_FALSE(plain.transform.has_value());

  const std::vector proved = result_of(context, full.basis, input, input.extent(-1));
  const std::vector transforms =
      result_of(context, full.transform.value(), input, input.extent(-2));
  Reduced result{result_of(context, plain.basis, input, input.extent(-1)), plain.summaries};
  EXPECT_EQ(full.summaries.size(), inputs.size());
  EXPECT_EQ(plain.summaries.size(), inputs.size());
  const std::vector after = matrices_of(context, input);
  for (std::size_t i = 0; i < inputs.size() && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(fmt::format("member {} of {}", i, to_string(input.shape())));
    EXPECT_TRUE(after[i].entries == inputs[i].entries) << "the input was written to";
    const Minors minors = minors_of(proved.at(i), options);
    expect_reduced(minors, inputs[i], proved[i], full.summaries.at(i));
    expect_transform(transforms.at(i), inputs[i], proved[i], options.is_gram);

    const Exact& basis = result.bases.at(i);
    const bool is_same = basis.entries == proved[i].entries;
    const Minors own = is_same ? minors : minors_of(basis, options);
    expect_reduced(own, inputs[i], basis, plain.summaries.at(i));
    if (!is_same) expect_same_lattice(own, basis, minors, proved[i], options.is_gram);
  }
  EXPECT_TRUE(
      std::ranges::all_of(check_lll(context, plain.basis, options), &LllVerdict::is_reduced));
  return result;
}

Exact expect_reduces(Context& context, const Exact& input, const LllOptions& options) {
  return expect_reduces(context, lattice_array(context, {input}), options).bases.at(0);
}

std::vector<LllVerdict> expect_verdicts(Context& context, const ConstView& input,
                                        const LllOptions& options) {
  const std::vector<Exact> inputs = matrices_of(context, input);
  std::vector<LllVerdict> verdicts = check_lll(context, input, options);
  EXPECT_EQ(verdicts.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const LllVerdict& got = verdicts.at(i);
    const std::vector<LllVerdict> faults = minors_of(inputs[i], options).faults();
    const auto is_named = [&](const LllVerdict& fault) {
      if (got.fault != fault.fault || got.row != fault.row) return false;
      return got.fault == LllVerdict::Fault::dependent ||
             (got.other == fault.other &&
              (got.value == fault.value ||
               std::abs(got.value - fault.value) <= 1e-6 * fault.value));
    };
    EXPECT_TRUE(faults.empty() ? got.is_reduced() : std::ranges::any_of(faults, is_named))
        << "member " << i << " of " << to_string(input.shape()) << " has " << words_for(got)
        << ", not such as " << words_for(faults.empty() ? LllVerdict() : faults[0]);
  }
  return verdicts;
}

}  // namespace diatile::test
