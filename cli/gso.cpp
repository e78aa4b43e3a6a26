#include "diatile/gso.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "cli/bases.hpp"
#include "cli/good_digits.hpp"
#include "cli/job.hpp"
#include "cli/options.hpp"
#include "cli/profile_plot.hpp"
#include "diatile/convert.hpp"
#include "diatile/copy.hpp"
#include "diatile/mp/text.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* examples =
    R"(  diatile gso basis.txt                          the squared length of each b*, and the rank
  latticegen q 64 32 30 b | diatile gso - --plot profile.png
  diatile gso basis.csv --accuracy 200 -o mu.csv
  diatile gso gram.mtx --gram --json

BASIS is fplll's text, as in [[1 2] [3 4]], a list as Python or Sage prints it, or any matrix file.
Several matrices in a row are a batch. Entries count as exact.)";

constexpr int f64_bits = std::numeric_limits<double>::digits;

struct Arguments {
  std::optional<std::string> basis;
  std::optional<std::string> output, plot, precision, accuracy;
  bool is_gram = false;
};

// What is shown of a group of bases, in the file's own scale.
struct GroupFindings {
  Array squared_norms;
  Profile profiles;
  std::vector<Index> ranks;
};

class Findings {
 public:
  // `digits` is null to keep them all.
  Findings(Context& context, std::span<const GramSchmidt> results, const io::Bases& bases,
           bool is_gram, std::optional<GoodDigits> digits)
      : bases_(bases) {
    io::BigInteger scale = bases.denominator;
    if (!is_gram) mpz_mul(scale, scale, scale);
    long exponent = 0;
    const double fraction = mpz_get_d_2exp(&exponent, scale);
    const double shift = (std::log2(fraction) + static_cast<double>(exponent)) / 2;

    for (const GramSchmidt& result : results) {
      Array norms = copy_to(context, result.squared_norms(), Device::cpu());
      divide_all(norms, scale);
      if (digits) norms = rounded_to(*digits, norms, ErrorIs::relative);
      Profile profiles = result.profile();
      for (double& height : profiles) height -= shift;
      groups_.push_back({std::move(norms), std::move(profiles), result.ranks()});

      const int bits = result.dtype().bits();
      precision_ = std::max(precision_, bits);
      // Dividing, and writing in decimal, each round once more.
      good_bits_ = std::min(good_bits_,
                            digits ? digits->bits() : std::min(result.good_bits(), bits - 1) - 1);
    }
  }

  [[nodiscard]] std::string as_text() const {
    std::string text;
    for (Index basis = 0; basis < bases_.count(); ++basis) {
      if (bases_.is_batch()) text += fmt::format("basis {}:\n", basis + 1);
      text += fmt::format("{:>5} {:>12}  {}\n", "row", "log2 |b*|", "|b*|^2");
      const Profile profile = profile_of(basis);
      const std::vector<std::string> norms = norms_of(basis);
      for (std::size_t row = 0; row < profile.size(); ++row) {
        text += fmt::format("{:>5} {:>12.4f}  {}\n", row + 1, profile[row], norms[row]);
      }
      text +=
          fmt::format("rank {} of {}\n", rank_of(basis), io::counted(std::ssize(profile), "row"));
    }
    return text +
           fmt::format("{} bits are right; the precision was {} bits\n", good_bits_, precision_);
  }

  void add_to(Json& report) const {
    Json norms = Json::array();
    Json ranks = Json::array();
    for (Index basis = 0; basis < bases_.count(); ++basis) {
      norms.push_back(norms_of(basis));
      ranks.push_back(rank_of(basis));
    }
    report["squared_norms"] = bases_.is_batch() ? norms : norms[0];
    report["rank"] = bases_.is_batch() ? ranks : ranks[0];
    report["precision"] = precision_;
    report["good_bits"] = good_bits_;
  }

  // A few bases get a colour each.
  [[nodiscard]] std::vector<ProfileSet> profile_sets() const {
    const Index count = bases_.count();
    std::vector<ProfileSet> sets;
    const bool are_few = count <= static_cast<Index>(most_profile_sets);
    if (!are_few) sets.push_back({fmt::format("each of {} bases", count), {}});
    for (Index basis = 0; basis < count; ++basis) {
      if (are_few) sets.push_back({count > 1 ? fmt::format("basis {}", basis + 1) : "", {}});
      sets.back().profiles.push_back(profile_of(basis));
    }
    return sets;
  }

 private:
  [[nodiscard]] Index rank_of(Index basis) const {
    const auto [group, member] = bases_.places[basis];
    return groups_[group].ranks[member];
  }

  [[nodiscard]] Profile profile_of(Index basis) const {
    const auto [group, member] = bases_.places[basis];
    const Index rows = groups_[group].squared_norms.view().extent(-1);
    const auto first = groups_[group].profiles.begin() + member * rows;
    return {first, first + rows};
  }

  [[nodiscard]] std::vector<std::string> norms_of(Index basis) const {
    const auto [group, member] = bases_.places[basis];
    const ConstView all = groups_[group].squared_norms;
    const auto* const bytes = static_cast<const std::byte*>(all.data());
    std::vector<std::string> norms;
    for (Index at = member * all.extent(-1); at < (member + 1) * all.extent(-1); ++at) {
      norms.push_back(mp::to_string(all.dtype(), bytes + at * all.dtype().size));
    }
    return norms;
  }

  const io::Bases& bases_;
  std::vector<GroupFindings> groups_;
  int precision_ = 0, good_bits_ = std::numeric_limits<int>::max();
};

// The Gram matrices, and their factors at about the width of their entries.
Work work_of(const std::vector<ConstView>& groups, int precision) {
  Work work;
  int bits = std::max(precision, 128);
  for (const ConstView& group : groups) {
    if (group.dtype().is_mp()) bits = std::max(bits, group.dtype().bits());
    work.flops += 2 * static_cast<double>(group.size()) * static_cast<double>(group.extent(-2));
    work.bytes += io::array_bytes(group.dtype(), group.shape());
  }
  work.type = mp::real(bits);
  return work;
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

  const io::Bases bases = open_bases(arguments.basis.value_or("-"), options.is_gram, {}, console);
  if (!bases.remark.empty()) job.add_remark(describe_reading(bases));
  if (!bases.shape) job.set_mixed_shapes(describe_shape(bases));
  if (arguments.output) {
    job.check_outputs_hold({shape_of_squares(common_shape(bases, *arguments.output))});
  }
  const std::vector<ConstView> groups(bases.groups.begin(), bases.groups.end());
  const DType least_type = mp::real(std::max(options.precision, options.accuracy));
  std::vector<MemoryUse> uses;
  uses.reserve(groups.size());
  for (const ConstView& group : groups) {
    uses.push_back(memory_of_array("μ", least_type, shape_of_squares(group.shape())));
  }
  check_memory(uses);

  std::vector<GramSchmidt> results;
  const auto compute = [&](Context& context, std::span<const ConstView> in, std::span<const View>) {
    results.clear();  // So that a second run reuses their memory.
    for (const ConstView& group : in) results.emplace_back(context, group, options);
  };
  const Outcome outcome =
      job.compute({work_of(groups, options.precision), groups, {}, false, compute});
  const GramSchmidt& found = results.front();
  const Findings findings(*outcome.context, results, bases, options.is_gram, digits);

  std::optional<Array> mu;
  if (arguments.output) {
    mu = copy_to(*outcome.context, found.coefficients(), Device::cpu());
    if (io::format_of_name(*arguments.output) == io::Format::npy) {
      mu = as_f64(*mu, *arguments.output);
    } else if (digits) {
      mu = rounded_to(*digits, *mu, ErrorIs::absolute_below_one);
    }
  }
  if (picture) job.attach({*picture, draw_profiles(*picture, findings.profile_sets(), bases.name)});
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
      {"BASIS", "FILE",
       "A vector in each row, or a batch of such matrices (default: standard input)",
       &arguments->basis},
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
