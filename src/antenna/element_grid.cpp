// Lays a table's samples on a grid with θ from 0 to 180° and one turn of φ.
#include <algorithm>

#include "antenna/element_data.hpp"
#include "io/messages.hpp"

namespace diatile::detail::antenna {
namespace {

// Files round their angles, and some add up their steps in single precision.
constexpr double same_angle_deg = 2e-3;

struct Folded {
  Angles at;
  Components value;
  const ElementSample* sample;
};

double snapped_to_quarters(double degrees) {
  const double nearest = 90 * std::round(degrees / 90);
  return std::fabs(degrees - nearest) <= same_angle_deg ? nearest + 0 : degrees;
}

Folded folded(const ElementSample& sample, bool is_polarised, const std::string& name) {
  const auto [theta, phi] = sample.at;
  const std::complex<double> e_phi = is_polarised ? sample.e_phi : 0;
  if (!std::isfinite(theta + phi + std::abs(sample.e_theta) + std::abs(e_phi))) {
    fail("{}: the sample at θ = {}°, φ = {}° is not finite", name, theta, phi);
  }
  Folded result{{snapped_to_quarters(std::remainder(theta, 360)), phi},
                {{sample.e_theta.real(), sample.e_theta.imag()}, {e_phi.real(), e_phi.imag()}},
                &sample};
  if (result.at.theta_deg < 0) {
    result.at = {-result.at.theta_deg, phi + 180};
    if (is_polarised) result.value = result.value * -1;
  }
  const double turned_phi = snapped_to_quarters(std::fmod(result.at.phi_deg, 360));
  result.at.phi_deg = std::fmod(turned_phi + 360, 360);
  return result;
}

std::vector<double> distinct_angles(const std::vector<Folded>& samples, double Angles::* which) {
  std::vector<double> all;
  all.reserve(samples.size());
  for (const Folded& sample : samples) all.push_back(sample.at.*which);
  std::ranges::sort(all);
  std::vector<double> distinct;
  for (const double angle : all) {
    if (distinct.empty() || angle > distinct.back() + same_angle_deg) distinct.push_back(angle);
  }
  for (double& angle : distinct) angle *= degree;
  return distinct;
}

// A gap is no step if it is over 60°, or if it is where an otherwise fine grid ends.
std::vector<double> steps_between(const std::vector<double>& phis) {
  std::vector<double> steps(phis.size());
  for (std::size_t j = 0; j < phis.size(); ++j) {
    steps[j] = (j + 1 < phis.size() ? phis[j + 1] : phis[0] + 2 * pi) - phis[j];
  }
  std::vector<double> sorted = steps;
  std::ranges::sort(sorted, std::greater());
  const double usual = sorted[std::min<std::size_t>(2, sorted.size() - 1)];
  const double longest = std::min((60 + same_angle_deg) * degree, 3.5 * usual);
  for (double& step : steps) step = step <= longest ? step : unknown;
  return steps;
}

class Gridder {
 public:
  Gridder(const ElementTable& table, const std::string& name, std::vector<std::string>& warnings)
      : name_(name), warnings_(warnings) {
    grid_.frequency_hz = table.frequency_hz;
    grid_.shape = {.kind = ElementShape::Kind::table,
                   .is_polarised = table.is_polarised,
                   .is_front_only = table.is_over_ground};
    grid_.scale = 0;
    for (const ElementSample& sample : table.samples) {
      const Folded one = folded(sample, table.is_polarised, name);
      if (table.is_over_ground && one.at.theta_deg > 90) continue;
      samples_.push_back(one);
      grid_.scale = std::max({grid_.scale, std::abs(sample.e_theta),
                              std::hypot(one.value.second.re, one.value.second.im)});
    }
    if (samples_.size() < 2) fail("{}: a pattern needs at least two samples", name);
    if (!std::isnormal(grid_.scale)) fail("{}: the field is zero in every direction", name);
  }

  Radiator finish() {
    lay_out();
    place_samples();
    complete_pole(0);
    complete_pole(1);
    if (const Index filled = fill_gaps(grid_); filled > 0) {
      warn(fmt::format("its grid lacks {}, which interpolation along θ stands in for",
                       io::counted(filled, "sample")));
    }
    if (grid_.shape.is_polarised) choose_components();
    find_slopes(grid_);
    survey_coverage();
    return std::move(grid_);
  }

 private:
  Mesh& mesh() { return grid_.shape.mesh; }
  Components& value(int i, int j) { return grid_.nodes[Index{i} * mesh().phi_count + j].value; }
  int next_phi(int j) { return (j + 1) % mesh().phi_count; }

  void warn(const std::string& message) {
    const std::string whole = name_ + ": " + message;
    if (std::ranges::find(warnings_, whole) == warnings_.end()) warnings_.push_back(whole);
  }

  [[noreturn]] void refuse_scatter() const {
    fail("{}: its {} samples do not lie on a grid; they have {} values of θ and {} of φ", name_,
         samples_.size(), grid_.thetas.size(), grid_.phis.size());
  }

  void lay_out() {
    grid_.thetas = distinct_angles(samples_, &Angles::theta_deg);
    grid_.phis = distinct_angles(samples_, &Angles::phi_deg);
    const std::size_t count = grid_.thetas.size() * grid_.phis.size();
    if (count > 4 * samples_.size() + 300'000) refuse_scatter();
    grid_.phi_steps = steps_between(grid_.phis);
    grid_.nodes.resize(count);
    mesh() = {grid_.thetas.data(),
              grid_.phis.data(),
              grid_.nodes.data(),
              grid_.phi_steps.data(),
              static_cast<int>(grid_.thetas.size()),
              static_cast<int>(grid_.phis.size())};

    double finest = pi;
    for (std::size_t i = 1; i < grid_.thetas.size(); ++i) {
      finest = std::min(finest, grid_.thetas[i] - grid_.thetas[i - 1]);
    }
    for (const double step : grid_.phi_steps) finest = std::fmin(finest, step);
    grid_.detail = std::clamp(0.5 / finest, 2.0, 300.0);
  }

  void place_samples() {
    std::vector<const ElementSample*> sources(grid_.nodes.size());
    for (const Folded& sample : samples_) {
      const int i =
          Mesh::last_below(mesh().thetas, mesh().theta_count, sample.at.theta_deg * degree);
      const int j = Mesh::last_below(mesh().phis, mesh().phi_count, sample.at.phi_deg * degree);
      const Components scaled = sample.value * (1 / grid_.scale);
      const ElementSample*& source = sources[Index{i} * mesh().phi_count + j];
      if (source == nullptr) {
        source = sample.sample;
        value(i, j) = scaled;
      } else if ((scaled + value(i, j) * -1).power() > 1e-4) {
        report_conflict(source->at, sample.sample->at);
      }
    }
  }

  void report_conflict(const Angles& first, const Angles& second) {
    if (first == second) {
      fail("{}: θ = {}°, φ = {}° is given twice, with different fields", name_, first.theta_deg,
           first.phi_deg);
    }
    if (std::exchange(has_conflict_, true)) return;
    warn(fmt::format(
        "θ = {}°, φ = {}° and θ = {}°, φ = {}° are one direction, but their fields differ; the "
        "first of each such pair is used",
        first.theta_deg, first.phi_deg, second.theta_deg, second.phi_deg));
  }

  // A pole that is given for one φ is known for all.
  void complete_pole(int pole) {
    const int i = pole == 0 ? 0 : mesh().theta_count - 1;
    if (std::fabs(grid_.thetas[i] - pole * pi) > Mesh::snap) return;
    int given = 0;
    while (!value(i, given).is_known()) ++given;
    mesh().pole_phis[pole] = grid_.phis[given];
    for (int j = 0; j < mesh().phi_count; ++j) {
      if (value(i, j).is_known()) continue;
      const double turn = (grid_.phis[given] - grid_.phis[j]) * (pole == 0 ? 1 : -1);
      value(i, j) = grid_.shape.is_polarised
                        ? value(i, given).rotated(std::cos(turn), std::sin(turn))
                        : value(i, given);
    }
  }

  // A horn varies less with φ in Ludwig's components, and a monopole in Eθ and Eφ.
  void choose_components() {
    std::array<double, 2> variation{};
    for (int j = 0; j < mesh().phi_count; ++j) {
      const double step = grid_.phi_steps[j];
      for (int i = 0; i < mesh().theta_count && !std::isnan(step); ++i) {
        const Components back = value(i, j) * -1;
        const Components& next = value(i, next_phi(j));
        if (!back.is_known() || !next.is_known()) continue;
        variation[0] += (next + back).power();
        variation[1] += (next.rotated(std::cos(step), std::sin(step)) + back).power();
      }
    }
    mesh().is_ludwig = variation[1] < variation[0];
    for (int j = 0; j < mesh().phi_count && mesh().is_ludwig; ++j) {
      const std::complex<double> turn = std::polar(1.0, grid_.phis[j]);
      for (int i = 0; i < mesh().theta_count; ++i) {
        value(i, j) = value(i, j).rotated(turn.real(), turn.imag());
      }
    }
  }

  bool knows_down(int i, int j) {
    return i >= 0 && i + 1 < mesh().theta_count && value(i, j).is_known() &&
           value(i + 1, j).is_known();
  }
  bool knows_round(int i, int j) {
    return !std::isnan(grid_.phi_steps[j]) && value(i, j).is_known() &&
           value(i, next_phi(j)).is_known();
  }
  bool knows_cell(int i, int j) {
    return knows_down(i, j) && knows_down(i, next_phi(j)) && knows_round(i, j);
  }

  void survey_coverage() {
    const int columns = mesh().phi_count;
    double area = 0;
    std::vector<bool> is_lone_column(columns);
    for (int i = 0; i < mesh().theta_count; ++i) {
      const double theta = grid_.thetas[i];
      bool is_lone_row = false;
      for (int j = 0; j < columns; ++j) {
        if (knows_cell(i, j)) {
          area += (std::cos(theta) - std::cos(grid_.thetas[i + 1])) * grid_.phi_steps[j];
          continue;
        }
        if (knows_down(i, j) && !knows_cell(i, (j + columns - 1) % columns)) {
          is_lone_column[j] = true;
        }
        is_lone_row = is_lone_row || (knows_round(i, j) && !knows_cell(i - 1, j));
      }
      if (is_lone_row && std::sin(theta) > Mesh::snap) grid_.cuts.push_back({along_z, theta});
    }
    for (int j = 0; j < columns; ++j) {
      const Vector3 normal{-std::sin(grid_.phis[j]), std::cos(grid_.phis[j]), 0};
      const bool is_listed = std::ranges::any_of(grid_.cuts, [&](const Circle& cut) {
        return length(cross(cut.axis, normal)) < Mesh::snap;
      });
      if (is_lone_column[j] && !is_listed) grid_.cuts.push_back({normal, pi / 2});
    }
    grid_.has_area = area > 0;
    if (!grid_.has_area && grid_.cuts.empty()) refuse_scatter();

    const double share = area / (grid_.shape.is_front_only ? 2 * pi : 4 * pi);
    if (share > 1 - 1e-12) return;
    grid_.gap =
        grid_.has_area
            ? fmt::format("{} covers only {:.4g}% of the {}", name_, std::min(100 * share, 99.99),
                          grid_.shape.is_front_only ? "sky" : "sphere")
            : fmt::format("{} holds only {}", name_, io::counted(std::ssize(grid_.cuts), "cut"));
  }

  const std::string& name_;
  std::vector<std::string>& warnings_;
  std::vector<Folded> samples_;
  Radiator grid_;
  bool has_conflict_ = false;
};

}  // namespace

Radiator radiator_of(const ElementTable& table, const std::string& name,
                     std::vector<std::string>& warnings) {
  return Gridder(table, name, warnings).finish();
}

}  // namespace diatile::detail::antenna
