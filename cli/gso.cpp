#include "diatile/gso.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <numbers>

#include "cli/good_digits.hpp"
#include "cli/job.hpp"
#include "cli/options.hpp"
#include "cli/profile_plot.hpp"
#include "diatile/convert.hpp"
#include "diatile/copy.hpp"
#include "diatile/mp/text.hpp"
#include "io/basis.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* examples =
    R"(  diatile gso basis.txt                          the squared length of each b*, and the rank
  latticegen q 64 32 30 b | diatile gso - --plot profile.png
  diatile gso basis.csv --accuracy 200 -o mu.csv
  diatile gso gram.mtx --gram --json

BASIS is fplll's text, as in [[1 2] [3 4]], or any matrix file. Its entries count as exact.)";

constexpr int f64_bits = std::numeric_limits<double>::digits;

struct Arguments {
  std::string basis;
  std::optional<std::string> output, plot, precision, accuracy;
  bool is_gram = false;
};

// What is shown of a basis or a batch, in the file's own scale.
struct Findings {
  Array squared_norms;
  Profiles profiles;
  std::vector<Index> ranks;
  int precision, good_bits;

  [[nodiscard]] std::string norm_at(Index basis, Index row) const {
    const DType type = squared_norms.dtype();
    const auto* const norms = static_cast<const std::byte*>(squared_norms.view().data());
    return mp::to_string(type, norms + (basis * profiles.rows + row) * type.size);
  }

  [[nodiscard]] bool is_batch() const { return squared_norms.shape().size() > 1; }

  [[nodiscard]] std::string as_text() const {
    std::string text;
    for (Index basis = 0; basis < std::ssize(ranks); ++basis) {
      if (is_batch()) text += fmt::format("basis {}:\n", basis + 1);
      text += fmt::format("{:>5} {:>12}  {}\n", "row", "log2 |b*|", "|b*|^2");
      for (Index row = 0; row < profiles.rows; ++row) {
        text += fmt::format("{:>5} {:>12.4f}  {}\n", row + 1,
                            profiles.bits[basis * profiles.rows + row], norm_at(basis, row));
      }
      text += fmt::format("rank {} of {}\n", ranks[basis], io::counted(profiles.rows, "row"));
    }
    return text +
           fmt::format("{} bits are right; the precision was {} bits\n", good_bits, precision);
  }

  void add_to(Json& report) const {
    Json norms = Json::array();
    for (Index basis = 0; basis < std::ssize(ranks); ++basis) {
      norms.push_back(Json::array());
      for (Index row = 0; row < profiles.rows; ++row) norms.back().push_back(norm_at(basis, row));
    }
    report["squared_norms"] = is_batch() ? norms : norms[0];
    report["rank"] = is_batch() ? Json(ranks) : Json(ranks[0]);
    report["precision"] = precision;
    report["good_bits"] = good_bits;
  }
};

// `digits` is null to keep them all.
Findings findings_of(Context& context, const GramSchmidt& result, const io::Basis& basis,
                     bool is_gram, std::optional<GoodDigits> digits) {
  io::BigInteger scale = basis.matrix.denominator;
  if (!is_gram) mpz_mul(scale, scale, scale);
  Array norms = copy_to(context, result.squared_norms(), Device::cpu());
  divide_all(norms, scale);

  long exponent = 0;
  const double fraction = mpz_get_d_2exp(&exponent, scale);
  const double shift = (std::log2(fraction) + static_cast<double>(exponent)) / 2;
  Profiles profiles{norms.view().extent(-1), result.profile()};
  for (double& height : profiles.bits) height = height / std::numbers::ln2 - shift;

  if (digits) norms = rounded_to(*digits, norms, ErrorIs::relative);
  // Dividing, and writing in decimal, each round once more.
  const int good_bits =
      digits ? digits->bits() : std::min(result.good_bits(), result.dtype().bits() - 1) - 1;
  return {std::move(norms), std::move(profiles), result.ranks(), result.dtype().bits(), good_bits};
}

// The Gram matrix, and its factors at about the width of its entries.
Work work_of(const ConstView& basis, int precision) {
  const auto rows = static_cast<double>(basis.extent(-2));
  const int bits = std::max(basis.dtype().is_mp() ? basis.dtype().bits() : 128, precision);
  return {mp::real(bits), 2 * static_cast<double>(basis.size()) * rows,
          io::array_bytes(basis.dtype(), basis.shape())};
}

Array as_f64(const ConstView& mu, const std::string& path) {
  Context host;
  try {
    return convert_to(host, mu, f64);
  } catch (const ValueError&) {
    fail("{}: a coefficient is too large for the f64 of a .npy file; write text", path);
  }
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  const int accuracy = arguments.accuracy ? parse_bits("--accuracy", arguments.accuracy) : f64_bits;
  GsoOptions options{arguments.is_gram, accuracy + 2,
                     parse_bits("--precision", arguments.precision)};
  std::optional<GoodDigits> digits;
  if (!arguments.precision) {
    digits = GoodDigits::holding(accuracy);
    options.accuracy = digits->bits_before_rounding();
  }
  std::optional<io::OutputPath> picture;
  if (arguments.plot) check_profile_path(picture.emplace(*arguments.plot));
  const bool fits_f64 = digits && accuracy <= f64_bits;
  Job job("gso", {{"-o", "output", arguments.output, false}}, settings, console,
          {.bits = fits_f64 ? 0 : options.accuracy});

  if (arguments.basis != "-") console.progress("reading " + arguments.basis);
  const io::Basis basis = io::read_basis(arguments.basis, console.warner());
  const io::FileInfo& file = basis.file;
  const ConstView input = basis.matrix.values;
  if (!file.remark.empty()) job.add_remark(io::describe_reading(file));
  if (options.is_gram && input.extent(-2) != input.extent(-1)) {
    fail("{}: it is {}, but a Gram matrix is square{}", file.name, to_string(file.shape),
         file.advice);
  }
  Extents mu_shape = leading_axes(file.shape, 1);
  mu_shape.push_back(input.extent(-2));
  job.check_outputs_hold({mu_shape});
  const Work work = work_of(input, options.precision);
  check_memory(
      {memory_of_array("μ", mp::real(std::max(options.precision, options.accuracy)), mu_shape)});

  std::optional<GramSchmidt> result;
  const auto compute = [&](Context& context, std::span<const ConstView> in, std::span<const View>) {
    result.reset();  // So that a second run reuses its memory.
    result.emplace(context, in[0], options);
  };
  const Outcome outcome = job.compute({work, {input}, {}, false, compute});
  const GramSchmidt& found = result.value();  // NOLINT(bugprone-unchecked-optional-access)
  const Findings findings = findings_of(*outcome.context, found, basis, options.is_gram, digits);

  std::optional<Array> mu;
  if (arguments.output) {
    mu = copy_to(*outcome.context, found.coefficients(), Device::cpu());
    if (io::format_of_name(*arguments.output) == io::Format::npy) {
      mu = as_f64(*mu, *arguments.output);
    } else if (digits) {
      mu = rounded_to(*digits, *mu, ErrorIs::absolute_below_one);
    }
  }
  if (picture) job.attach({*picture, draw_profiles(*picture, findings.profiles, file.name)});
  job.add_findings(settings.json ? "" : findings.as_text(), [&](Json& report) {
    report["plot"] = arguments.plot ? Json(*arguments.plot) : Json();
    findings.add_to(report);
  });
  return job.finish({mu ? mu->view() : found.coefficients()}, outcome);
}

}  // namespace

Command gso_command() {
  const auto arguments = std::make_shared<Arguments>();
  const std::vector<Option> options{
      {"BASIS", "FILE", "A vector in each row, or a batch of such matrices", &arguments->basis},
      {"--gram", "", "BASIS is the Gram matrix of the vectors", &arguments->is_gram},
      {"--accuracy", "BITS", "The bits that must be right (default: 53)", &arguments->accuracy},
      {"--precision", "BITS", "The least working precision; all of its digits are then written",
       &arguments->precision},
      {"-o,--output", "MU", "Write the coefficients: .csv, .tsv, .txt or .mtx, or as f64 to .npy",
       &arguments->output},
      {"--plot", "FILE", "Draw the profile, as .png or .svg", &arguments->plot}};
  return {"gso", "Gram-Schmidt of a lattice basis, to any accuracy", examples, options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
