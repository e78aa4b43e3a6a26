#include "cli/ldl_findings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "diatile/mp/text.hpp"
#include "io/elements.hpp"
#include "ops/ldl/conveniences.hpp"

namespace diatile::cli {
namespace {

using detail::ldl::blamed_entry;
using Number = std::complex<double>;

double epsilon_of(DType type) {
  return type.real_part() == f32 ? double{std::numeric_limits<float>::epsilon()}
                                 : std::numeric_limits<double>::epsilon();
}

// −log₁₀ of epsilon, which for an mp type may itself be too small for a double.
double digits_of(DType type) {
  return type.is_mp() ? (type.bits() - 1) * std::log10(2.0) : -std::log10(epsilon_of(type));
}

Number entry_of(const ConstView& matrix, Index i, Index j) {
  return io::value_at(io::element_of(matrix, i, j), matrix.dtype());
}

// With the fewest digits that tell it from its neighbours in the type.
std::string entry_as_text(const ConstView& matrix, Index i, Index j) {
  if (matrix.dtype().is_mp()) {
    return fmt::format("{} is {}", io::describe_place({i, j}),
                       mp::to_string(matrix.dtype(), io::element_of(matrix, i, j)));
  }
  const auto text = [&](auto value) {
    return matrix.dtype().is_complex() ? fmt::format("{}{:+}j", value.real(), value.imag())
                                       : fmt::format("{}", value.real());
  };
  const Number value = entry_of(matrix, i, j);
  return fmt::format(
      "{} is {}", io::describe_place({i, j}),
      matrix.dtype().real_part() == f32 ? text(std::complex<float>(value)) : text(value));
}

bool is_empty_above(const ConstView& matrix) {
  for (Index i = 0; i < matrix.extent(0); ++i) {
    for (Index j = i + 1; j < matrix.extent(1); ++j) {
      if (entry_of(matrix, i, j) != 0.0) return false;
    }
  }
  return true;
}

bool are_alike(Number a, Number b, DType type) {
  return !(std::abs(a - b) > 512 * epsilon_of(type) * std::abs(a));
}

bool mirrors_itself(const ConstView& matrix, bool conjugate) {
  for (Index i = 0; i < matrix.extent(0); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Number mirror = conjugate ? std::conj(entry_of(matrix, j, i)) : entry_of(matrix, j, i);
      if (!are_alike(entry_of(matrix, i, j), mirror, matrix.dtype())) return false;
    }
  }
  return true;
}

std::string inertia_as_text(const Inertia& inertia) {
  return fmt::format("{} positive, {} negative, {} zero", inertia.positive, inertia.negative,
                     inertia.zero);
}

std::string labelled(std::string_view label, const std::string& value) {
  return fmt::format("{:<16}{}\n", label, value);
}

std::string range_as_text(const std::vector<double>& values, int digits) {
  const auto [least, most] = std::ranges::minmax(values);
  if (least == most) return fmt::format("{:.{}g}", least, digits);
  return fmt::format("{:.{}g} to {:.{}g}", least, digits, most, digits);
}

// "ok (3 matrices); singular (1 matrix)", with no more than a line can hold.
std::string tally_as_text(const std::map<std::string, Index>& tally) {
  if (tally.size() > 3) return fmt::format("{} different ones; --json lists them", tally.size());
  std::string text;
  for (const auto& [kind, count] : tally) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : "; ", kind,
                        io::counted(count, "matrix", "matrices"));
  }
  return text;
}

constexpr const char* no_inertia = "none, since K is complex symmetric";

}  // namespace

std::string LdlFindings::name_of(Index matrix) const {
  std::string place;
  for (const Index index : detail::ldl::index_in(operand.batch(), matrix)) {
    place += fmt::format("{}{}", place.empty() ? "matrix " : ", ", index + 1);
  }
  return place.empty() ? operand.describe() : place + " of " + operand.describe();
}

ConstView LdlFindings::matrix_at(Index matrix) const {
  ConstView view = k;
  for (const Index index : detail::ldl::index_in(operand.batch(), matrix)) {
    view = view.selected(0, index);
  }
  return view;
}

void LdlFindings::check_triangle(Console& console) const {
  if (options.triangle == Triangle::both || k.size() == 0) return;
  const Index n = operand.rows();
  const bool is_upper = options.triangle == Triangle::upper;
  bool read_is_empty = true;
  bool other_is_empty = true;
  for (Index matrix = 0; matrix < k.size() / n / n; ++matrix) {
    const ConstView own = matrix_at(matrix);
    read_is_empty = read_is_empty && is_empty_above(is_upper ? own : own.transposed());
    other_is_empty = other_is_empty && is_empty_above(is_upper ? own.transposed() : own);
  }
  Context host;
  if (const auto entry = detail::ldl::find_unreal_diagonal(host, k, options)) {
    Index matrix = 0;
    for (int axis = 0; axis < k.rank() - 2; ++axis)
      matrix = matrix * k.extent(axis) + (*entry)[axis];
    const Index i = (*entry)[k.rank() - 1];
    io::fail("{} is not Hermitian: {}, which is not real; if it is symmetric, give --symmetric",
             name_of(matrix), entry_as_text(matrix_at(matrix), i, i));
  }
  if (read_is_empty && !other_is_empty) {
    console.warn(fmt::format("only zeros lie {} the diagonal of {}; did you mean --triangle {}?",
                             is_upper ? "above" : "below", operand.describe(),
                             is_upper ? "lower" : "upper"));
  }
}

std::string LdlFindings::advice_on_symmetry(Index matrix) const {
  const ConstView own = matrix_at(matrix);
  if (k.dtype().is_complex() && mirrors_itself(own, !options.conjugate)) {
    return options.conjugate ? "; it is complex symmetric, so give --symmetric"
                             : "; it is Hermitian, so leave out --symmetric";
  }
  if (is_empty_above(own)) return "; its upper triangle is empty, so try --triangle lower";
  if (is_empty_above(own.transposed())) {
    return "; its lower triangle is empty, so try --triangle upper";
  }
  return "; --triangle lower or upper reads one half alone";
}

void LdlFindings::check_input() const {
  for (Index matrix = 0; matrix < std::ssize(summaries); ++matrix) {
    const LdlSummary& summary = summaries[matrix];
    if (summary.status < LdlStatus::unsymmetric) continue;
    const Extents entry = blamed_entry(k.shape(), matrix, summary, options.triangle);
    const Index i = entry[entry.size() - 2];
    const Index j = entry[entry.size() - 1];
    const ConstView own = matrix_at(matrix);
    if (summary.status == LdlStatus::not_finite) {
      io::fail("{} must be finite, but {}", name_of(matrix), entry_as_text(own, i, j));
    }
    io::fail("{} is not {}: {}, {}{}", name_of(matrix),
             k.dtype().is_complex() && options.conjugate ? "Hermitian" : "symmetric",
             entry_as_text(own, i, j),
             i == j ? "which is not real" : "but " + entry_as_text(own, j, i),
             advice_on_symmetry(matrix));
  }
}

std::optional<LdlRefusal> LdlFindings::refusal() const {
  const bool pivots = options.pivoting == Pivoting::automatic;
  for (Index matrix = 0; matrix < std::ssize(summaries); ++matrix) {
    const LdlSummary& summary = summaries[matrix];
    const auto refuse = [&](const std::string& reason) {
      return LdlRefusal{name_of(matrix) + reason,
                        blamed_entry(k.shape(), matrix, summary, options.triangle)};
    };
    if (summary.status == LdlStatus::breakdown) {
      const std::string cause =
          summary.row < 0 || pivots
              ? "its factors overflow " + to_string(k.dtype())
              : fmt::format("the pivot at {} counts as zero",
                            io::describe_place({summary.row, summary.column}));
      return refuse(pivots ? " cannot be factored: " + cause
                           : " breaks down without pivoting: " + cause + "; use --pivot auto");
    }
    if (!errors) continue;
    if (summary.status == LdlStatus::singular) {
      return refuse(fmt::format(
          " is singular, so K·X = B has no single solution: the pivot at {} counts as zero",
          io::describe_place({summary.row, summary.column})));
    }
    const double error = (*errors)[matrix];
    if (error <= detail::ldl::largest_good_error(k.dtype())) continue;
    if (!std::isfinite(error)) {
      return refuse(fmt::format(" has a solution that overflows {}; scale K or B{}",
                                to_string(k.dtype()), pivots ? "" : ", or use --pivot auto"));
    }
    return refuse(
        fmt::format(" was solved poorly, with a backward error of {:.2g}; {}", error,
                    pivots ? "scale K or B, or give more --refinements" : "use --pivot auto"));
  }
  return {};
}

void LdlFindings::warn(Console& console) const {
  const auto unstable = std::ranges::find(summaries, LdlStatus::unstable, &LdlSummary::status);
  if (unstable != summaries.end()) {
    console.warn(
        fmt::format("the factors of {} grew {:.2g} times without pivoting, so they and the inertia "
                    "may be wrong; use --pivot auto",
                    name_of(unstable - summaries.begin()), unstable->growth));
  }
  const double all_digits = digits_of(k.dtype());
  Index worst = -1;
  // It costs half of the digits, or else is the last that a double can tell.
  double largest = std::min(std::pow(10, all_digits / 2), std::numeric_limits<double>::max());
  for (Index matrix = 0; matrix < std::ssize(summaries); ++matrix) {
    if (summaries[matrix].status > LdlStatus::unstable || conditions[matrix] <= largest) continue;
    worst = matrix;
    largest = conditions[matrix];
  }
  if (worst < 0) return;
  if (k.dtype().is_mp() && std::isinf(largest)) {
    console.warn(
        fmt::format("{} has a condition number above 1e308; compare with a higher --precision to "
                    "see which digits are right",
                    name_of(worst)));
    return;
  }
  const double digits =
      std::min(all_digits, -std::log10(errors ? (*errors)[worst] : 0)) - std::log10(largest);
  console.warn(fmt::format(
      "{} has a condition number of about {:.2g}, so a solution may have {}", name_of(worst),
      largest,
      digits >= 1 ? "as few as " + io::counted(static_cast<Index>(digits), "correct digit")
                  : "no correct digits"));
}

std::string LdlFindings::batch_as_text() const {
  std::map<std::string, Index> statuses;
  std::map<std::string, Index> inertias;
  std::vector<double> logarithms;
  std::vector<double> growths;
  for (const LdlSummary& summary : summaries) {
    ++statuses[std::string(to_string(summary.status))];
    ++inertias[summary.inertia ? inertia_as_text(*summary.inertia) : no_inertia];
    logarithms.push_back(summary.log_abs_det);
    growths.push_back(summary.growth);
  }
  return labelled("status", tally_as_text(statuses)) +
         labelled("inertia", tally_as_text(inertias)) +
         labelled("log |det|", range_as_text(logarithms, 6)) +
         labelled("growth", range_as_text(growths, 3));
}

std::string LdlFindings::as_text() const {
  std::string text = labelled("size", to_string(k.shape()));
  if (summaries.empty()) return text;
  if (k.rank() > 2) {
    text += batch_as_text();
  } else {
    const LdlSummary& summary = summaries[0];
    const Number sign = summary.sign;
    text += labelled("status", std::string(to_string(summary.status))) +
            labelled("inertia", summary.inertia ? inertia_as_text(*summary.inertia) : no_inertia) +
            labelled("log |det|", fmt::format("{:.{}g}", summary.log_abs_det,
                                              k.dtype().real_part() == f32 ? 6 : 12)) +
            labelled("sign of det", sign.imag() == 0
                                        ? fmt::format("{:g}", sign.real())
                                        : fmt::format("{:g}{:+g}j", sign.real(), sign.imag())) +
            labelled("growth", fmt::format("{:.3g}", summary.growth));
  }
  text += labelled("condition", range_as_text(conditions, 3));
  return errors ? text + labelled("backward error", range_as_text(*errors, 2)) : text;
}

void LdlFindings::add_to(Json& report) const {
  const auto add = [&](const char* key, const auto& items, const auto& value_of) {
    Json list = Json::array();
    for (const auto& item : items) list.push_back(value_of(item));
    report[key] = k.rank() > 2 ? list : list[0];
  };
  report["n"] = operand.rows();
  add("status", summaries, [](const LdlSummary& own) { return to_string(own.status); });
  add("inertia", summaries, [](const LdlSummary& own) {
    const auto& inertia = own.inertia;
    return inertia ? Json::array({inertia->positive, inertia->negative, inertia->zero}) : Json();
  });
  add("log_abs_det", summaries, [](const LdlSummary& own) { return own.log_abs_det; });
  add("sign", summaries, [&](const LdlSummary& own) {
    return options.conjugate ? Json(own.sign.real())
                             : Json::array({own.sign.real(), own.sign.imag()});
  });
  add("growth", summaries, [](const LdlSummary& own) { return own.growth; });
  add("condition", conditions, std::identity{});
  if (errors) add("backward_error", *errors, std::identity{});
}

}  // namespace diatile::cli
